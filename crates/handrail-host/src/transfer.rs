//! Files streamed into and out of an isolated desktop. A slow peer holds no lease, so each chunk checks the fence itself.

use std::fs::File;
use std::io::{Read as _, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use handrail_contract::{Access, ExportedFile, LimitKind, Reason, Reply, limits};
use handrail_core::Token;
use handrail_core::plan::at_most;
use handrail_core::{Principal, SessionId};
use handrail_sandbox::Incoming;
use sha2::{Digest as _, Sha256};

use crate::coordinator::Coordinator;
use crate::desktop::Desktop;
use crate::{Call, Host, Result};

const CHUNK: usize = 256 << 10;

struct Fence {
    coordinator: Arc<Coordinator>,
    session: SessionId,
    generation: u64,
    principal: Principal,
}

/// A file on its way out.
pub trait FileReader: Send {
    fn bytes_left(&self) -> u64;
    /// Empty at the end. A file that ends early is an error.
    fn next_chunk(&mut self) -> Result<Vec<u8>>;
}

/// A file on its way in.
pub trait FileWriter: Send {
    fn write(&mut self, chunk: &[u8]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<Reply>;
}

pub struct Download {
    fence: Fence,
    file: std::io::Take<File>,
}

pub struct Upload {
    fence: Fence,
    incoming: Incoming,
    path: PathBuf,
    bytes: u64,
    digest: Sha256,
}

pub fn check_file_size(bytes: u64) -> Result<()> {
    at_most(LimitKind::Size, bytes, limits::FILE_BYTES, "bytes in a file")
}

impl Host {
    pub fn list_files(&self, call: &Call, token: &Token, id: &SessionId) -> Result<Vec<(PathBuf, u64)>> {
        let (desktop, fence) = self.reach_files(call, token, id)?;
        let files = desktop.isolation()?.1.list_home();
        fence.check().map(|()| files)
    }

    pub fn download(&self, call: &Call, token: &Token, id: &SessionId, path: &Path) -> Result<Download> {
        let (desktop, fence) = self.reach_files(call, token, id)?;
        let file = desktop.isolation()?.1.open_in_home(path)?;
        let bytes = file.metadata().map_err(failed)?.len();
        check_file_size(bytes)?;
        self.coordinator.store.lock().audit_file(id, "export", bytes)?;
        Ok(Download { fence, file: file.take(bytes) })
    }

    pub fn upload(&self, call: &Call, token: &Token, id: &SessionId, path: &Path) -> Result<Upload> {
        // A file can be a program, or an application's settings.
        if self.own_record(call, id)?.access < Access::Full {
            return Err(Reason::AccessDenied.because("writing a file needs full access"));
        }
        let (desktop, fence) = self.reach_files(call, token, id)?;
        let incoming = desktop.isolation()?.1.create_in_home(path)?;
        Ok(Upload { fence, incoming, path: path.into(), bytes: 0, digest: Sha256::new() })
    }

    /// A watcher reaches a paused session's files too.
    fn reach_files(&self, call: &Call, token: &Token, id: &SessionId) -> Result<(Arc<Desktop>, Fence)> {
        let record = self.watchable(token, id)?;
        let lease = match token.watch && !record.is_attached() {
            true => self.lease_to_watch(call, id)?,
            false => self.lease_to_read(call, id)?,
        };
        let (coordinator, principal) = (self.coordinator.clone(), token.principal.clone());
        Ok((
            lease.desktop()?,
            Fence { coordinator, session: record.id, generation: record.generation, principal },
        ))
    }
}

impl Fence {
    fn check(&self) -> Result<()> {
        self.coordinator.look(|state| match state.rules.record(&self.session) {
            _ if state.rules.is_revoked(&self.principal) => Err(Reason::Unauthorized.into()),
            Some(record) if record.generation == self.generation => Ok(()),
            record => Err(record.and_then(|it| it.state_reason).unwrap_or(Reason::StaleGeneration).into()),
        })
    }
}

impl FileReader for Download {
    fn bytes_left(&self) -> u64 {
        self.file.limit()
    }

    fn next_chunk(&mut self) -> Result<Vec<u8>> {
        let mut chunk = Vec::with_capacity(CHUNK);
        self.file.by_ref().take(CHUNK as u64).read_to_end(&mut chunk).map_err(failed)?;
        if chunk.is_empty() && self.bytes_left() > 0 {
            return Err(Reason::TargetChanged.because("the file shrank while it was read"));
        }
        self.fence.check().map(|()| chunk)
    }
}

impl FileWriter for Upload {
    fn write(&mut self, chunk: &[u8]) -> Result<()> {
        self.fence.check()?;
        self.bytes += chunk.len() as u64;
        check_file_size(self.bytes)?;
        self.digest.update(chunk);
        self.incoming.file.as_file().write_all(chunk).map_err(failed)
    }

    fn finish(self: Box<Self>) -> Result<Reply> {
        self.fence.check()?;
        self.fence.coordinator.store.lock().audit_file(&self.fence.session, "import", self.bytes)?;
        self.incoming.finish().map_err(failed)?;
        let (mut reply, mut file) = (Reply::default(), ExportedFile::default());
        file.path = self.path.to_string_lossy().into_owned();
        (file.bytes, file.sha256) = (self.bytes, hex::encode(self.digest.finalize()));
        reply.file = Some(file);
        Ok(reply)
    }
}

fn failed(error: std::io::Error) -> handrail_contract::Refusal {
    Reason::StorageUnavailable.because(format!("the desktop's file: {error}"))
}
