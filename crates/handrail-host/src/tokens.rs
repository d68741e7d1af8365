//! Making, checking and revoking tokens.

use std::collections::HashMap;
use std::sync::Arc;

use handrail_contract::{OwnerStatus, Reason, limits};
use handrail_core::{NewToken, Token};
use handrail_desktop::{Deadline, Result};
use handrail_ipc::secrets::{digest_of_secret, new_secret};
use handrail_os::random_id;
use parking_lot::Mutex;

use crate::coordinator::Coordinator;
use crate::sessions::Sessions;

/// The tokens that HTTP clients authenticate with.
pub struct Tokens {
    coordinator: Arc<Coordinator>,
    /// By the digest of the secret. They are in memory too, so that authenticating never waits for the store.
    by_digest: Mutex<HashMap<[u8; 32], Token>>,
}

impl Tokens {
    /// Takes the stored tokens, each with the digest of its secret.
    pub(crate) fn new(coordinator: Arc<Coordinator>, stored: Vec<([u8; 32], Token)>) -> Self {
        let tokens = Self { coordinator, by_digest: Mutex::default() };
        for (digest, token) in stored {
            tokens.activate(digest, token);
        }
        tokens
    }

    /// Makes a token and returns its secret, which is kept nowhere.
    pub fn create(&self, request: NewToken) -> Result<String> {
        let token = request.into_token(&random_id("t", 8))?;
        let secret = new_secret("hr");
        let digest = digest_of_secret(&secret);
        let to_store = token.clone();
        if !self.coordinator.store.run(move |store| store.add_token(digest, &to_store))? {
            return Err(Reason::InvalidRequest.because(format!("a token is named {} already", token.name)));
        }
        tracing::info!(token = token.name, "a token was created");
        self.activate(digest, token);
        Ok(secret)
    }

    /// Makes a token whose secret the owner has chosen, or brings the token of that name in line with the request.
    ///
    /// The service is given such a secret at every start. One that has been revoked stays so.
    pub fn declare(&self, request: NewToken, secret: &str) -> Result<()> {
        let mut token = request.into_token(&random_id("t", 8))?;
        let digest = digest_of_secret(secret);
        if self.coordinator.store.run(move |store| store.is_revoked_secret(digest))? {
            tracing::warn!(
                token = token.name,
                "the token's secret has been revoked, and stays so. Give it a new one"
            );
            return Ok(());
        }
        if let Some(other) = self.authenticate(secret).filter(|other| other.name != token.name) {
            return Err(Reason::InvalidRequest
                .because(format!("the tokens {} and {} have the same secret", other.name, token.name)));
        }
        // A new secret for the same token keeps its sessions.
        if let Some(earlier) = self.list()?.into_iter().find(|earlier| earlier.name == token.name) {
            token.principal = earlier.principal;
        }
        let to_store = token.clone();
        self.coordinator.store.run(move |store| store.replace_token(digest, &to_store))?;
        self.by_digest.lock().retain(|_, other| other.name != token.name);
        self.activate(digest, token);
        Ok(())
    }

    /// Lets a stored token authenticate, once the rules know its cap.
    fn activate(&self, digest: [u8; 32], token: Token) {
        if let Some(most) = token.max_sessions {
            self.coordinator.decide(|rules, _| rules.handle_session_cap(token.principal.clone(), most.get()));
        }
        self.by_digest.lock().insert(digest, token);
    }

    /// Lists the tokens by name.
    pub fn list(&self) -> Result<Vec<Token>> {
        let stored = self.coordinator.store.run(|store| store.tokens())?;
        Ok(stored.into_iter().map(|(_, token)| token).collect())
    }

    /// Revokes a token. Its sessions, and its takeover of others', are fenced even if the store then fails to forget it.
    pub fn revoke(&self, name: &str) -> Result<OwnerStatus> {
        // Memory is asked first, so that the fence does not wait for the disk.
        let mut token = self.by_digest.lock().values().find(|token| token.name == name).cloned();
        if token.is_none() {
            token = self.list()?.into_iter().find(|token| token.name == name);
        }
        let token =
            token.ok_or(Reason::NotFound.because("no such token. `handrail token list` names them"))?;
        self.by_digest.lock().retain(|_, other| other.name != name);
        let ended = self.coordinator.decide(|rules, _| rules.handle_revocation(&token.principal));
        self.coordinator
            .wait_until(&Deadline::after(limits::CLEANUP), |rules| !rules.is_sending_for(&token.principal));
        tracing::info!(token = name, "a token was revoked");

        let removed = self.coordinator.store.run(move |store| store.remove_token(&token.name));
        let sessions = Sessions::new(self.coordinator.clone());
        sessions.wait_until_ended(&ended);
        removed?;
        Ok(sessions.status_of(&ended))
    }

    /// Returns the token that has this secret.
    pub fn authenticate(&self, secret: &str) -> Option<Token> {
        self.by_digest.lock().get(&digest_of_secret(secret)).cloned()
    }
}
