//! The rules of lending, for both ends of the join channel.
//!
//! A *lender* runs sessions for the agents of a *hub*. The lender calls them *lent*, and the hub *borrowed*.

mod access;
mod hub;
mod lender;
mod pool;

pub use access::{BorrowedAccess, borrowed_access, check_start_access};
pub use hub::HubEvent;
pub use lender::LenderEvent;
pub(crate) use pool::Pools;
pub use pool::{QueuedStart, pool_of};
