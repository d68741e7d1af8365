//! Sessions on the owner's own screen.
//!
//! The [`DisplayManager`] opens the display for the first session and closes it after the last. In between, the
//! sessions share its connections, its guardian and its ledger.

mod display;
mod handle;
mod manager;
mod presence;
mod requester;
mod shared_screen;
mod upkeep;

pub(crate) use manager::DisplayManager;
pub use manager::DisplayOptions;
