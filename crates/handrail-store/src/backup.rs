//! Copying the database while a service may be writing to it.

use std::io;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use crate::{Error, Result, damage, schema};

/// Writes a whole copy of the database in `folder` to a new, private file, and returns its size in bytes.
///
/// The file appears only once it is complete and on the disk. An existing one is never overwritten.
pub fn back_up(folder: &Path, destination: &Path) -> Result<u64> {
    damage::check(folder)?;
    let failed = |source| Error::Backup { path: destination.into(), source };
    let parent = std::path::absolute(destination).map_err(failed)?.with_file_name("");
    // The temporary file's own error would name that file, which means nothing to the owner.
    std::fs::metadata(&parent).map_err(failed)?;
    let copy = tempfile::NamedTempFile::new_in(parent).map_err(failed)?;
    copy_pages(&schema::open_read_only(folder)?, copy.path())
        .map_err(|error| failed(io::Error::other(error)))?;
    copy.as_file().sync_all().map_err(failed)?;
    let file = copy.persist_noclobber(destination).map_err(|refused| failed(refused.error))?;
    Ok(file.metadata().map_err(failed)?.len())
}

/// Copies every page in one step, so that the copy shows one moment.
fn copy_pages(source: &Connection, destination: &Path) -> rusqlite::Result<()> {
    let mut copy = Connection::open(destination)?;
    let step = Backup::new(source, &mut copy)?.step(-1)?;
    if step != StepResult::Done {
        let busy = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
        return Err(rusqlite::Error::SqliteFailure(busy, None));
    }
    // Without a write-ahead log, reading the copy leaves no other files beside it.
    copy.pragma_update(None, "journal_mode", "DELETE")
}
