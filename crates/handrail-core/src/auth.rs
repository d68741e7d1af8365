//! Authorization: what the bearer of a token may do.

use std::num::NonZeroUsize;

use handrail_contract::{Reason, Refusal};
use serde::{Deserialize, Serialize};

use crate::caller::Principal;
use crate::lending::pool_of;
use crate::record::{LOCAL_MACHINE, SessionRecord};
use crate::session::no_such_session;

/// Whether a token is for an agent, or for an operator who oversees agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenRole {
    Agent,
    Admin,
}

/// The kind of token that an operation needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequiredRole {
    /// Any token, but not the console's sign-in.
    Agent,
    /// Any token, or the console. [`Token::check_may_watch`] then decides whose files it sees.
    Reader,
    /// An admin's token, or the console.
    Admin,
}

/// What the bearer of a secret may do. This is a stored format: new fields need defaults.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    /// A later token of the same name is another principal.
    pub principal: Principal,
    pub role: TokenRole,
    /// The names of the machines and pools that it may use.
    pub machines: Vec<String>,
    /// Whether it may see the pictures and files of other principals' sessions.
    pub watch: bool,
    /// The most sessions that it may have at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_sessions: Option<NonZeroUsize>,
}

/// The owner's request for a new token.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewToken {
    pub name: String,
    pub role: TokenRole,
    /// An empty list means the local machine.
    pub machines: Vec<String>,
    pub watch: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_sessions: Option<NonZeroUsize>,
}

impl NewToken {
    /// Checks the request and builds the token. `unique` tells it from earlier tokens of the same name.
    pub fn into_token(self, unique: &str) -> Result<Token, Refusal> {
        let Self { name, role, mut machines, watch, max_sessions } = self;
        check_name(&name, "a token's")?;
        for machine in &machines {
            check_name(machine, "a machine's")?;
        }
        if name == Principal::local().name() {
            return Err(Reason::InvalidRequest.because("the name local stands for you; choose another"));
        }
        if watch && role != TokenRole::Admin {
            return Err(Reason::InvalidRequest.because("only an admin can watch"));
        }
        if machines.is_empty() {
            machines.push(LOCAL_MACHINE.into());
        }
        let principal = Principal::of_token(&name, unique);
        Ok(Token { name, principal, role, machines, watch, max_sessions })
    }
}

impl Token {
    /// Returns the authority of the local owner, at the command line or signed in to the console.
    pub fn owner() -> Self {
        let principal = Principal::local();
        Self {
            name: principal.name().into(),
            principal,
            role: TokenRole::Admin,
            machines: Vec::new(),
            watch: true,
            max_sessions: None,
        }
    }

    /// Returns the authority that any principal has over its own sessions, and over no others.
    pub fn for_own_sessions(principal: Principal) -> Self {
        let name = principal.name().into();
        Self {
            name,
            principal,
            role: TokenRole::Agent,
            machines: vec![LOCAL_MACHINE.into()],
            watch: false,
            max_sessions: None,
        }
    }

    /// Whether this is the local owner.
    pub fn is_owner(&self) -> bool {
        self.principal == Principal::local()
    }

    /// Whether the token may use the machine of this name. A token that lists a pool may use all of its workers.
    pub fn reaches(&self, machine: &str) -> bool {
        let machine = pool_of(machine).unwrap_or(machine);
        self.is_owner() || self.machines.iter().any(|listed| listed == machine)
    }

    /// Refuses a machine that the token may not use.
    pub fn check_reaches(&self, machine: &str) -> Result<(), Refusal> {
        if !self.reaches(machine) {
            return Err(Reason::AccessDenied.because(format!(
                "this token is not for the machine {machine}. The machines that it may name are: {}",
                self.machines.join(", ")
            )));
        }
        Ok(())
    }

    /// Refuses a token that is not of the kind that an operation needs.
    pub fn check_role(&self, required: RequiredRole) -> Result<(), Refusal> {
        match required {
            RequiredRole::Admin if self.role != TokenRole::Admin => {
                Err(Reason::AccessDenied.because("this route needs an admin's token"))
            }
            RequiredRole::Agent if self.is_owner() => Err(Reason::AccessDenied
                .because("the console is no agent; make a token with `handrail token create`")),
            _ => Ok(()),
        }
    }

    /// Whether this token's principal started the session.
    pub fn has_started(&self, record: &SessionRecord) -> bool {
        self.principal == record.started_by.principal
    }

    /// Refuses a token that may not see the session's pictures and files.
    ///
    /// An agent is told that another principal's session does not exist.
    pub fn check_may_watch(&self, record: &SessionRecord) -> Result<(), Refusal> {
        if self.has_started(record) || (self.watch && self.reaches(record.machine())) {
            return Ok(());
        }
        match self.role {
            TokenRole::Admin => {
                Err(Reason::AccessDenied.because("others' pictures and files need a token made with --watch"))
            }
            TokenRole::Agent => Err(no_such_session()),
        }
    }
}

/// Returns as much of a text as the name of a token or a machine can hold, which may be nothing.
pub fn to_valid_name(text: &str) -> String {
    let is_allowed = |character: &char| character.is_ascii_alphanumeric() || "._-".contains(*character);
    text.chars().filter(is_allowed).take(64).collect()
}

/// Checks the name of a token or a machine. `whose` begins the refusal's detail, as in "a token's".
pub fn check_name(name: &str, whose: &str) -> Result<(), Refusal> {
    if !name.is_empty() && to_valid_name(name) == name {
        return Ok(());
    }
    Err(Reason::InvalidRequest.because(format!("{whose} name is 1 to 64 of a-z, A-Z, 0-9, '.', '_' and '-'")))
}
