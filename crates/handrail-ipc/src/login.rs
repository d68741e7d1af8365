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
    /// Reads the login from this process's environment.
    pub fn of_this_process() -> Self {
        let read = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            display: handrail_os::own_display(),
            authority: read("XAUTHORITY").map(PathBuf::from),
            session_bus: read("DBUS_SESSION_BUS_ADDRESS"),
        }
    }

    /// Returns the address of a display, with this login's credentials.
    ///
    /// A session bus belongs to the login that names it, so it is included only for that login's own display.
    pub fn address_of(&self, display: &str) -> DisplayAddress {
        let name = handrail_os::resolve_display_name(display);
        let is_own_display = self.display.as_ref().is_none_or(|own| *own == name);
        let session_bus = if is_own_display { self.session_bus.clone() } else { None };
        DisplayAddress { name, authority: self.authority.clone(), session_bus }
    }
}
