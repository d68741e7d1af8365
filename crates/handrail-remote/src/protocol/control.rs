//! Control messages: the short ones that overtake requests and responses.
//!
//! A `call` is a number that the hub chooses, and that the lender repeats when it answers.

use handrail_contract::{App, Grant, Reason, SessionSummary};
use handrail_core::SessionId;
use serde::{Deserialize, Serialize};

/// A control message from the hub.
///
/// The lender answers `End`, `Pause`, `Resume` and `CatchUp` with [`ToHub::Done`], after the reports that they cause.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToLender {
    /// Answers [`ToHub::AskPolicy`].
    Policy(PolicyAnswer),
    /// Ends a session.
    End { call: u64, session: SessionId, reason: Reason },
    /// Pauses a session.
    Pause { call: u64, session: SessionId },
    /// Resumes a session, or asks the person at its screen to.
    Resume { call: u64, session: SessionId },
    /// Asks the lender to confirm that it has applied all earlier messages.
    CatchUp { call: u64 },
    /// Asks for a report on a session from an earlier connection.
    Inquire { session: SessionId },
    /// Cancels a request, or closes the file that it opened.
    Cancel { call: u64 },
    /// Says that the hub has revoked this machine.
    Revoked {},
}

/// What the hub allows a machine to be used for. An unknown field may be a restriction, so it is an error.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyAnswer {
    /// The number of the [`ToHub::AskPolicy`] that this answers.
    pub ask: u64,
    pub level: Grant,
}

/// A control message from a lender.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToHub {
    /// Asks for the policy, and states the owner's ceiling. It is sent twice a second, and is the heartbeat too.
    AskPolicy {
        ask: u64,
        ceiling: Grant,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        worker: Option<WorkerState>,
    },
    /// Reports a change to a session, before any response that shows it. With no summary, the session never started.
    Report { session: SessionId, summary: Option<Box<SessionSummary>> },
    /// Confirms that a command has been carried out.
    Done { call: u64 },
    /// Lists the applications of a pool's worker. No other lender sends it.
    Apps { apps: Vec<App> },
    /// Asks the hub to forget this machine.
    Leave {},
}

/// What a pool's worker says of itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WorkerState {
    /// How many sessions it takes at once, those that it has included.
    pub capacity: u16,
    /// It asks to be revoked once it has no session. The hub picks that moment, since a start may be on its way.
    pub draining: bool,
}
