//! Connecting to the sockets of a desktop, which may be inside a sandbox.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;

/// Reaches a desktop's sockets by the paths that its own programs use.
pub trait Sockets: Send + Sync {
    /// Connects to the socket at this path.
    fn connect(&self, path: &Path) -> io::Result<UnixStream>;

    /// Connects to the socket with this name in the abstract namespace.
    fn connect_abstract(&self, name: &[u8]) -> io::Result<UnixStream>;

    /// Connects to the debugger of the desktop's Firefox. Only a Firefox that an isolated desktop has launched has one.
    fn connect_to_firefox(&self) -> io::Result<UnixStream> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Hands over the debugger pipe of each Chromium that an isolated desktop has launched since the last call.
    ///
    /// Closing a pipe makes its browser exit.
    fn take_chromium_pipes(&self) -> Vec<UnixStream> {
        Vec::new()
    }

    /// Returns the user id that the desktop's programs see this process as having.
    fn user(&self) -> u32;
}
