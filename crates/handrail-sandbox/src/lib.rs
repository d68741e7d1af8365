//! Internal to Handrail, with no stable interface: starting, confining and destroying isolated desktops.
//!
//! A desktop is bubblewrap around an init process, which starts Xvfb, D-Bus and Openbox. Everything that it can
//! write is in memory, so nothing is left when the init process ends. Where bubblewrap cannot run, as in a restricted
//! Kubernetes pod, a container of its own takes its place. Only Linux has isolated desktops.

#[cfg(target_os = "linux")]
mod linux;

use handrail_contract::{Reason, Refusal};

#[cfg(target_os = "linux")]
pub use self::linux::{Bubblewrap, check_folders, container, diagnosis, init, packages, prerequisites};

/// Returns the refusal for a request that needs an isolated desktop, on a system that has none.
pub fn unsupported() -> Refusal {
    Reason::UnsupportedPlatform
        .because("isolated desktops need Linux. Use desktop attached, or a joined Linux machine")
}

/// Accepts access to no folders, and refuses any other, since this system has no isolated desktops.
#[cfg(not(target_os = "linux"))]
pub fn check_folders(access: &handrail_desktop::SandboxAccess) -> Result<(), Refusal> {
    if access.folders.is_empty() && access.programs.is_empty() { Ok(()) } else { Err(unsupported()) }
}
