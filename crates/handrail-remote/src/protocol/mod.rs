//! The join channel's invites, messages and transport.
//!
//! It decides nothing about sessions. Each end reads all that the other says as untrusted.

pub mod channel;
pub mod chunked;
pub mod dial;
mod invite;
pub mod messages;
pub mod tls;

pub use invite::{HubAddress, Invite};

/// The WebSocket subprotocol. Its number rises with any change that an older end would misread.
pub const PROTOCOL: &str = "handrail.join.1";
pub const ROUTE: &str = "/join";
/// On a first connection, beside the new credential in `Authorization`.
pub const INVITE_HEADER: &str = "handrail-invite";
/// The hub's answer names the machine.
pub const MACHINE_HEADER: &str = "handrail-machine";

fn broken(detail: impl Into<String>) -> handrail_contract::Refusal {
    handrail_contract::Reason::MachineUnavailable.because(detail)
}
