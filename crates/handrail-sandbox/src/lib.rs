//! Internal to Handrail, with no stable interface: starting, confining and destroying isolated desktops.
//!
//! A desktop is bubblewrap around an init process, which starts Xvfb, D-Bus and Openbox. Everything that it can
//! write is in memory, so nothing is left when the init process ends. Only Linux has isolated desktops.

#[cfg(target_os = "linux")]
mod linux;

use handrail_contract::{Reason, Refusal};

#[cfg(target_os = "linux")]
pub use self::linux::{Bubblewrap, Share, init, prerequisites};

/// Returns the refusal for a request that needs an isolated desktop, on a system that has none.
pub fn unsupported() -> Refusal {
    Reason::UnsupportedPlatform
        .because("isolated desktops need Linux. Use desktop attached, or a joined Linux machine")
}

/// A folder that is shared with an isolated desktop. This system has none, so no value of this type exists.
#[cfg(not(target_os = "linux"))]
pub enum Share {}

#[cfg(not(target_os = "linux"))]
impl Share {
    /// Accepts an empty list of folders, and refuses any other.
    pub fn resolve(folders: impl IntoIterator<Item = std::path::PathBuf>) -> Result<Vec<Self>, Refusal> {
        match folders.into_iter().next() {
            Some(_) => Err(unsupported()),
            None => Ok(Vec::new()),
        }
    }
}
