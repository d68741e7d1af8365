//! What a lender keeps of its hub, in a file that only its owner can read.

use std::io::{ErrorKind, Write as _};

use crate::protocol::HubAddress;
use handrail_contract::{Grant, Refusal};
use handrail_ipc::secrets::new_secret;
use handrail_ipc::{Home, unusable};
use serde::{Deserialize, Serialize};

const FILE: &str = "join.json";

/// This is a stored format: new fields need defaults.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Registration {
    pub hub: HubAddress,
    pub machine: String,
    pub credential: String,
    /// Starts the principals of this hub's sessions, so that a later hub reaches none of them.
    pub prefix: String,
    pub ceiling: Grant,
    /// The hub has refused the credential.
    pub revoked: bool,
}

impl Registration {
    pub fn new(hub: HubAddress) -> Self {
        let prefix = format!("hub:{:.18}:", new_secret("j"));
        Self {
            hub,
            machine: String::new(),
            credential: new_secret("hrm"),
            prefix,
            ceiling: Grant::default(),
            revoked: false,
        }
    }

    pub fn load(home: &Home) -> Result<Option<Self>, Refusal> {
        let path = home.state.join(FILE);
        match std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| unusable(&path, &error)),
        }
    }

    pub fn save(&self, home: &Home) -> Result<(), Refusal> {
        let path = home.state.join(FILE);
        let save = || {
            let mut file = tempfile::NamedTempFile::new_in(&home.state)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path).map(drop)?)
        };
        save().map_err(|error| unusable(&path, &error))
    }

    pub fn forget(home: &Home) -> Result<(), Refusal> {
        let path = home.state.join(FILE);
        std::fs::remove_file(&path).map_err(|error| unusable(&path, &error))
    }
}
