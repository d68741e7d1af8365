//! What the owner lets a desktop reach of the host's.

use std::path::PathBuf;

use handrail_contract::{LimitKind, Refusal};
use serde::{Deserialize, Serialize};

/// The desktop has no privilege to listen on a lower one.
pub const LEAST_PORT: u16 = 1024;
/// Their listeners are handed out of the desktop in one message.
pub const MOST_PORTS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SandboxAccess {
    pub folders: Vec<PathBuf>,
    /// Other machines, and no address of this one.
    pub network: bool,
    /// TCP ports of the host's loopback.
    pub ports: Vec<u16>,
}

impl SandboxAccess {
    /// What either allows.
    pub fn with(mut self, other: &Self) -> Result<Self, Refusal> {
        self.folders.extend(other.folders.iter().cloned());
        self.network |= other.network;
        self.ports.extend(&other.ports);
        self.ports.sort_unstable();
        self.ports.dedup();
        if self.ports.len() > MOST_PORTS {
            return Err(LimitKind::Value.exceeded(format!("at most {MOST_PORTS} ports can be allowed")));
        }
        Ok(self)
    }
}
