//! The database's format: its migrations and its version check.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

use crate::{DATABASE, Error, Result};

/// The migrations, in order. A released one never changes. The format's version is their count, kept in `user_version`.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("migrations/1-initial.sql")),
    M::up(include_str!("migrations/2-http.sql")),
    M::up(include_str!("migrations/3-machines.sql")),
];

/// Refuses a database from a newer version, and writes nothing to it.
pub fn check_version(folder: &Path) -> Result<()> {
    let path = folder.join(DATABASE);
    if !path.exists() {
        return Ok(());
    }
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let found = database.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    if found > MIGRATIONS.len() {
        return Err(Error::Newer { found, known: MIGRATIONS.len() });
    }
    Ok(())
}

/// Opens the database with durable writes, and migrates it to the latest format.
pub(crate) fn open(folder: &Path) -> Result<Connection> {
    check_version(folder)?;
    let mut database = Connection::open(folder.join(DATABASE))?;
    database.pragma_update(None, "journal_mode", "WAL")?;
    database.pragma_update(None, "synchronous", "FULL")?;
    Migrations::from_slice(MIGRATIONS).to_latest(&mut database)?;
    Ok(database)
}
