//! The address of a display.

use std::path::PathBuf;

/// What is needed to connect to a display.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DisplayAddress {
    /// A value as in `DISPLAY`, or the path of an X server's socket, or `wayland:` and the path of a compositor's.
    pub name: String,
    /// The file that holds its credentials, where that is not the usual one.
    pub authority: Option<PathBuf>,
    /// The address of the session bus of the login that it belongs to, if there is one.
    pub session_bus: Option<String>,
}
