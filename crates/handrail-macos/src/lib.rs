//! Internal to Handrail, with no stable interface: a macOS desktop, at `observe` and `semantic` access.
//!
//! The public modules make no system call, and are tested everywhere.

pub mod coordinates;
#[cfg(target_os = "macos")]
mod native;
pub mod roles;
pub mod window_kind;

#[cfg(target_os = "macos")]
pub use native::*;
