//! Internal to Handrail, with no stable interface: sessions, receipts, tokens and the audit, in SQLite.
//!
//! Nothing in the database holds text, pixels, titles, coordinates or error strings. Of programs, it holds only names.

mod acts;
mod audit;
mod backup;
pub mod damage;
mod digest;
mod error;
pub mod evidence;
mod file_names;
mod json;
mod machines;
mod pools;
mod retention;
mod schema;
mod sessions;
mod store;
mod tokens;
mod vendor_calls;

pub use audit::current_time;
pub use backup::back_up;
pub use digest::DigestKey;
pub use error::{Error, Result};
pub use file_names::DATABASE;
pub use machines::MachineRecord;
pub use store::Store;
pub use vendor_calls::CallInAct;
