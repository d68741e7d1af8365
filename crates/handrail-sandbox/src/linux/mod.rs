//! Isolated desktops on Linux. [`init`] runs inside a desktop, and the service uses the rest from outside.

mod apps;
mod browsers;
mod caps;
mod confinement;
pub mod container;
mod container_engine;
mod descriptors;
pub mod diagnosis;
mod environment;
mod home_folder;
mod home_scan;
pub mod init;
mod init_channel;
mod isolation;
mod locale;
mod mounts;
mod network;
pub mod packages;
mod paths;
mod pidfd;
mod ports;
pub mod prerequisites;
mod presets;
mod processes;
mod profile;
mod protocol;
mod proxy;
mod root;
mod sandbox;
mod snaps;
mod supervisor;
mod syscalls;

pub use self::isolation::Bubblewrap;
pub use self::mounts::check_folders;
