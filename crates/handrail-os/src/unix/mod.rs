//! What Linux and macOS have in common.

pub mod files;
pub mod lifetime;
pub mod local;
