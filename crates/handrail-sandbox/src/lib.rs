//! Internal to Handrail, with no stable interface: starting, confining and destroying isolated desktops.
//!
//! A desktop is bubblewrap around [`init`], which starts Xvfb, D-Bus and Openbox. Everything that it can write
//! is in memory, so nothing is left when its first process ends.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "absent.rs")]
mod native;

pub use native::*;

pub const IS_SUPPORTED: bool = cfg!(target_os = "linux");

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum AppState {
    Running,
    Exited(i32),
}

pub fn unsupported() -> handrail_contract::Refusal {
    handrail_contract::Reason::UnsupportedPlatform
        .because("isolated desktops need Linux. Use desktop attached, or a joined Linux machine")
}
