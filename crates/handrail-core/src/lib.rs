//! Internal to Handrail, with no stable interface: the rules, as state machines.
//!
//! Nothing here does I/O or reads a clock. [`Rules`] is told the time and what happened (`handle_*`), and
//! says what must be done (`poll_*`).

mod acting;
mod auth;
mod consent;
mod ending;
mod geometry;
mod ids;
mod lending;
mod owner;
mod panel;
pub mod plan;
mod policy;
mod queue;
mod receipt_builder;
mod recovery;
mod rules;
mod session;
mod watching;

pub use acting::{ActLock, Admission, Permit, RecordedAct};
pub use auth::{NewToken, RequiredRole, Token, TokenRole, check_name};
pub use consent::{ConsentAnswer, DisplayFacts};
pub use geometry::{Monitor, Point, Rect};
pub use ids::{ConnectionId, Digest, ElementId, LeaseId, ObservationId, SessionId, Time, WindowId};
pub use lending::{BorrowedAccess, HubEvent, LenderEvent, borrowed_access, check_start_access};
pub use panel::{ClickSource, PanelButton};
pub use policy::Policy;
pub use queue::Resource;
pub use receipt_builder::ReceiptBuilder;
pub use recovery::{Attestation, RecoveryAction};
pub use rules::{HostCommand, Rules};
pub use session::{
    Caller, Consent, DisplayRecord, Origin, Principal, ProcessIdentity, SessionRecord, Tombstone,
};
pub use session::{LOCAL_MACHINE, Lender, no_such_session};
