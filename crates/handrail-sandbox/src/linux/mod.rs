mod apps;
mod confinement;
mod files;
mod home_folder;
pub mod init;
mod network;
mod ports;
pub mod prerequisites;
mod sandbox;
mod syscalls;

pub use apps::installed_apps;
pub use confinement::{Share, Spec};
pub use files::{PinnedSocket, Root};
pub use home_folder::Incoming;
pub use sandbox::{Launched, Sandbox};

/// Who the desktop's programs run as, whoever runs the service. Browsers refuse to run as root.
pub const USER: u32 = 1000;
const HOME: &str = "/home/agent";
pub const DISPLAY_SOCKET: &str = "/tmp/.X11-unix/X0";
pub const SESSION_BUS: &str = "/run/user/1000/bus";

/// The first process's own files: its program and the presets.
const OWN_FOLDER: &str = "/run/handrail";
/// Not the service's `PATH`, which a client may have left empty.
const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/games";
