//! Copies a file out of an isolated desktop.

use std::ffi::OsString;
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use handrail_contract::{ExportedFile, Reply};
use handrail_core::SessionId;

use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;

use crate::{Call, FileReader, Host, Result};
use handrail_core::Token;
use handrail_ipc::unusable;

impl Host {
    pub(crate) fn export(&self, call: &Call, session: &SessionId, path: &Path) -> Result<Reply> {
        let own = Token { principal: call.caller.principal.clone(), watch: false, ..Token::owner() };
        self.keep_export(call, session, path, &mut self.download(call, &own, session, path)?)
    }

    /// `path` is where the file lies on its desktop, which may be another machine's.
    pub fn keep_export(
        &self,
        call: &Call,
        session: &SessionId,
        path: &Path,
        source: &mut dyn FileReader,
    ) -> Result<Reply> {
        let folder = self.home.folder(Path::new("exports").join(&session.0))?;
        let failed = |error| unusable(&folder, &error);
        let (mut copy, mut digest, bytes) =
            (NamedTempFile::new_in(&folder).map_err(failed)?, Sha256::new(), source.bytes_left());
        while source.bytes_left() > 0 {
            if call.cancelled.is_cancelled() {
                return Err(handrail_contract::Reason::Cancelled.into());
            }
            let chunk = source.next_chunk()?;
            digest.update(&chunk);
            copy.write_all(&chunk).map_err(failed)?;
        }
        copy.as_file().sync_all().map_err(failed)?;

        let mut file = ExportedFile::default();
        file.path = keep_under_free_name(copy, &folder, path).map_err(failed)?.to_string_lossy().into_owned();
        (file.bytes, file.sha256) = (bytes, hex::encode(digest.finalize()));
        let mut reply = Reply::default();
        reply.file = Some(file);
        Ok(reply)
    }
}

/// `notes.txt`, or else `notes-2.txt`, and so on.
fn keep_under_free_name(mut copy: NamedTempFile, folder: &Path, original: &Path) -> std::io::Result<PathBuf> {
    let mut number = 1;
    loop {
        let mut name = OsString::from(original.file_stem().unwrap_or_default());
        if number > 1 {
            name.push(format!("-{number}"));
        }
        if let Some(extension) = original.extension() {
            name.extend([".".as_ref(), extension]);
        }
        let path = folder.join(name);
        match copy.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => {
                (copy, number) = (taken.file, number + 1)
            }
            Err(other) => return Err(other.error),
        }
    }
}
