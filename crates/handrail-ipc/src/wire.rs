//! The messages between a client and the service on the private socket, each one line of JSON.
//!
//! A client may be of another version than the service, so the serialised names must not change.

use handrail_contract::{
    ActRequest, LimitKind, Reason, Receipt, Refusal, Reply, SessionOp, SessionRequest, ToolRequest as _,
    limits,
};
use handrail_core::{NewToken, Origin, RecoveryAction, SessionId, TokenRole};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::login::LoginEnvironment;

/// The protocol's version. It rises with a change that keeps an older client from using this service.
pub const PROTOCOL: u32 = 1;
/// Counts the additions to this version of the protocol, which an older service would ignore or fail to read.
pub const REVISION: u32 = 4;

/// The size limit of a line from the service. A reply can hold a picture of 140 MB.
pub(crate) const MAX_RESPONSE_BYTES: usize = 1 << 30;

/// The service's first line. Its fields never change or go, so that any two versions can tell that they differ.
#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    pub version: String,
    pub pid: u32,
    /// Whether the service's binary has been upgraded since it started.
    #[serde(default)]
    pub replaced: bool,
    /// The service's [`REVISION`]. The first release states none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
}

/// The client's first line: either a single stable command, or a hello that any number of calls follow.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum FirstMessage {
    Stable {
        #[serde(rename = "lasting")]
        command: StableCommand,
    },
    Hello(ClientHello),
}

/// A command that a client of any version can send to a service of any other, so it never changes.
///
/// The response is one line, which is what `--json` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StableCommand {
    Status,
    Pause(Option<SessionId>),
    Stop(Option<SessionId>),
    /// Asks an on-demand service to exit if it is idle, so that another service can start.
    #[serde(rename = "give_way")]
    ShutDownIfIdle,
}

/// Tells the service who a client is, and what its isolated desktops may access.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClientHello {
    pub origin: Origin,
    #[serde(rename = "reach")]
    pub sandbox_access: handrail_desktop::SandboxAccess,
    pub login: LoginEnvironment,
}

/// A client's message after its hello: it starts a call, or cancels one.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClientMessage {
    Call { id: u64, command: Command },
    Cancel { id: u64 },
}

/// The service's response to the call with the same id.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallResponse {
    pub id: u64,
    pub reply: Value,
}

/// What a call asks the service to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Calls one of the agent's three tools.
    Tool {
        name: String,
        arguments: Value,
        scope: Scope,
    },
    #[serde(rename = "lasting")]
    Stable(StableCommand),
    Resume(Option<SessionId>),
    SetEnabled(bool),
    /// Applies a recovery action to a quarantined session.
    #[serde(rename = "remedy")]
    Recovery {
        session: SessionId,
        generation: u64,
        #[serde(rename = "remedy")]
        action: RecoveryAction,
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
        /// The invite is for a pool, and any number of workers can use it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pool: bool,
    },
    /// Changes what the hub's agents may use on a machine. `screen` counts only if `changes_screen` is set.
    SetMachine {
        name: String,
        changes_screen: bool,
        screen: Option<handrail_contract::Access>,
        isolated: Option<bool>,
    },
    RevokeMachine(String),
    /// Starts lending this machine to a hub, until `EndJoin` or the end of this connection.
    Join {
        invite: Option<String>,
        ceiling: Option<handrail_contract::Grant>,
    },
    JoinStatus,
    /// Has a pool's worker take no new session, and leave when its last has ended.
    Drain,
    /// Stops the hub's sessions on this machine, but goes on lending.
    #[serde(rename = "stop_lent")]
    StopLentSessions,
    /// Stops lending, and ends the hub's sessions with this reason. The machine stays registered.
    #[serde(rename = "part")]
    EndJoin(Reason),
    /// Stops lending, and forgets the hub and the credential.
    Leave,
    /// Copies a file or a folder of this machine's, at an absolute path, into a session's desktop.
    Put {
        session: SessionId,
        source: std::path::PathBuf,
        path: Option<String>,
        scope: Scope,
    },
    ListProfiles,
    /// Deletes the profile of this name that belongs to the principal of this name.
    RemoveProfile {
        name: String,
        principal: String,
    },
    /// Asks which of the system's permissions the service lacks. They need not be those of the client.
    Permissions,
    /// Runs the computer-tool calls of one model response. `body` is what the vendor's HTTP route takes.
    VendorCalls {
        vendor: Vendor,
        session: SessionId,
        body: Value,
        scope: Scope,
    },
}

