//! Processes, files and connections on Windows.

pub mod files;
pub mod lifetime;
pub mod local;
mod login;
mod process;
mod tcp;
pub mod tokens;

pub use self::login::{own_display, resolve_display_name, user_folders};
pub use self::process::{boot_id, inspect, kill, lower_thread_priority};
pub use self::tcp::tcp_peer;
