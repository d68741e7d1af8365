//! The database's format: its migrations and its version check.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

use crate::{DATABASE, Error, Result};

/// The migrations, in order. A released one never changes. The format's version is their count, kept in `user_version`.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("migrations/1-initial.sql")),
    M::up(include_str!("migrations/2-http.sql")),
    M::up(include_str!("migrations/3-machines.sql")),
    M::up(include_str!("migrations/4-act-kinds.sql")),
    M::up(include_str!("migrations/5-pools.sql")),
];

/// How long a write waits for another process's lock. Every other use of the store waits behind it.
const BUSY_TIMEOUT: Duration = Duration::from_millis(750);

/// Opens an existing database for reading only.
pub(crate) fn open_read_only(folder: &Path) -> Result<Connection> {
    Ok(Connection::open_with_flags(folder.join(DATABASE), OpenFlags::SQLITE_OPEN_READ_ONLY)?)
}

/// Returns the version of a database's format, and refuses one that is newer than this program.
pub(crate) fn known_version(database: &Connection) -> Result<usize> {
    let found = database.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    if found > MIGRATIONS.len() {
        return Err(Error::Newer { found, known: MIGRATIONS.len() });
    }
    Ok(found)
}

/// Opens the database with durable writes, and migrates it to the latest format. A newer one is left untouched.
pub(crate) fn open(folder: &Path) -> Result<Connection> {
    let path = folder.join(DATABASE);
    let is_new = !path.exists();
    if !is_new {
        known_version(&open_read_only(folder)?)?;
    }
    let opened = open_and_migrate(&path);
    if is_new && opened.is_err() {
        // An empty file, as a full disk leaves one, would later be taken for a damaged database.
        let _ = std::fs::remove_file(&path);
    }
    opened
}

/// Opens or creates the file, and runs the migrations that it lacks.
fn open_and_migrate(path: &Path) -> Result<Connection> {
    let mut database = Connection::open(path)?;
    database.pragma_update(None, "journal_mode", "WAL")?;
    database.pragma_update(None, "synchronous", "FULL")?;
    Migrations::from_slice(MIGRATIONS).to_latest(&mut database)?;
    database.busy_timeout(BUSY_TIMEOUT)?;
    Ok(database)
}
