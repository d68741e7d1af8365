//! What a client and the service say on the private socket, one JSON object a line.

use crate::LoginEnvironment;
use handrail_contract::{ActRequest, LimitKind, Reason, Receipt, Refusal, Reply, ToolRequest as _, limits};
use handrail_core::{NewToken, RecoveryAction, TokenRole};
use handrail_core::{Origin, SessionId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Rises with any change to the messages after the greetings.
pub const PROTOCOL: u32 = 1;

/// The service's first line. Its shape never changes, so that any two versions can tell that they differ.
#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    pub version: String,
    pub pid: u32,
    /// Its binary has been upgraded since it started.
    #[serde(default)]
    pub replaced: bool,
}

/// The client's first line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Opening {
    Stable { lasting: StableCommand },
    Client(Introduction),
}

/// What any version can ask of any other, so these never change. The answer is one line: what `--json` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StableCommand {
    Status,
    Pause(Option<SessionId>),
    Stop(Option<SessionId>),
    /// To a service that is about to start.
    GiveWay,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Introduction {
    pub origin: Origin,
    pub reach: handrail_desktop::SandboxAccess,
    pub login: LoginEnvironment,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToService {
    Call { id: u64, command: Command },
    Cancel { id: u64 },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub id: u64,
    pub reply: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Tool {
        name: String,
        arguments: Value,
        scope: Scope,
    },
    #[serde(rename = "lasting")]
    Stable(StableCommand),
    Resume(Option<SessionId>),
    SetEnabled(bool),
    Remedy {
        session: SessionId,
        generation: u64,
        remedy: RecoveryAction,
    },
    Audit {
        session: Option<SessionId>,
        limit: u32,
    },
    CreateToken(NewToken),
    ListTokens,
    RevokeToken(String),
    ConsoleLink,
    ListMachines,
    Invite {
        name: String,
        url: Option<String>,
        proxy_cert: Option<std::path::PathBuf>,
    },
    SetMachine {
        name: String,
        changes_screen: bool,
        screen: Option<handrail_contract::Access>,
        isolated: Option<bool>,
    },
    RevokeMachine(String),
    /// It lasts until `Part`, or until this connection ends.
    Join {
        invite: Option<String>,
        ceiling: Option<handrail_contract::Grant>,
    },
    JoinStatus,
    StopLent,
    Part(Reason),
    Leave,
}

#[derive(Serialize, Deserialize)]
pub struct CreatedToken {
    pub token: String,
}

#[derive(Serialize, Deserialize)]
pub struct TokenList {
    pub tokens: Vec<ListedToken>,
}

#[derive(Serialize, Deserialize)]
pub struct ListedToken {
    pub name: String,
    pub role: TokenRole,
    pub machines: Vec<String>,
    pub watch: bool,
}

#[derive(Serialize, Deserialize)]
pub struct CreatedInvite {
    pub invite: String,
}

#[derive(Serialize, Deserialize)]
pub struct MachineList {
    pub machines: Vec<handrail_contract::Machine>,
}

#[derive(Serialize, Deserialize)]
pub struct ConsoleLink {
    pub url: String,
}

/// The conversation and the turn, as the caller's harness names them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub conversation: Option<String>,
    pub turn: Option<String>,
}

impl Scope {
    pub fn from_environment() -> Self {
        let named = |variable| std::env::var(variable).ok().filter(|name| !name.is_empty());
        Self { conversation: named("HANDRAIL_CONVERSATION"), turn: named("HANDRAIL_TURN") }
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let longest = [&self.conversation, &self.turn].into_iter().flatten().map(String::len).max();
        handrail_core::plan::at_most(
            LimitKind::Value,
            longest.unwrap_or(0),
            limits::NAME_BYTES,
            "bytes in a conversation's or a turn's name",
        )
    }
}

impl Command {
    pub fn is_act(&self) -> bool {
        matches!(self, Self::Tool { name, .. } if is_act(name))
    }
}

pub fn is_act(tool: &str) -> bool {
    tool == ActRequest::NAME
}

/// The reply to a call that never ran. Every reply to an act has a receipt.
pub fn refusal_reply(is_act: bool, refusal: Refusal) -> Reply {
    let receipt = is_act.then(|| Receipt::refused(refusal.reason));
    let mut reply = Reply::from(refusal);
    reply.receipt = receipt;
    reply
}

pub fn request_too_large() -> Refusal {
    LimitKind::Size.exceeded(format!("at most {} bytes (1 MiB) in a request", limits::REQUEST_BYTES))
}

pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("replies are plain data")
}

pub fn to_line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages are plain data");
    line.push(b'\n');
    line
}

pub fn invalid(detail: impl Into<String>) -> Refusal {
    Reason::InvalidRequest.because(detail)
}
