//! Joined machines: what they lend, and how a lender stands.

use serde::{Deserialize, Serialize};

use crate::macros::{codes, record};
use crate::{Access, DesktopKind, Reason, SessionSummary};

/// What a machine may be used for. The two grants are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Grant {
    /// The most access to its screen, if any.
    pub screen: Option<Access>,
    /// Whether it offers isolated desktops.
    pub isolated: bool,
}

impl Grant {
    pub fn new(screen: Option<Access>, isolated: bool) -> Self {
        Self { screen, isolated }
    }

    /// What both allow.
    pub fn within(self, other: Self) -> Self {
        Self::new(self.screen.min(other.screen), self.isolated && other.isolated)
    }

    pub fn most_access(self, desktop: DesktopKind) -> Option<Access> {
        if desktop == DesktopKind::Attached { self.screen } else { self.isolated.then_some(Access::Full) }
    }
}

codes!(Registration {
    /// Its invite has not been used.
    Invited,
    Registered,
});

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
    /// This machine's name there.
    machine: String,
    ceiling: Grant,
    /// What the hub allows, while that is known.
    level: Grant,
    /// Why it is not connected.
    problem: String,
});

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
});
