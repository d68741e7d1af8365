//! Saves a copy of a desktop's file in the service's exports folder.

use std::ffi::OsString;
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use handrail_contract::{ExportedFile, Reason, Reply};
use handrail_core::SessionId;
use handrail_desktop::Result;
use handrail_ipc::{Home, storage_error};
use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;

use crate::call::Call;
use crate::transfer::FileReader;

/// The folder, in the state folder, that has a folder of exported files for each session.
pub(crate) const EXPORTS: &str = "exports";

/// Copies `source` into the session's exports folder, under the name that `path` ends with. It overwrites nothing.
pub(crate) fn save_export(
    home: &Home,
    call: &Call,
    session: &SessionId,
    path: &Path,
    source: &mut dyn FileReader,
) -> Result<Reply> {
    let folder = home.create_folder(Path::new(EXPORTS).join(&session.0))?;
    let failed = |error| storage_error(&folder, &error);
    let bytes = source.bytes_left();
    let mut copy = NamedTempFile::new_in(&folder).map_err(failed)?;
    let mut digest = Sha256::new();
    while source.bytes_left() > 0 {
        if call.cancellation().is_cancelled() {
            return Err(Reason::Cancelled.into());
        }
        let chunk = source.next_chunk()?;
        digest.update(&chunk);
        copy.write_all(&chunk).map_err(failed)?;
    }
    copy.as_file().sync_all().map_err(failed)?;
    let saved = persist_under_free_name(copy, &folder, path).map_err(failed)?;

    let mut file = ExportedFile::default();
    file.path = saved.to_string_lossy().into_owned();
    file.bytes = bytes;
    file.sha256 = hex::encode(digest.finalize());
    let mut reply = Reply::default();
    reply.file = Some(file);
    Ok(reply)
}

/// Names the copy after `original`, adding a number if that name is taken: `notes.txt`, `notes-2.txt`, and so on.
fn persist_under_free_name(
    mut copy: NamedTempFile,
    folder: &Path,
    original: &Path,
) -> std::io::Result<PathBuf> {
    let mut number = 1;
    loop {
        let mut name = OsString::from(original.file_stem().unwrap_or_default());
        if number > 1 {
            name.push(format!("-{number}"));
        }
        if let Some(extension) = original.extension() {
            name.push(".");
            name.push(extension);
        }
        let path = folder.join(name);
        match copy.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => copy = failure.file,
            Err(failure) => return Err(failure.error),
        }
        number += 1;
    }
}
