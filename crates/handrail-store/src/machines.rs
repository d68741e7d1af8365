//! A hub's table of the machines that are invited or have joined.

use handrail_contract::Grant;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::json::{from_json, to_json};
use crate::{Result, Store};

/// A hub's record of one machine. This is a stored format, so new fields need defaults.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineRecord {
    pub name: String,
    /// The id of this registration. A later machine of the same name has another.
    pub registration: String,
    /// When its invite expires, in seconds since 1970. `None` once the invite has been used.
    pub invite_expires: Option<u64>,
    /// The digest of the invite that it joined with, in hex, by which a second use is recognised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub used_invite: Option<String>,
    /// What the hub allows on it.
    pub level: Grant,
    /// What its owner allows, as the lender last stated it.
    pub ceiling: Option<Grant>,
    /// For a pool's worker: after how many seconds without a connection it is forgotten, as it was told when it enrolled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grace_seconds: Option<u64>,
}

impl Store {
    /// Adds or replaces a machine, with the digest of its secret.
    pub fn save_machine(&self, digest: [u8; 32], member: &MachineRecord) -> Result<()> {
        let save = "INSERT OR REPLACE INTO machines VALUES (?1, ?2, ?3)";
        self.database.execute(save, params![member.name, digest, to_json(member)])?;
        Ok(())
    }

    /// Deletes the machine with this name.
    pub fn remove_machine(&self, name: &str) -> Result<()> {
        self.database.execute("DELETE FROM machines WHERE name = ?1", [name])?;
        Ok(())
    }

    /// Returns every machine, each with the digest of its secret.
    pub fn machines(&self) -> Result<Vec<([u8; 32], MachineRecord)>> {
        let mut query = self.database.prepare("SELECT digest, machine FROM machines")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