/// A maker of models that has a computer tool of its own.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vendor {
    Anthropic,
    Openai,
}

/// The result of [`Command::Permissions`].
#[derive(Serialize, Deserialize)]
pub struct MissingPermissions {
    /// Their names in the system's settings.
    pub missing: Vec<String>,
}

/// The result of [`Command::ListProfiles`], and of [`Command::RemoveProfile`], which lists those that it removed.
#[derive(Serialize, Deserialize)]
pub struct ProfileList {
    pub profiles: Vec<ListedProfile>,
}

/// One stored profile.
#[derive(Serialize, Deserialize)]
pub struct ListedProfile {
    pub name: String,
    /// Whose it is: `local`, or a token's name.
    pub principal: String,
    pub bytes: u64,
    /// When it was last saved, in RFC 3339.
    pub saved_at: String,
    /// The session that writes it at present.
    pub session: Option<String>,
}

/// The result of [`Command::CreateToken`]: the new token's secret.
#[derive(Serialize, Deserialize)]
pub struct CreatedToken {
    pub token: String,
}

/// The result of [`Command::ListTokens`].
#[derive(Serialize, Deserialize)]
pub struct TokenList {
    pub tokens: Vec<ListedToken>,
}

/// A token's name and rights, without its secret.
#[derive(Serialize, Deserialize)]
pub struct ListedToken {
    pub name: String,
    pub role: TokenRole,
    pub machines: Vec<String>,
    pub watch: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_sessions: Option<std::num::NonZeroUsize>,
}

/// The result of [`Command::Invite`]: the text to give to the lender.
#[derive(Serialize, Deserialize)]
pub struct CreatedInvite {
    pub invite: String,
}

/// The result of [`Command::ListMachines`] and [`Command::SetMachine`].
#[derive(Serialize, Deserialize)]
pub struct MachineList {
    pub machines: Vec<handrail_contract::Machine>,
}

/// The result of [`Command::ConsoleLink`]: a URL that signs in to the console once.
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
    /// Reads the scope from `HANDRAIL_CONVERSATION` and `HANDRAIL_TURN`.
    pub fn from_environment() -> Self {
        let read = |variable| std::env::var(variable).ok().filter(|name| !name.is_empty());
        Self { conversation: read("HANDRAIL_CONVERSATION"), turn: read("HANDRAIL_TURN") }
    }

    /// Refuses a conversation or a turn whose name is too long.
    pub fn check(&self) -> Result<(), Refusal> {
        let longest = [&self.conversation, &self.turn].into_iter().flatten().map(String::len).max();
        handrail_core::plan::check_limit(
            LimitKind::Value,
            longest.unwrap_or(0),
            limits::NAME_BYTES,
            "bytes in a conversation's or a turn's name",
        )
    }
}

impl ClientHello {
    /// Returns the lowest [`REVISION`] of a service that understands all of this hello.
    pub(crate) fn least_revision(&self) -> u32 {
        let access = &self.sandbox_access;
        if access.domains.is_empty() && access.programs.is_empty() { 0 } else { 1 }
    }
}

impl Command {
    /// Returns the lowest [`REVISION`] of a service that understands this command.
    pub(crate) fn least_revision(&self) -> u32 {
        match self {
            Self::Put { .. } | Self::ListProfiles | Self::RemoveProfile { .. } => 1,
            Self::Permissions => 2,
            Self::VendorCalls { .. } => 3,
            Self::Drain
            | Self::Invite { pool: true, .. }
            | Self::CreateToken(NewToken { max_sessions: Some(_), .. }) => 4,
            _ => 0,
        }
    }

    /// Returns whether this command may send input, so that its reply needs a receipt.
    pub fn is_act(&self) -> bool {
        match self {
            Self::Tool { name, .. } => is_act(name),
            other => matches!(other, Self::VendorCalls { .. }),
        }
    }

    /// Returns whether this command is served however busy the service is.
    ///
    /// Those that end input are. So is the heartbeat of `handrail join`, whose failure would end every lent session.
    pub fn is_urgent(&self) -> bool {
        match self {
            Self::Tool { name, arguments, .. } => is_stop(name, arguments),
            Self::Stable(command) => matches!(command, StableCommand::Pause(_) | StableCommand::Stop(_)),
            Self::SetEnabled(enabled) => !enabled,
            Self::RevokeToken(_) | Self::RevokeMachine(_) | Self::StopLentSessions | Self::EndJoin(_) => true,
            Self::JoinStatus | Self::Drain => true,
            _ => false,
        }
    }
}

