//! Stores a lender's registration with its hub, in a file that only its owner can read.

use std::io::{ErrorKind, Write as _};

use handrail_contract::{Grant, Refusal};
use handrail_ipc::secrets::{digest_of_secret, new_secret};
use handrail_ipc::{Home, storage_error};
use serde::{Deserialize, Serialize};

use crate::protocol::{HubAddress, Invite};

/// The name of the file, in the state folder.
const FILE: &str = "join.json";

/// A lender's hub, credential and ceiling. This is a stored format: new fields need defaults.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct HubRegistration {
    pub hub: HubAddress,
    /// Who the hub's operator said that they are, in the invite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrower: Option<String>,
    pub machine: String,
    pub credential: String,
    /// Begins the principals of this hub's sessions, so that a later hub reaches none of them.
    pub prefix: String,
    pub ceiling: Grant,
    /// The hub has refused the credential.
    pub revoked: bool,
    /// On a pool's worker: the digest of the invite's secret, in hex, by which the same invite is recognised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool_invite: Option<String>,
}

impl HubRegistration {
    /// Creates a registration with a new credential, which the hub has not yet accepted.
    pub fn new(invite: &Invite) -> Self {
        let prefix = format!("hub:{:.18}:", new_secret("j"));
        Self {
            hub: invite.hub.clone(),
            borrower: invite.borrower.clone(),
            machine: String::new(),
            credential: new_secret("hrm"),
            prefix,
            ceiling: Grant::default(),
            revoked: false,
            pool_invite: invite.pool.then(|| digest_of_invite(invite)),
        }
    }

    /// Whether this machine is a pool's worker.
    pub fn is_pool_worker(&self) -> bool {
        self.pool_invite.is_some()
    }

    /// Whether this is a worker's registration that came from this invite, and that the hub has not refused.
    pub fn is_enrolled_with(&self, invite: &Invite) -> bool {
        !self.revoked && self.hub == invite.hub && self.pool_invite == Some(digest_of_invite(invite))
    }

    /// Reads the registration. Returns `None` if this machine has joined no hub.
    pub fn load(home: &Home) -> Result<Option<Self>, Refusal> {
        let path = home.state.join(FILE);
        match std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| storage_error(&path, &error)),
        }
    }

    /// Writes the registration atomically and durably.
    pub fn save(&self, home: &Home) -> Result<(), Refusal> {
        let path = home.state.join(FILE);
        let save = || {
            let mut file = tempfile::NamedTempFile::new_in(&home.state)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path).map(drop)?)
        };
        save().map_err(|error| storage_error(&path, &error))
    }

    /// Records in the stored registration, if there is one, that the hub has refused the credential.
    pub fn mark_revoked(home: &Home) -> Result<(), Refusal> {
        match Self::load(home)? {
            Some(stored) => Self { revoked: true, ..stored }.save(home),
            None => Ok(()),
        }
    }

    /// Deletes the stored registration.
    pub fn delete(home: &Home) -> Result<(), Refusal> {
        let path = home.state.join(FILE);
        std::fs::remove_file(&path).map_err(|error| storage_error(&path, &error))
    }
}

/// Returns the digest of an invite's secret, in hex.
fn digest_of_invite(invite: &Invite) -> String {
    hex::encode(digest_of_secret(&invite.secret))
}
