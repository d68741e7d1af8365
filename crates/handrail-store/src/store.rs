//! The open database. Each table's queries are in that table's own module.

use std::path::Path;

use rusqlite::Connection;

use crate::{Result, schema};

/// A connection to the service's database. Every write is durable when it returns.
pub struct Store {
    pub(crate) database: Connection,
}

impl Store {
    /// Opens the database in `folder`, creating or migrating it as needed.
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { database: schema::open(folder)? })
    }

    /// Makes all of `work`'s writes, or none. They are durable only when this returns, after one wait for the disk.
    pub fn in_transaction(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.database.execute_batch("BEGIN IMMEDIATE")?;
        let outcome = work(self).and_then(|()| Ok(self.database.execute_batch("COMMIT")?));
        // After some errors, SQLite has rolled back by itself.
        if !self.database.is_autocommit() {
            self.database.execute_batch("ROLLBACK")?;
        }
        outcome
    }

    /// Moves everything from the write-ahead log into the database's own file, so that a copy of that file is whole.
    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }
}
