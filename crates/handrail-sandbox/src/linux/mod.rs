//! Isolated desktops on Linux. [`init`] runs inside a desktop, and the service uses the rest from outside.

mod apps;
mod browsers;
mod confinement;
mod home_folder;
pub mod init;
mod isolation;
mod network;
mod paths;
mod pidfd;
mod ports;
pub mod prerequisites;
mod presets;
mod protocol;
mod root;
mod sandbox;
mod share;
mod supervisor;
mod syscalls;

pub use self::isolation::Bubblewrap;
pub use self::share::Share;
