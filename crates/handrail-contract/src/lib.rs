//! What callers of Handrail send and get back. MCP, HTTP and the command line carry these same types.
//!
//! Requests are checked strictly. Readers of replies must tolerate new fields and codes, so structs and
//! enums are `#[non_exhaustive]`: start from `Default` and set fields.

mod join;
mod keys;
mod lending;
mod lenient;
pub mod limits;
mod macros;
mod owner;
mod reason;
mod refusal;
mod reply;
mod request;
mod tools;

pub use join::{InviteSummary, JoinEvent, JoinEventKind, JoinStatus};
pub use keys::{Key, NamedKey, parse_chord};
pub use lending::{Grant, PoolStatus, Registration};
pub use owner::{AuditEntry, AuditLog, OwnerStatus, StoppedClient};
pub use reason::Reason;
pub use refusal::{LimitKind, Refusal};
pub use reply::{
    App, Cleanup, Effect, ExportedFile, InputOutcome, Machine, Method, Observation, Receipt, ReceiptStatus,
    Reply, Resolution, SessionState, SessionSummary, StepResult, WindowSummary,
};
pub use request::{
    Access, ActRequest, Action, ActionKind, Button, DesktopKind, Expect, ObserveRequest, SessionOp,
    SessionRequest, TreeMode,
};
pub use tools::ToolRequest;

/// Implements `Display` for codes such as [`Reason`], as the name that each has in JSON.
macro_rules! display_as_wire_name {
    ($($code:ty),*) => {$(
        impl std::fmt::Display for $code {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, out)
            }
        }
    )*};
}

display_as_wire_name!(Access, ActionKind, DesktopKind, Effect, InputOutcome, Method, Reason, ReceiptStatus);
display_as_wire_name!(Resolution, SessionOp, SessionState);
