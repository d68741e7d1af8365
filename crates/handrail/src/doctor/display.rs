//! Finds the display that `handrail doctor` checks.

use handrail_desktop::DisplayAddress;
use handrail_ipc::config::Config;
use handrail_ipc::{Home, LoginEnvironment};

/// Returns the display that attached sessions would use: the configured one, or else this login's.
pub fn find_attached_display(home: &Home) -> Option<DisplayAddress> {
    let login = LoginEnvironment::of_this_process();
    // A configuration that cannot be loaded is reported by a check of its own.
    let configured = Config::load(&home.config_file).ok().and_then(|config| config.attached.display);
    let name = configured.as_ref().or(login.display.as_ref())?;
    Some(login.address_of(name))
}
