//! Internal to Handrail, with no stable interface: a Windows desktop.
//!
//! The public modules make no system call, and are tested everywhere.

pub mod keys;
#[cfg(windows)]
mod native;
pub mod roles;
pub mod window_kind;

#[cfg(windows)]
pub use native::*;
