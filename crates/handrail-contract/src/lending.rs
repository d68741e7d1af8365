//! Joined machines: what they lend, and the status of a lender.
//!
//! The doc comments on [`Grant`], [`JoinStatus`] and [`JoinEvent`] are published in `docs/join-events.schema.json`.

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
    /// Creates a grant of this access to the screen, and of isolated desktops or not.
    pub fn new(screen: Option<Access>, isolated: bool) -> Self {
        Self { screen, isolated }
    }

    /// Returns the grant that allows only what both allow.
    pub fn within(self, other: Self) -> Self {
        Self::new(self.screen.min(other.screen), self.isolated && other.isolated)
    }

    /// Returns the most access that it allows on this kind of desktop, or `None` if it allows none.
    pub fn most_access(self, desktop: DesktopKind) -> Option<Access> {
        if desktop == DesktopKind::Attached {
            self.screen
        } else if self.isolated {
            Some(Access::Full)
        } else {
            None
        }
    }
}

codes!(
    /// Whether a machine that a hub knows has joined it yet.
    Registration {
        /// Its invite has not been used.
        Invited,
        Registered,
    }
);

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
        /// This machine's name there.
        machine: String,
        ceiling: Grant,
        /// What the hub allows, while that is known.
        level: Grant,
        /// Why it is not connected.
        problem: String,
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
