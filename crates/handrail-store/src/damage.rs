//! Finding damage in the database, and setting a damaged one aside.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

use crate::file_names::{DAMAGED_PREFIX, DATABASE, DIGEST_KEY};
use crate::{Error, Result, Store, schema};

/// The first format that was released. It has every table that a service reads as it starts.
const FIRST_RELEASED_VERSION: usize = 3;

/// Checks that the database in `folder` is whole and that this version can read it, and writes nothing to it.
///
/// A folder that has no database passes.
pub fn check(folder: &Path) -> Result<()> {
    let Ok(metadata) = fs::metadata(folder.join(DATABASE)) else { return Ok(()) };
    // SQLite would take such a file for a new database.
    if metadata.len() == 0 {
        return Err(Error::Damaged("it is empty".into()));
    }
    match read_through(folder) {
        Err(Error::Database(error)) if is_damage(&error) => Err(Error::Damaged(error.to_string())),
        result => result,
    }
}

/// Has SQLite check every page, and reads what a service reads as it starts.
fn read_through(folder: &Path) -> Result<()> {
    let store = Store { database: schema::open_read_only(folder)? };
    let version = schema::known_version(&store.database)?;
    // The key is made after the tables, so a first start that was cut short does not count.
    if version == 0 && folder.join(DIGEST_KEY).exists() {
        return Err(Error::Damaged("it has no tables".into()));
    }
    let finding: String = store.database.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if finding != "ok" {
        return Err(Error::Damaged(finding.lines().last().unwrap_or_default().into()));
    }
    if version >= FIRST_RELEASED_VERSION {
        store.is_enabled()?;
        store.tombstones()?;
        store.recent_sessions(0)?;
        store.tokens()?;
        store.machines()?;
    }
    Ok(())
}

/// Whether an error comes from what the file holds, and not from a lock or the disk.
fn is_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, QueryReturnedNoRows};
    matches!(error, FromSqlConversionFailure(..) | InvalidColumnType(..) | QueryReturnedNoRows)
        || matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// Whether the folder has had a database, and has none now.
pub fn has_vanished(folder: &Path) -> bool {
    folder.join(DIGEST_KEY).exists() && !folder.join(DATABASE).exists()
}

/// Keeps the database under another name, which it returns, and replaces it with one in which Handrail is disabled.
pub fn set_aside(folder: &Path) -> Result<PathBuf> {
    let name = format!("{DAMAGED_PREFIX}{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-%3f"));
    replace(folder, &name)?;
    Ok(folder.join(name))
}

/// Puts a new database in place, and keeps whichever of the old one's files exist under this name.
///
/// The old one may have held a Disable or a Stop, so only the owner may let agents in again. At no moment is the folder
/// without a database that it had, in case of a crash.
fn replace(folder: &Path, kept_name: &str) -> Result<()> {
    let staging = tempfile::tempdir_in(folder).map_err(Error::File)?;
    let mut replacement = Store::open(staging.path())?;
    replacement.save_enabled(false)?;
    replacement.checkpoint()?;
    drop(replacement);

    let if_it_exists = |result: std::io::Result<()>| match result {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::File(error)),
        _ => Ok(()),
    };
    if_it_exists(fs::hard_link(folder.join(DATABASE), folder.join(kept_name)))?;
    for suffix in ["-wal", "-shm"] {
        if_it_exists(fs::rename(
            folder.join(format!("{DATABASE}{suffix}")),
            folder.join(format!("{kept_name}{suffix}")),
        ))?;
    }
    fs::rename(staging.path().join(DATABASE), folder.join(DATABASE)).map_err(Error::File)
}

/// Returns the database that was last set aside, if the owner has not yet removed it.
pub fn last_set_aside(folder: &Path) -> Option<PathBuf> {
    let is_set_aside =
        |name: &str| name.starts_with(DAMAGED_PREFIX) && !name.ends_with("-wal") && !name.ends_with("-shm");
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_set_aside))
        .map(|entry| entry.path())
        .max()
}
