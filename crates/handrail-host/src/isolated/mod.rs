//! Sessions on isolated desktops.

mod handle;
mod start;

pub(crate) use start::IsolatedStart;
