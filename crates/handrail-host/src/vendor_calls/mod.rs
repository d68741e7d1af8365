//! Runs the computer-tool calls of one model response as one act, on the last picture that was delivered.
//!
//! The server translates each vendor's format into [`VendorCall`]s, so nothing here knows any vendor.

mod compile;
mod progress;
mod runner;
mod types;

pub(crate) use runner::VendorCallRunner;
pub use types::{CallOutcome, PicturePolicy, VendorAction, VendorCall, check_ids};