/// Returns whether a tool's name is `computer_act`.
pub fn is_act(tool: &str) -> bool {
    tool == ActRequest::NAME
}

/// Returns whether a tool call is an agent's own `stop`.
pub fn is_stop(tool: &str, arguments: &Value) -> bool {
    tool == SessionRequest::NAME
        && SessionRequest::from_arguments(arguments.clone())
            .is_ok_and(|request| request.op == SessionOp::Stop)
}

/// Builds the reply to a call that never ran or, with `outcome_unknown`, that was lost on the way.
///
/// Every reply to an act has a receipt.
pub fn refusal_reply(is_act: bool, refusal: Refusal) -> Reply {
    let receipt = match refusal.reason {
        Reason::OutcomeUnknown => Receipt::unknown(),
        reason => Receipt::refused(reason),
    };
    let mut reply = Reply::from(refusal);
    if is_act {
        reply.receipt = Some(receipt);
    }
    reply
}

/// Builds the refusal for a request that is over the size limit.
pub fn request_too_large() -> Refusal {
    LimitKind::Size.exceeded(format!("at most {} bytes (1 MiB) in a request", limits::REQUEST_BYTES))
}

/// Converts a reply or a result into a JSON value.
pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("replies are plain data")
}

/// Builds an `invalid_request` refusal with this detail.
pub fn invalid(detail: impl Into<String>) -> Refusal {
    Reason::InvalidRequest.because(detail)
}

#[cfg(test)]
mod tests {
    use serde::de::DeserializeOwned;
    use serde_json::json;

    use super::*;

    /// Asserts that a message is read, and is written back unchanged.
    fn assert_round_trip<T: Serialize + DeserializeOwned>(message: Value) {
        assert_eq!(to_json(&T::deserialize(&message).unwrap()), message);
    }

    #[test]
    fn the_opening_messages_keep_their_names() {
        assert_round_trip::<Greeting>(
            json!({"protocol": 1, "version": "0.1.0", "pid": 2, "replaced": false}),
        );
        for command in [json!("status"), json!({"pause": null}), json!({"stop": "s"}), json!("give_way")] {
            assert_round_trip::<FirstMessage>(json!({"lasting": command}));
        }
        assert_round_trip::<FirstMessage>(json!({
            "origin": "command_line",
            "reach": {"folders": [], "network": false, "ports": []},
            "login": {"display": null, "authority": null, "session_bus": null},
        }));
    }

    #[test]
    fn calls_keep_their_names() {
        for command in [
            json!({"tool": {"name": "n", "arguments": {}, "scope": {"conversation": null, "turn": "t"}}}),
            json!({"lasting": "status"}),
            json!({"resume": null}),
            json!({"set_enabled": true}),
            json!({"remedy": {"session": "s", "generation": 1, "remedy": "recover"}}),
            json!({"audit": {"session": null, "limit": 1}}),
            json!({"create_token": {"name": "n", "role": "agent", "machines": [], "watch": false}}),
            json!("list_tokens"),
            json!({"revoke_token": "n"}),
            json!("console_link"),
            json!("list_machines"),
            json!({"invite": {"name": "n", "url": null, "proxy_cert": null}}),
            json!({"set_machine": {"name": "n", "changes_screen": true, "screen": null, "isolated": null}}),
            json!({"revoke_machine": "n"}),
            json!({"join": {"invite": null, "ceiling": null}}),
            json!("join_status"),
            json!("drain"),
            json!("stop_lent"),
            json!({"part": "supervisor_lost"}),
            json!("leave"),
            json!({"put": {"session": "s", "source": "/a", "path": null, "scope": {"conversation": null, "turn": null}}}),
            json!("list_profiles"),
            json!("permissions"),
            json!({"vendor_calls": {"vendor": "openai", "session": "s", "body": {}, "scope": {"conversation": null, "turn": null}}}),
            json!({"remove_profile": {"name": "n", "principal": "local"}}),
        ] {
            assert_round_trip::<ClientMessage>(json!({"call": {"id": 1, "command": command}}));
        }
        assert_round_trip::<ClientMessage>(json!({"cancel": {"id": 1}}));
        assert_round_trip::<CallResponse>(json!({"id": 1, "reply": {}}));
    }
}
