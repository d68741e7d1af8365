//! The clients, tokens, screens and ids that events refer to.

use handrail_contract::{Reason, Refusal};
use handrail_core::{
    Caller, ConnectionId, LOCAL_MACHINE, Monitor, ObservationId, Origin, Principal, Rect, SessionId,
    SessionRecord, Token, TokenRole,
};

/// How many isolated desktops may run at once.
pub const MOST_DESKTOPS: usize = 3;
/// The name of the one machine that has joined this one.
pub const JOINED_MACHINE: &str = "pc";
/// The principal of every admin's token.
const ADMIN_PRINCIPAL: u8 = 1;

/// An agent's client, from which a [`Caller`] is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Client {
    pub principal: u8,
    /// 0 is the command line.
    pub connection: u8,
    pub turn: Option<u8>,
    /// It calls through a hub that this machine has joined.
    pub via_hub: bool,
}

impl Client {
    /// Returns the caller that the rules see.
    pub fn caller(self) -> Caller {
        let origin = origin(self.connection);
        Caller {
            principal: principal(self.principal),
            origin: if self.via_hub { Origin::Hub(origin.into()) } else { origin },
            conversation: self.turn.map(|_| "chat".into()),
            turn: self.turn.map(|turn| turn.to_string()),
        }
    }
}

/// Whoever presents a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearer {
    Owner,
    /// An admin of this machine alone.
    LocalAdmin {
        watch: bool,
    },
    /// An admin of the joined machine alone, who may watch.
    RemoteAdmin,
    /// The agent with this principal, on this machine alone.
    Agent(u8),
}

impl Bearer {
    /// Returns the token that the rules see.
    pub fn token(self) -> Token {
        let (number, role, machine, watch) = match self {
            Self::Owner => return Token::owner(),
            Self::LocalAdmin { watch } => (ADMIN_PRINCIPAL, TokenRole::Admin, LOCAL_MACHINE, watch),
            Self::RemoteAdmin => (ADMIN_PRINCIPAL + 1, TokenRole::Admin, JOINED_MACHINE, true),
            Self::Agent(number) => (number, TokenRole::Agent, LOCAL_MACHINE, false),
        };
        Token {
            name: "token".into(),
            principal: principal(number),
            role,
            machines: vec![machine.into()],
            watch,
            max_sessions: None,
        }
    }

    /// Whether the bearer should be able to pause, resume, stop or recover the session. It does not ask the rules.
    pub fn should_oversee(self, record: &SessionRecord) -> bool {
        match self {
            Self::Owner => true,
            Self::LocalAdmin { .. } => record.lender.is_none(),
            Self::RemoteAdmin => record.lender.is_some(),
            Self::Agent(_) => false,
        }
    }

    /// Whether the bearer should be able to watch the session live. It does not ask the rules.
    pub fn should_watch(self, record: &SessionRecord) -> bool {
        let sees_all = matches!(self, Self::Owner | Self::LocalAdmin { watch: true });
        let is_own = self.token().principal == record.started_by.principal;
        (sees_all || is_own) && record.is_open() && !record.is_attached() && record.lender.is_none()
    }
}

/// The kind of display that a session attaches to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    Unattended,
    Attended,
    /// Attended, and shared through the system's own dialog.
    WithSystemDialog,
}

/// An arrangement of the monitors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    SideBySide,
    Swapped,
    LeftOnly,
    LeftOnlyWider,
}

impl Layout {
    /// Returns the monitors, with the areas that they show.
    pub fn monitors(self) -> Vec<Monitor> {
        let monitor = |name: &str, x, width| Monitor { name: name.into(), area: Rect::new(x, 0, width, 100) };
        match self {
            Self::SideBySide => vec![monitor("left", 0, 100), monitor("right", 100, 100)],
            Self::Swapped => vec![monitor("left", 100, 100), monitor("right", 0, 100)],
            Self::LeftOnly => vec![monitor("left", 0, 100)],
            Self::LeftOnlyWider => vec![monitor("left", 0, 150)],
        }
    }
}

/// Returns the id of the session with this number.
pub fn session_id(number: usize) -> SessionId {
    SessionId(format!("s{number}"))
}

/// Returns the id of the observation with this number.
pub fn observation_id(number: usize) -> ObservationId {
    ObservationId(format!("o{number}"))
}

/// Returns the principal with this number.
pub fn principal(number: u8) -> Principal {
    Principal(number.to_string())
}

/// Returns the origin of a local connection. 0 is the command line.
pub fn origin(connection: u8) -> Origin {
    if connection == 0 {
        Origin::CommandLine
    } else {
        Origin::Connection(ConnectionId(connection.to_string()))
    }
}

/// Returns a refusal's reason, which is all that the world keeps of it.
pub fn reason(refusal: Refusal) -> Reason {
    refusal.reason
}
