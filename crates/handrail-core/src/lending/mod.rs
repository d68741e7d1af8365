//! The rules of lending, for both ends of the join channel.
//!
//! A *lender* runs sessions for the agents of a *hub*. The lender calls them *lent*, and the hub *borrowed*.

mod access;
mod hub;
mod lender;

pub use access::{BorrowedAccess, borrowed_access, check_start_access};
pub use hub::HubEvent;
pub use lender::LenderEvent;
