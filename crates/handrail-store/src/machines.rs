use handrail_contract::Grant;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Result, Store, from_json, to_json};

/// A machine, as its hub knows it. This is a stored format: new fields need defaults.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineRecord {
    pub name: String,
    /// A later machine of the same name has another.
    pub registration: String,
    /// In seconds since 1970, until the invite is used.
    pub invite_expires: Option<u64>,
    pub level: Grant,
    /// As the lender last stated it.
    pub ceiling: Option<Grant>,
}

impl Store {
    pub fn save_member(&self, digest: [u8; 32], member: &MachineRecord) -> Result<()> {
        let save = "INSERT OR REPLACE INTO machines VALUES (?1, ?2, ?3)";
        self.database.execute(save, params![member.name, digest, to_json(member)])?;
        Ok(())
    }

    pub fn remove_member(&self, name: &str) -> Result<()> {
        self.database.execute("DELETE FROM machines WHERE name = ?1", [name])?;
        Ok(())
    }

    /// Each with the digest of its secret.
    pub fn members(&self) -> Result<Vec<([u8; 32], MachineRecord)>> {
        let mut query = self.database.prepare("SELECT digest, machine FROM machines")?;
        Ok(query
            .query_map([], |row| Ok((row.get(0)?, from_json(row, 1)?)))?
            .collect::<rusqlite::Result<_>>()?)
    }
}
