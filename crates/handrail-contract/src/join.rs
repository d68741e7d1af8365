//! What `handrail join` reports on a lender.
//!
//! The doc comments on [`JoinStatus`] and [`JoinEvent`] are published in `docs/join-events.schema.json`.

use crate::macros::{codes, record};
use crate::{Grant, Reason, SessionSummary};

// The status of a machine that lends its desktops, as `handrail join status` reports it.
record!(
    /// The first three are separate facts: none follows from another.
    JoinStatus {
        /// `handrail join` runs.
        running: bool,
        /// This machine holds a credential that the hub has not refused.
        registered: bool,
        /// Every session of the hub's has ended, and was proven clean or cleared.
        quiescent: bool,
        connected: bool,
        /// The hub's sessions that are not closed.
        sessions: Vec<SessionSummary>;
        /// Its address.
        hub: String,
        /// The SHA-256 of its public key. Without one, the system's certificate authorities vouch for it.
        fingerprint: String,
        /// Who its operator says that they are. Nothing vouches for it.
        borrower: String,
        /// This machine's name there.
        machine: String,
        ceiling: Grant,
        /// What the hub allows, while that is known.
        level: Grant,
        /// Why it is not connected.
        problem: String,
        /// Present on a pool's worker: how many sessions it takes at once. It is 0 while it drains.
        capacity: usize,
        /// The worker takes no new session, and leaves its pool when the last has ended.
        draining: bool,
    }
);

record!(
    /// What an invite says of its hub, as `handrail join --describe` reports it.
    InviteSummary {
        /// The hub's address.
        hub: String;
        /// The SHA-256 of its public key. Without one, the system's certificate authorities vouch for it.
        fingerprint: String,
        /// Who its operator says that they are. Nothing vouches for it.
        borrower: String,
    }
);

// The kinds of line that `handrail join --supervised` prints.
codes!(JoinEventKind {
    /// At the start, at each change, and in answer to `status`.
    Status,
    /// In answer to `stop`, once cleanup is over.
    Stopped,
    /// A line that was no command, or what kept `join` from going on.
    Error,
    /// The last event.
    Exit,
});

record!(
    /// One line of what `handrail join --supervised` prints. Readers must tolerate new fields and codes.
    JoinEvent {
        event: JoinEventKind;
        status: JoinStatus,
        reason: Reason,
        detail: String,
    }
);
