//! Processes, files and connections on Windows.

pub mod files;
pub mod lifetime;
pub mod local;
mod login;
mod process;
mod tcp;
pub mod tokens;

pub use self::login::{display_named, own_display, user_folders};
pub use self::process::{boot, inspect, kill, yield_to_other_threads};
pub use self::tcp::tcp_peer;
