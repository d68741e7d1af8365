use std::collections::VecDeque;
use std::path::PathBuf;

use handrail_contract::{Access, Cleanup, DesktopKind, Reason, Refusal, SessionState, SessionSummary};
use serde::{Deserialize, Serialize};

use crate::{ConnectionId, Monitor, ObservationId, SessionId, Time};

/// The name of the machine that the service itself runs on.
pub const LOCAL_MACHINE: &str = "local";

/// Who is calling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Principal(pub String);

impl Principal {
    pub fn local() -> Self {
        Self("local".into())
    }

    pub fn of_token(name: &str, unique: &str) -> Self {
        Self(format!("{name}:{unique}"))
    }

    pub fn name(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }
}

/// What a call came through.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    CommandLine,
    /// A stdio client. Its sessions end with it.
    Connection(ConnectionId),
    /// HTTP. The principal says which token.
    Token,
    /// The join channel, with what the call came through on the hub.
    Hub(Box<Origin>),
}

/// Set by the caller's harness, never by tool arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub principal: Principal,
    pub origin: Origin,
    pub conversation: Option<String>,
    pub turn: Option<String>,
}

/// Keeps stopped work from starting again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tombstone {
    Turn {
        principal: Principal,
        conversation: Option<String>,
        turn: String,
    },
    /// For a caller that named no turn. It stands until the owner resumes.
    Origin {
        principal: Principal,
        origin: Origin,
    },
}

impl Caller {
    /// Unnamed, one connection, one token or the command line is one conversation.
    pub(crate) fn is_same_conversation(&self, other: &Self) -> bool {
        (&self.principal, &self.conversation) == (&other.principal, &other.conversation)
            && (self.conversation.is_some() || self.origin == other.origin)
    }

    pub(crate) fn origin_tombstone(&self) -> Tombstone {
        Tombstone::Origin { principal: self.principal.clone(), origin: self.origin.clone() }
    }

    /// What stopping this caller's work leaves.
    pub(crate) fn tombstone(&self) -> Tombstone {
        match self.turn.clone() {
            Some(turn) => Tombstone::Turn {
                principal: self.principal.clone(),
                conversation: self.conversation.clone(),
                turn,
            },
            None => self.origin_tombstone(),
        }
    }
}

/// One process, told apart from any that later gets its pid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessIdentity {
    pub boot: String,
    pub pid: i32,
    pub started: u64,
}

/// An attached display, as recovery must find it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DisplayRecord {
    pub name: String,
    pub authority: Option<PathBuf>,
    /// Differs for every run of the display server.
    pub instance: String,
    /// The name of the ledger that its guardians keep.
    pub ledger: String,
}

/// What only a session on an attached desktop has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Consent {
    /// A person is at the screen, and only they consent and resume.
    pub attended: bool,
    /// The access that was asked for and has not been denied.
    pub wanted: Access,
    pub consent_ends: Option<Time>,
    pub needs_person: bool,
    pub resume_asked: bool,
    /// The monitors that the session may see. While the owner is choosing, those that are ticked.
    pub monitors: Vec<Monitor>,
    /// Viewing also needs a yes in the system's own screen-sharing dialog.
    pub needs_system_dialog: bool,
    /// The owner has allowed viewing, and has still to answer that dialog.
    pub awaits_system_dialog: bool,
}

impl Consent {
    /// Whether the owner has a question still to answer.
    pub fn is_asking(&self, record: &SessionRecord) -> bool {
        record.state == SessionState::AwaitingConsent || record.access < self.wanted
    }
}

/// On a hub: the joined machine that a session is on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lender {
    pub name: String,
    pub registration: String,
    /// It has said that the session started.
    pub has_reported: bool,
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
}

impl SessionRecord {
    pub(crate) fn check_generation(&self, named: u64) -> Result<(), handrail_contract::Refusal> {
        let stale = || Reason::StaleGeneration.because(format!("the generation is {}", self.generation));
        (self.generation == named).then_some(()).ok_or_else(stale)
    }

    /// Of an active, isolated session.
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
        }
    }

    pub fn is_attached(&self) -> bool {
        self.desktop == DesktopKind::Attached
    }

    /// On this machine's own display.
    pub fn is_attached_here(&self) -> bool {
        self.is_attached() && self.lender.is_none()
    }

    /// On a lender: a hub's agent started it.
    pub fn is_for_hub(&self) -> bool {
        matches!(self.started_by.origin, Origin::Hub(_))
    }

    pub fn machine(&self) -> &str {
        self.lender.as_ref().map_or(LOCAL_MACHINE, |lender| &lender.name)
    }

    /// Recovery has nothing to check it against.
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
        let is_legacy = self.state == SessionState::Quarantined && self.lacks_identity();
        summary.recovery_reason = is_legacy.then_some(Reason::LegacyRuntimeIdentityMissing);
        summary
    }
}

#[derive(Clone, Debug)]
pub(crate) struct DeliveredObservation {
    pub observation: ObservationId,
    pub delivered: Time,
}

#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub record: SessionRecord,
    /// A session can outlive the turn that started it, and a Stop must reach the turn now using it.
    /// This holds the latest caller of each conversation.
    pub users: VecDeque<Caller>,
    pub last_used: Time,
    /// Observations that may still be acted on, oldest first.
    pub observations: VecDeque<DeliveredObservation>,
    /// An act holds the session's turn.
    pub acting: bool,
    pub outcome_unknown: bool,
    /// Paused by this machine's owner, whom a hub does not overrule.
    pub is_paused_by_owner: bool,
    pub consent: Option<Consent>,
}

impl Session {
    pub fn new(record: SessionRecord, now: Time) -> Self {
        Self {
            users: VecDeque::new(),
            record,
            last_used: now,
            observations: VecDeque::new(),
            acting: false,
            outcome_unknown: false,
            is_paused_by_owner: false,
            consent: None,
        }
    }

    pub fn is_attended(&self) -> bool {
        self.consent.as_ref().is_some_and(|consent| consent.attended)
    }

    pub fn require_usable_by(&self, caller: &Caller) -> Result<(), Refusal> {
        self.record.state_reason.map_or(Ok(()), Err)?;
        if self.is_attended() && !self.record.started_by.is_same_conversation(caller) {
            return Err(
                Reason::ConsentRequired.because("the owner allowed this session for another conversation")
            );
        }
        Ok(())
    }

    pub fn callers(&self) -> impl Iterator<Item = &Caller> {
        std::iter::once(&self.record.started_by).chain(&self.users)
    }

    pub fn note_use(&mut self, now: Time, caller: &Caller) {
        const USERS_KEPT: usize = 16;
        self.last_used = now;
        self.users.retain(|user| !user.is_same_conversation(caller));
        self.users.truncate(USERS_KEPT);
        self.users.push_front(caller.clone());
    }
}

/// Also for one that is another's, which must not be told from one that never was.
pub fn no_such_session() -> Refusal {
    Reason::NotFound.because("no such session")
}
