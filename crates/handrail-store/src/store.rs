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

    /// Moves everything from the write-ahead log into the database's own file, so that a copy of that file is whole.
    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }
}
