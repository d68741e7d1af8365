//! The stored record of a session.

use std::path::PathBuf;

use handrail_contract::{Access, Cleanup, DesktopKind, Reason, Refusal, SessionState, SessionSummary};
use serde::{Deserialize, Serialize};

use crate::{Caller, Origin, SessionId, pool_of};

/// The name of the machine that the service itself runs on.
pub const LOCAL_MACHINE: &str = "local";

/// Identifies one process, even if a later one gets the same pid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessIdentity {
    pub boot: String,
    pub pid: i32,
    pub started: u64,
}

/// What recovery needs in order to find an attached display again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DisplayRecord {
    pub name: String,
    pub authority: Option<PathBuf>,
    /// Differs for every run of the display server.
    pub instance: String,
    /// The name of the ledger that its guardians keep.
    pub ledger: String,
}

/// On a hub: the joined machine that a session is on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lender {
    pub name: String,
    pub registration: String,
    /// The lender has reported on the session at least once, so the session did start there.
    pub has_reported: bool,
}

impl Lender {
    /// Returns the name of its pool, if it is a pool's worker.
    pub fn pool(&self) -> Option<&str> {
        pool_of(&self.name)
    }
}

/// What tells a person one session from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    /// As RFC 3339 in UTC.
    pub started_at: Option<String>,
    /// The name of the program or the token that started the session.
    pub client: Option<String>,
    /// The name of the program that the session was started with.
    pub app: Option<String>,
    /// It is the agent's own text, which is never stored.
    #[serde(skip)]
    pub purpose: Option<String>,
}

/// The durable part of a session. This is a stored format: new fields need defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionRecord {
    pub id: SessionId,
    pub started_by: Caller,
    pub desktop: DesktopKind,
    pub access: Access,
    pub state: SessionState,
    pub state_reason: Option<Reason>,
    pub generation: u64,
    pub processes: Vec<ProcessIdentity>,
    pub display: Option<DisplayRecord>,
    pub cleanup: Option<Cleanup>,
    pub lender: Option<Lender>,
    #[serde(default)]
    pub description: Description,
}

impl SessionRecord {
    /// Refuses a generation that is not the session's current one.
    pub(crate) fn check_generation(&self, named: u64) -> Result<(), Refusal> {
        if self.generation != named {
            return Err(Reason::StaleGeneration.because(format!("the generation is {}", self.generation)));
        }
        Ok(())
    }

    /// Creates the record of an active, isolated session on this machine.
    pub fn new(id: SessionId, started_by: Caller, access: Access) -> Self {
        Self {
            id,
            started_by,
            desktop: DesktopKind::Isolated,
            access,
            state: SessionState::Active,
            state_reason: None,
            generation: 1,
            processes: Vec::new(),
            display: None,
            cleanup: None,
            lender: None,
            description: Description::default(),
        }
    }

    /// Whether the session is on an existing screen, here or on a joined machine.
    pub fn is_attached(&self) -> bool {
        self.desktop == DesktopKind::Attached
    }

    /// Whether the session is on this machine's own screen.
    pub fn is_attached_here(&self) -> bool {
        self.is_attached() && self.lender.is_none()
    }

    /// On a hub: whether the session goes on after this service has ended. One that a stdio client started does not.
    pub fn outlives_hub(&self) -> bool {
        self.lender.is_some()
            && !self.is_attached()
            && !matches!(self.started_by.origin, Origin::Connection(_))
    }

    /// Whether the session is paused only because a hub and its lender could not hear each other.
    pub fn is_paused_by_lost_channel(&self) -> bool {
        self.state == SessionState::Paused
            && matches!(self.state_reason, Some(Reason::MachineUnavailable | Reason::PolicyStale))
    }

    /// Whether this machine runs the session for a hub's agent.
    pub fn is_for_hub(&self) -> bool {
        self.started_by.is_via_hub()
    }

    /// Returns the name of the machine that the session runs on.
    pub fn machine(&self) -> &str {
        self.lender.as_ref().map_or(LOCAL_MACHINE, |lender| &lender.name)
    }

    /// Whether this is an attached session whose record names no display, which leaves recovery nothing to check.
    pub fn lacks_identity(&self) -> bool {
        self.is_attached_here() && self.display.is_none()
    }

    /// Whether it still has a desktop that an agent may come back to.
    pub fn is_open(&self) -> bool {
        matches!(self.state, SessionState::AwaitingConsent | SessionState::Active | SessionState::Paused)
    }

    /// Whether the owner is being asked which monitors to share: at first, and after the monitors have changed.
    pub fn is_choosing_monitors(&self) -> bool {
        self.state == SessionState::AwaitingConsent
            || (self.state == SessionState::Paused && self.state_reason == Some(Reason::TopologyChanged))
    }

    /// Returns the session as `status` lists it.
    pub fn summary(&self) -> SessionSummary {
        let mut summary = SessionSummary::default();
        summary.session = self.id.to_string();
        summary.desktop = self.desktop;
        summary.access = self.access;
        summary.state = self.state;
        summary.state_reason = self.state_reason;
        summary.generation = self.generation;
        summary.cleanup = self.cleanup.clone();
        summary.principal = Some(self.started_by.principal.name().into());
        summary.machine = self.lender.as_ref().map(|lender| lender.name.clone());
        if self.state == SessionState::Quarantined && self.lacks_identity() {
            summary.recovery_reason = Some(Reason::LegacyRuntimeIdentityMissing);
        }
        summary
    }

    /// Returns the [`Self::summary`] with the session's description, which agents and hubs are not sent.
    pub fn described_summary(&self) -> SessionSummary {
        let Description { started_at, client, app, purpose } = self.description.clone();
        let mut summary = self.summary();
        summary.started_at = started_at;
        summary.client = client;
        summary.app = app;
        summary.purpose = purpose;
        summary
    }
}

/// Returns the cleanup report of a session in which nothing could be measured, for this cause.
pub(crate) fn unproven(cause: &str) -> Cleanup {
    let mut cleanup = Cleanup::default();
    cleanup.complete = Some(false);
    for check in ["no_inflight_input", "released", "devices_unchanged", "app_drained"] {
        cleanup.checks.insert(check.into(), cause.into());
    }
    cleanup
}

/// Whether a session that ended for this reason must not be started again.
pub(crate) fn is_final_stop(reason: Option<Reason>) -> bool {
    matches!(reason, Some(Reason::UserStopped | Reason::BlockedUrl))
}
