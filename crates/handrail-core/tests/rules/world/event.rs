//! Everything that can happen in the world, and what can come of it.

use std::time::Duration;

use handrail_contract::{Access, Grant, Reason, Receipt};
use handrail_core::{ClickSource, ConsentAnswer, Resource};

use super::fixtures::{Bearer, Client, Layout, Screen};

/// One thing that happens. Sessions and observations are numbered in order of creation, and a call is named by its session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    // An agent's calls.
    Start(Client),
    /// A start that arrived a second ago.
    QueuedStart(Client),
    Attach {
        client: Client,
        access: Access,
        screen: Screen,
    },
    BeginRead(Client, usize),
    Deliver(usize),
    BeginAct {
        client: Client,
        session: usize,
        observation: usize,
        actions: u8,
        points: bool,
    },
    Enqueue(usize, Resource),
    Dequeue(usize),
    Send {
        session: usize,
        store_works: bool,
        released: bool,
    },
    /// An application takes a call and never answers.
    LoseAnswer(usize),
    EndAct {
        session: usize,
        store_works: bool,
    },
    Cancel(usize),
    Upload(Client, usize),
    /// The next chunk of the file that was last uploaded to this session.
    TransferChunk(usize),
    AgentStop(usize),
    Clear(Client),
    Disconnect(u8),

    // At the screen.
    Click {
        session: usize,
        button: Button,
        source: ClickSource,
    },
    SystemDialogAllowed(usize),
    ChangeMonitors(Layout),
    UserInput(Option<u64>),
    OutdateObservations(usize),
    PersonRequired(usize),
    BlockedUrl(usize),

    // The owner, and the bearers of tokens. `None` means every session.
    Pause(Bearer, Option<usize>),
    Resume(Bearer, Option<usize>),
    Stop(Bearer, Option<usize>),
    Watch(Bearer, usize),
    EndWatch(usize),
    TakeOver(Bearer, usize),
    /// The input of a person who took over, in this generation or an earlier one.
    TakeoverInput {
        by: Bearer,
        session: usize,
        current: bool,
    },
    Recover {
        by: Bearer,
        session: usize,
        current: bool,
        gone: bool,
    },
    Release {
        by: Bearer,
        session: usize,
        confirmed: bool,
    },
    Attest {
        by: Bearer,
        session: usize,
        gone: bool,
        exact: bool,
    },
    RevokeToken(Client),
    Ceiling(Access),
    Enable(bool),

    // This machine as a lender.
    /// The hub answers a request for policy that was made `age` ago.
    Policy {
        age: Duration,
        level: Grant,
        ceiling: Grant,
    },
    HubLimitsAccess(Access),
    HubPauses(usize),
    HubResumes(usize),
    HubEnds(usize),
    /// The hub ends the session whose start is still on its way.
    HubEndsNextStart,
    HubDisconnects,
    HubRevokes,
    SupervisorStop,
    JoinEnds,

    // This machine as a hub.
    Borrow {
        client: Client,
        attached: bool,
    },
    /// A report arrives. Unless it is `genuine`, it comes from a machine that does not have the session.
    LenderReports {
        session: usize,
        report: Report,
        genuine: bool,
    },
    StartUnanswered(usize),
    ForwardObservation(usize),
    /// An act on the forwarded observation, while the lender can be reached or not.
    ForwardAct {
        session: usize,
        reachable: bool,
    },
    NoProof(usize),
    ChangeLevel(Grant),
    LenderDisconnects,
    /// The joined machine is revoked, and another joins under its name.
    RevokeLender,

    // The service itself.
    ProcessStarts(usize),
    ReplaceGuardian(usize),
    FinishCleanup {
        session: usize,
        gone: bool,
    },
    AdvanceTime(Duration),
    Shutdown,
    Crash,
}

/// A button on the panel. A monitor is named by its index in the layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    Answer(ConsentAnswer),
    Monitor(usize),
    Pause,
    Stop,
}

