//! Connecting to the sockets of a desktop, which may be inside a sandbox.

/// Reaches a desktop's sockets by the paths that its own programs use.
pub trait Sockets: Send + Sync {
    fn connect(&self, path: &std::path::Path) -> std::io::Result<std::os::unix::net::UnixStream>;

    fn connect_abstract(&self, name: &[u8]) -> std::io::Result<std::os::unix::net::UnixStream>;

    /// The user that the desktop's programs take us for.
    fn user(&self) -> u32;
}
