//! Isolated desktops in a container of their own, for a Kubernetes pod that allows no namespaces.
//!
//! The pod has two containers. One runs the service, with the worker's credential. The other runs a *supervisor* as its
//! process 1, which holds one desktop after another. The two share only the folder of one socket.
//!
//! The container is not restarted for each desktop, because Kubernetes waits longer before every restart. So the
//! supervisor itself kills every process and removes every file, and it exits if it cannot.

mod isolation;
mod limits;
mod link;
mod protocol;
mod sandbox;
mod supervisor;
mod wipe;

use std::path::PathBuf;

pub use self::isolation::DesktopContainer;
pub use self::supervisor::supervise;

/// The environment variable that names the socket, in both containers.
pub const SOCKET_VARIABLE: &str = "HANDRAIL_DESKTOP_SOCKET";

/// Returns the path of the socket between the two containers, or `None` if this process is in neither.
pub fn socket_path() -> Option<PathBuf> {
    std::env::var_os(SOCKET_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}
