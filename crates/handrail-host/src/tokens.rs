//! Tokens: making, checking and revoking them, and what each may see.

use std::collections::HashMap;

use handrail_contract::{OwnerStatus, Reason};
use handrail_core::{NewToken, SessionId, SessionRecord, Token};
use handrail_ipc::secrets::{digest_of_secret, new_secret};
use handrail_os::random_id;

use crate::{Host, Result};

/// By the digest of the secret. In memory, so that no request waits for the store to be let in.
pub(crate) type Bearers = HashMap<[u8; 32], Token>;

impl Host {
    /// Gives the secret, which is kept nowhere.
    pub fn create_token(&self, request: NewToken) -> Result<String> {
        let token = request.into_token(&random_id("t", 8))?;
        let secret = new_secret("hr");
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
        token.check_may_watch(&record)?;
        Ok(record)
    }
}
