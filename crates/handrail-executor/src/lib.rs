//! Internal to Handrail, with no stable interface: runs one batch, and takes one observation.
//!
//! It depends on traits only: the platform's, and those in [`ports`], which the host implements.

mod batch;
mod cache;
mod describing;
mod desktop;
mod launch;
pub mod live_view;
mod observe;
pub mod ports;
mod preflight;
mod read;
mod reading;
mod settling;
mod url_policy;

pub use cache::ObservationRecord;
pub use desktop::{Desktop, DesktopBackend};
use handrail_desktop::Result;
pub use launch::launch;
pub use observe::{ObserveOptions, observe};
pub use preflight::{BatchOutcome, run_batch};
pub use url_policy::check_urls_can_be_blocked;
