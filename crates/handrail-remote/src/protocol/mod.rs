//! The join channel's invites, messages and transport.
//!
//! It decides nothing about sessions. Each end treats all that the other sends as untrusted.
//!
//! # Versions
//!
//! The two ends may be of different releases. The tests in `compatibility.rs` pin what they send.
//!
//! - Unknown fields in messages, reports and responses are ignored. So a new field must be safe to ignore.
//! - An unknown kind of work is refused with `unsupported_operation`, and the connection stays.
//! - Policy is never applied in part. A request whose policy has an unknown key is refused, and a policy message with
//!   an unknown field ends the connection.
//! - Unknown tool arguments are refused, as they are from any client.
//! - An unknown control message ends the connection. It may be a kind of Stop, and losing the connection pauses every
//!   session. Damaged or oversized input ends the connection too.
//!
//! The first release rejects unknown fields in control messages and manifests, and unknown kinds of work. Sending it
//! any of those needs a new [`PROTOCOL`]. It has no pools, so what only a pool's worker sends never reaches it.

pub mod channel;
pub mod chunked;
#[cfg(test)]
mod compatibility;
mod constants;
pub mod control;
pub mod dial;
pub(crate) mod errors;
mod invite;
pub mod request;
pub mod response;
pub mod tls;

pub use constants::{GRACE_HEADER, INVITE_HEADER, MACHINE_HEADER, PROTOCOL, ROUTE, WORKER_HEADER};
pub use invite::{HubAddress, Invite, check_borrower};
