//! Internal to Handrail, with no stable interface: the rules, as state machines.
//!
//! Nothing here does I/O or reads a clock. [`Rules`] is told the time and what happened (`handle_*`), and
//! says what must be done (`poll_*`).

mod acting;
mod auth;
mod caller;
mod consent;
mod ending;
mod geometry;
mod ids;
mod lease;
mod leasing;
mod lending;
mod observing;
mod owner;
mod panel;
mod pausing;
pub mod plan;
mod policy;
mod program_output;
mod queue;
mod receipt_builder;
mod record;
mod recovery;
mod rules;
mod session;
mod starting;
mod stopped_clients;
mod watching;

pub use acting::{ActLock, Admission, Permit, RecordedAct};
pub use auth::{NewToken, RequiredRole, Token, TokenRole, check_name, to_valid_name};
pub use caller::{Caller, Origin, Principal, Tombstone};
pub use consent::ConsentAnswer;
pub use geometry::{Monitor, Point, Rect};
pub use ids::{ConnectionId, Digest, ElementId, LeaseId, ObservationId, SessionId, Time, WindowId};
pub use lease::Resource;
pub use lending::{
    BorrowedAccess, HubEvent, LenderEvent, QueuedStart, borrowed_access, check_start_access, pool_of,
};
pub use panel::{ClickSource, PanelButton};
pub use policy::Policy;
pub use program_output::{withhold_output, without_output};
pub use receipt_builder::ReceiptBuilder;
pub use record::{Description, DisplayRecord, LOCAL_MACHINE, Lender, ProcessIdentity, SessionRecord};
pub use recovery::{Attestation, RecoveryAction};
pub use rules::{HostCommand, Rules};
pub use session::{Consent, no_such_session};
pub use starting::DisplayFacts;
