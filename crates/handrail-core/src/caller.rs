//! Who is calling, and the tombstones that bar a stopped caller.

use serde::{Deserialize, Serialize};

use crate::ConnectionId;

/// The authenticated identity of a caller: the local owner, or one token.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Principal(pub String);

impl Principal {
    /// Returns the local owner's principal.
    pub fn local() -> Self {
        Self("local".into())
    }

    /// Returns a token's principal. `unique` tells it from earlier tokens of the same name.
    pub fn of_token(name: &str, unique: &str) -> Self {
        Self(format!("{name}:{unique}"))
    }

    /// Returns the name to show: `local`, or the token's name.
    pub fn name(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }
}

/// The channel that a call came through.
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

/// Who makes a call, and in which conversation and turn. The agent's harness sets these, never the tool's arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub principal: Principal,
    pub origin: Origin,
    pub conversation: Option<String>,
    pub turn: Option<String>,
}

/// A stored record that a turn or a client was stopped, which keeps it from starting another session.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tombstone {
    /// Bars one turn for good.
    Turn { principal: Principal, conversation: Option<String>, turn: String },
    /// Bars a client that named no turn, until the owner resumes.
    Origin { principal: Principal, origin: Origin },
}

impl Caller {
    /// Whether the call came from a hub that this machine has joined.
    pub(crate) fn is_via_hub(&self) -> bool {
        matches!(self.origin, Origin::Hub(_))
    }

    /// Whether both calls belong to one conversation.
    ///
    /// Calls that name no conversation do if they came through the same connection, the same token or the command line.
    pub(crate) fn is_same_conversation(&self, other: &Self) -> bool {
        self.principal == other.principal
            && self.conversation == other.conversation
            && (self.conversation.is_some() || self.origin == other.origin)
    }

    /// Returns the tombstone that bars everything from this caller's client.
    pub(crate) fn origin_tombstone(&self) -> Tombstone {
        Tombstone::Origin { principal: self.principal.clone(), origin: self.origin.clone() }
    }

    /// Returns the tombstone that a Stop leaves for this caller: its turn's, or its client's if it named no turn.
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
