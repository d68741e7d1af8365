//! Tokens: making, checking and revoking them, and what each may see.

use std::collections::HashMap;

use handrail_contract::{OwnerStatus, Reason};
use handrail_core::{Principal, SessionId, SessionRecord};
use handrail_store::{Token, TokenRole};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::{Host, LOCAL_MACHINE, Result};
use handrail_os::random_id;

/// By the digest of the secret. In memory, so that no request waits for the store to be let in.
pub(crate) type Bearers = HashMap<[u8; 32], Token>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewToken {
    pub name: String,
    pub role: TokenRole,
    /// None means the local one.
    pub machines: Vec<String>,
    pub watch: bool,
}

pub fn new_secret(prefix: &str) -> String {
    random_id(prefix, 32)
}

/// Secrets are random and long, so a plain digest keeps them.
pub fn digest_of_secret(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

impl Host {
    /// Gives the secret, which is kept nowhere.
    pub fn create_token(&self, NewToken { name, role, mut machines, watch }: NewToken) -> Result<String> {
        check_name(&name, "a token's")?;
        machines.iter().try_for_each(|machine| check_name(machine, "a machine's"))?;
        if name == Principal::local().name() {
            return Err(Reason::InvalidRequest.because("the name local stands for you; choose another"));
        }
        if watch && role != TokenRole::Admin {
            return Err(Reason::InvalidRequest.because("only an admin can watch"));
        }
        if machines.is_empty() {
            machines.push(LOCAL_MACHINE.into());
        }
        let principal = Principal::of_token(&name, &random_id("t", 8));
        let (secret, token) = (new_secret("hr"), Token { name, principal, role, machines, watch });
        if !self.coordinator.store.lock().add_token(digest_of_secret(&secret), &token)? {
            return Err(Reason::InvalidRequest.because(format!("a token is named {} already", token.name)));
        }
        self.bearers.lock().insert(digest_of_secret(&secret), token);
        Ok(secret)
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        Ok(self.coordinator.store.lock().tokens()?.into_iter().map(|(_, token)| token).collect())
    }

    /// Its sessions, and its hand on others', are fenced whether or not the store can then forget it.
    pub fn revoke_token(&self, name: &str) -> Result<OwnerStatus> {
        let token = self.tokens()?.into_iter().find(|token| token.name == name);
        let token =
            token.ok_or(Reason::NotFound.because("no such token. `handrail token list` names them"))?;
        self.bearers.lock().retain(|_, bearer| bearer.name != name);
        let ended = self.coordinator.update(|state, _| {
            let ended = state.rules.handle_revocation(&token.principal);
            state
                .work
                .iter()
                .filter(|(_, work)| work.principal == token.principal)
                .for_each(|(lease, _)| state.rules.handle_cancel(*lease));
            ended
        });
        self.coordinator.wait_for(
            &handrail_desktop::Deadline::after(handrail_contract::limits::CLEANUP),
            |state| {
                (!state.work.values().any(|work| work.sends_input && work.principal == token.principal))
                    .then_some(())
            },
        );
        let forgotten = self.coordinator.store.lock().remove_token(name);
        self.wait_until_ended(&ended);
        forgotten?;
        Ok(self.status_of(|id| ended.contains(id)))
    }

    pub fn authenticate(&self, secret: &str) -> Option<Token> {
        self.bearers.lock().get(&digest_of_secret(secret)).cloned()
    }

    /// The session, if this token may see its pictures and files. To an agent, another's session does not exist.
    pub fn watchable(&self, token: &Token, id: &SessionId) -> Result<SessionRecord> {
        let record = self.record(id)?;
        match token.role {
            _ if token.has_started(&record) || (token.watch && token.reaches(record.machine())) => Ok(record),
            TokenRole::Admin => {
                Err(Reason::AccessDenied.because("others' pictures and files need a token made with --watch"))
            }
            TokenRole::Agent => Err(handrail_core::no_such_session()),
        }
    }
}

pub fn check_name(name: &str, whose: &str) -> Result<()> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
    if (1..=64).contains(&name.len()) && name.chars().all(is_plain) {
        return Ok(());
    }
    Err(Reason::InvalidRequest.because(format!("{whose} name is 1 to 64 of a-z, A-Z, 0-9, '.', '_' and '-'")))
}
