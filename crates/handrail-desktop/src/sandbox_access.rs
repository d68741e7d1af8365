//! The owner's list of what an isolated desktop may reach on the host.

use std::path::PathBuf;

use handrail_contract::{LimitKind, Refusal};
use serde::{Deserialize, Serialize};

/// The lowest port that can be forwarded. An isolated desktop has no privilege to listen on a lower one.
pub const MIN_PORT: u16 = 1024;
/// The most ports that can be forwarded, because their listeners leave the desktop in one message.
pub const MAX_PORTS: usize = 64;

/// The folders, network and ports of the host that an isolated desktop may reach.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SandboxAccess {
    /// The folders that are shared with it.
    pub folders: Vec<PathBuf>,
    /// Whether it may reach other machines. That includes no address of this one.
    pub network: bool,
    /// The TCP ports of the host's loopback that are forwarded to it.
    pub ports: Vec<u16>,
}

impl SandboxAccess {
    /// Returns the union of two sets of access, or fails if that has too many ports.
    pub fn union(mut self, other: &Self) -> Result<Self, Refusal> {
        self.folders.extend(other.folders.iter().cloned());
        self.network |= other.network;
        self.ports.extend(&other.ports);
        self.ports.sort_unstable();
        self.ports.dedup();
        if self.ports.len() > MAX_PORTS {
            return Err(LimitKind::Value.exceeded(format!("at most {MAX_PORTS} ports can be allowed")));
        }
        Ok(self)
    }
}
