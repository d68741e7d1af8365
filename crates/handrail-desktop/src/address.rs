//! How a display is named.

use std::path::PathBuf;

/// What is needed to connect to a display.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DisplayAddress {
    /// As in `DISPLAY`, or the path of an X server's socket, or `wayland:` and that of a compositor's.
    pub name: String,
    /// The file that holds its credentials, where that is not the usual one.
    pub authority: Option<PathBuf>,
    /// Of the login that it belongs to, where that has one.
    pub session_bus: Option<String>,
}