/// What a lender says of a session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Report {
    Active,
    Paused,
    StoppedByOwner,
    ClosedWithProof,
    ClosedWithoutProof,
    Unknown,
}

/// What came of an event.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    Done,
    Waits,
    Refused(Reason),
    Duplicate(Receipt),
}

/// A fault planted in the host's part, to show that the checks notice one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    ForgetsTombstonesInACrash,
    TellsTheRulesNothingWasSent,
    TrustsEveryClick,
    HidesMonitorChanges,
    SkipsThePolicyCheck,
    TrustsAnyMachine,
    TreatsEveryTokenAsTheOwner,
}

/// Returns the person's own click on an answer.
pub const fn answer(session: usize, answer: ConsentAnswer) -> Event {
    Event::Click { session, button: Button::Answer(answer), source: ClickSource::Person }
}

impl Event {
    /// Returns the number of the one session that the event names, for changing it.
    pub fn session_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Pause(_, session) | Self::Resume(_, session) | Self::Stop(_, session) => session.as_mut(),
            Self::Deliver(session)
            | Self::Dequeue(session)
            | Self::LoseAnswer(session)
            | Self::Cancel(session)
            | Self::TransferChunk(session)
            | Self::AgentStop(session)
            | Self::SystemDialogAllowed(session)
            | Self::OutdateObservations(session)
            | Self::PersonRequired(session)
            | Self::BlockedUrl(session)
            | Self::EndWatch(session)
            | Self::HubPauses(session)
            | Self::HubResumes(session)
            | Self::HubEnds(session)
            | Self::StartUnanswered(session)
            | Self::ForwardObservation(session)
            | Self::NoProof(session)
            | Self::ProcessStarts(session)
            | Self::ReplaceGuardian(session)
            | Self::BeginRead(_, session)
            | Self::Upload(_, session)
            | Self::Watch(_, session)
            | Self::TakeOver(_, session)
            | Self::Enqueue(session, _)
            | Self::BeginAct { session, .. }
            | Self::Send { session, .. }
            | Self::EndAct { session, .. }
            | Self::Click { session, .. }
            | Self::TakeoverInput { session, .. }
            | Self::Recover { session, .. }
            | Self::Release { session, .. }
            | Self::Attest { session, .. }
            | Self::LenderReports { session, .. }
            | Self::ForwardAct { session, .. }
            | Self::FinishCleanup { session, .. } => Some(session),
            _ => None,
        }
    }

    /// Returns the number of the one session that the event names.
    pub fn session(mut self) -> Option<usize> {
        self.session_mut().copied()
    }

    /// Returns the bearer of an event that only an admin may cause.
    pub fn overseer(self) -> Option<Bearer> {
        match self {
            Self::Pause(by, _)
            | Self::Resume(by, _)
            | Self::Stop(by, _)
            | Self::TakeOver(by, _)
            | Self::TakeoverInput { by, .. }
            | Self::Recover { by, .. }
            | Self::Release { by, .. }
            | Self::Attest { by, .. } => Some(by),
            _ => None,
        }
    }

    /// Whether the host tells its rules of this event only for a session that runs on this machine.
    pub fn needs_local_session(self) -> bool {
        matches!(
            self,
            Self::BeginRead(..)
                | Self::BeginAct { .. }
                | Self::Upload(..)
                | Self::Click { .. }
                | Self::BlockedUrl(_)
                | Self::ProcessStarts(_)
                | Self::ReplaceGuardian(_)
                | Self::FinishCleanup { .. }
        )
    }

    /// Whether the host tells its rules of this event only for a session on a joined machine.
    pub fn needs_borrowed_session(self) -> bool {
        matches!(
            self,
            Self::LenderReports { .. }
                | Self::StartUnanswered(_)
                | Self::ForwardObservation(_)
                | Self::ForwardAct { .. }
                | Self::NoProof(_)
        )
    }
}
