//! The files that a hub has open on this machine.

use std::collections::VecDeque;

use handrail_contract::{LimitKind, Reason, Refusal, Reply};
use handrail_core::SessionId;
use handrail_host::{FileReader, FileWriter};
use parking_lot::Mutex;

use crate::protocol::request::FILE_PIECE_BYTES;

/// How many files one connection may have open. Opening another closes the least recently used.
const MAX_OPEN_FILES: usize = 16;

/// The open files of one connection, most recently used first. A file is closed by any error on it.
#[derive(Default)]
pub(super) struct OpenFiles(Mutex<VecDeque<OpenFile>>);

/// A file that is being copied to or from the hub.
struct OpenFile {
    /// The call that opened it.
    handle: u64,
    session: SessionId,
    transfer: Transfer,
}

/// The reader or the writer of an open file.
pub(super) enum Transfer {
    Download(Box<dyn FileReader>),
    Upload(Box<dyn FileWriter>),
}

impl OpenFiles {
    /// Keeps a newly opened file under this handle.
    pub fn insert(&self, handle: u64, session: SessionId, transfer: Transfer) {
        let mut files = self.0.lock();
        files.truncate(MAX_OPEN_FILES - 1);
        files.push_front(OpenFile { handle, session, transfer });
    }

    /// Reads the next piece of a download.
    pub fn read(&self, handle: u64, session: &SessionId) -> Result<Vec<u8>, Refusal> {
        let mut file = self.take(handle, session)?;
        let Transfer::Download(reader) = &mut file.transfer else {
            return Err(Reason::InvalidRequest.into());
        };
        let mut piece = Vec::new();
        while piece.len() < FILE_PIECE_BYTES && reader.bytes_left() > 0 {
            piece.extend(reader.next_chunk()?);
        }
        self.0.lock().push_front(file);
        Ok(piece)
    }

    /// Appends a piece to an upload.
    pub fn write(&self, handle: u64, session: &SessionId, piece: &[u8]) -> Result<(), Refusal> {
        let mut file = self.take(handle, session)?;
        let Transfer::Upload(writer) = &mut file.transfer else { return Err(Reason::InvalidRequest.into()) };
        writer.write(piece)?;
        self.0.lock().push_front(file);
        Ok(())
    }

    /// Completes an upload.
    pub fn finish(&self, handle: u64, session: &SessionId) -> Result<Reply, Refusal> {
        match self.take(handle, session)?.transfer {
            Transfer::Upload(writer) => writer.finish(),
            Transfer::Download(_) => Err(Reason::InvalidRequest.into()),
        }
    }

    /// Closes the file with this handle, if there is one.
    pub fn close(&self, handle: u64) {
        self.0.lock().retain(|file| file.handle != handle);
    }

    /// Removes a file from the list, so that it is used without the lock. A missing one was closed to make room.
    fn take(&self, handle: u64, session: &SessionId) -> Result<OpenFile, Refusal> {
        let mut files = self.0.lock();
        let index = files.iter().position(|file| file.handle == handle && file.session == *session);
        index
            .and_then(|index| files.remove(index))
            .ok_or_else(|| LimitKind::Concurrency.exceeded(format!("at most {MAX_OPEN_FILES} files at once")))
    }
}
