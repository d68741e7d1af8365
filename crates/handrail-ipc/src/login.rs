//! Which desktop login a process belongs to.

use std::path::PathBuf;

use handrail_desktop::DisplayAddress;
use serde::{Deserialize, Serialize};

/// The desktop login that a process's environment names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoginEnvironment {
    pub display: Option<String>,
    pub authority: Option<PathBuf>,
    pub session_bus: Option<String>,
}

impl LoginEnvironment {
    pub fn of_this_process() -> Self {
        let set = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            display: handrail_os::own_display(),
            authority: set("XAUTHORITY").map(PathBuf::from),
            session_bus: set("DBUS_SESSION_BUS_ADDRESS"),
        }
    }

    /// A session bus belongs to the login that names it, and so to that login's display alone.
    pub fn address_of(&self, display: &str) -> DisplayAddress {
        let name = handrail_os::display_named(display);
        let session_bus =
            self.session_bus.clone().filter(|_| self.display.as_ref().is_none_or(|own| *own == name));
        DisplayAddress { name, authority: self.authority.clone(), session_bus }
    }
}
