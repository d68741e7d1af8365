//! Internal to Handrail, with no stable interface: the rules, as state machines.
//!
//! Nothing here does I/O or reads a clock. [`Rules`] is told the time and what happened (`handle_*`), and
//! says what must be done (`poll_*`).

mod acting;
mod borrowing;
pub mod caution;
mod ending;
mod ids;
mod lending;
pub mod plan;
mod progress;
mod recovery;
mod rules;
mod seating;
mod session;
mod sharing;
mod watching;

pub use acting::{Admission, Permit, RecordedAct, Turn};
pub use ids::{ConnectionId, Digest, ElementId, LeaseId, ObservationId, SessionId, Time, WindowId};
pub use lending::not_lent;
pub use progress::Progress;
pub use recovery::Attestation;
pub use rules::{Order, Rules, no_such_session};
pub use seating::Answer;
pub use session::Lender;
pub use session::{
    Caller, DisplayRecord, Origin, Principal, ProcessIdentity, Seating, SessionRecord, Tombstone,
};
pub use sharing::Resource;
