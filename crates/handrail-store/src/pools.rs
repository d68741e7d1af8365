//! A hub's table of pools.

use rusqlite::params;

use crate::{Result, Store};

impl Store {
    /// Adds a pool with the digest of its secret, or gives it a new secret.
    pub fn save_pool(&self, name: &str, digest: [u8; 32]) -> Result<()> {
        self.database.execute("INSERT OR REPLACE INTO pools VALUES (?1, ?2)", params![name, digest])?;
        Ok(())
    }

    /// Deletes a pool and its workers, and remembers that its secret is revoked.
    pub fn remove_pool(&mut self, name: &str) -> Result<()> {
        let transaction = self.database.transaction()?;
        transaction.execute(
            "INSERT OR IGNORE INTO revoked_secrets SELECT digest FROM pools WHERE name = ?1",
            [name],
        )?;
        transaction.execute("DELETE FROM pools WHERE name = ?1", [name])?;
        transaction.execute("DELETE FROM machines WHERE instr(name, ?1 || '/') = 1", [name])?;
        Ok(transaction.commit()?)
    }

    /// Returns every pool's name, with the digest of its secret.
    pub fn pools(&self) -> Result<Vec<(String, [u8; 32])>> {
        let mut query = self.database.prepare("SELECT name, digest FROM pools")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
