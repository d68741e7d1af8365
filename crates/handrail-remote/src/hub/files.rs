//! Files of a desktop on any machine. Those on a joined one cross the channel a piece at a time.

use std::path::PathBuf;
use std::sync::Arc;

use crate::protocol::messages::{Request, Work};
use handrail_contract::{Refusal, Reply};
use handrail_core::Token;
use handrail_core::{SessionId, SessionRecord};
use handrail_host::{Call, FileReader, FileWriter, Host, check_file_size};
use tokio_util::sync::CancellationToken;

use super::Hub;
use super::link::unreadable;
use super::link::{Answered, Link, unavailable};
use crate::lender::PIECE_BYTES;

/// A file that the lender has open.
struct Remote {
    host: Arc<Host>,
    link: Arc<Link>,
    record: SessionRecord,
    /// The call that opened it.
    handle: Option<u64>,
    /// Still to come, or not yet sent.
    bytes_left: u64,
    waiting: Vec<u8>,
}

impl Hub {
    pub fn list_files(
        &self,
        call: &Call,
        token: &Token,
        id: &SessionId,
    ) -> Result<Vec<(PathBuf, u64)>, Refusal> {
        let record = self.host.watchable(token, id)?;
        if record.lender.is_none() {
            return self.host.list_files(call, token, id);
        }
        serde_json::from_value(self.remote(record)?.ask(Work::ListFiles, Vec::new())?.answer.more)
            .map_err(|_| unreadable())
    }

    pub fn download(
        &self,
        call: &Call,
        token: &Token,
        id: &SessionId,
        path: &str,
    ) -> Result<Box<dyn FileReader>, Refusal> {
        match self.host.watchable(token, id)? {
            record if record.lender.is_none() => {
                Ok(Box::new(self.host.download(call, token, id, path.as_ref())?))
            }
            record => Ok(Box::new(self.open_remote(record, path)?)),
        }
    }

    pub fn upload(
        &self,
        call: &Call,
        token: &Token,
        id: &SessionId,
        path: &str,
    ) -> Result<Box<dyn FileWriter>, Refusal> {
        let Some(record) = self.borrowed_by(call, id) else {
            return Ok(Box::new(self.host.upload(call, token, id, path.as_ref())?));
        };
        let mut remote = self.remote(record)?;
        remote.handle = Some(remote.ask(Work::CreateFile(path.into()), Vec::new())?.call);
        Ok(Box::new(remote))
    }

    pub(super) fn export(&self, call: &Call, record: &SessionRecord, path: &str) -> Result<Reply, Refusal> {
        self.host.keep_export(call, &record.id, path.as_ref(), &mut self.open_remote(record.clone(), path)?)
    }

    fn open_remote(&self, record: SessionRecord, path: &str) -> Result<Remote, Refusal> {
        let mut remote = self.remote(record)?;
        let opened = remote.ask(Work::OpenFile(path.into()), Vec::new())?;
        (remote.handle, remote.bytes_left) =
            (Some(opened.call), opened.answer.more.as_u64().ok_or_else(unreadable)?);
        check_file_size(remote.bytes_left)?;
        self.host.with_store(|store| store.audit_file(&remote.record.id, "export", remote.bytes_left))?;
        Ok(remote)
    }

    fn remote(&self, record: SessionRecord) -> Result<Remote, Refusal> {
        record.state_reason.map_or(Ok(()), Err)?;
        Ok(Remote {
            host: self.host.clone(),
            link: self.link_to(&record)?,
            record,
            handle: None,
            bytes_left: 0,
            waiting: Vec::new(),
        })
    }
}

impl Remote {
    fn ask(&self, work: Work, attachment: Vec<u8>) -> Result<Answered, Refusal> {
        let check = || {
            self.host.consult(|rules| rules.check_borrowed_delivery(&self.record.id, self.record.generation))
        };
        check()?;
        let request =
            Request { caller: self.record.started_by.clone(), has_picture: None, policy: None, work };
        let answered = self.link.ask(&self.record.id, &request, attachment, &CancellationToken::new())?;
        match answered.answer.reply.reason {
            Some(reason) => Err(Refusal::from(reason).with(answered.answer.reply.detail)),
            None => check().map(|()| answered),
        }
    }

    fn send_waiting(&mut self) -> Result<(), Refusal> {
        let piece = std::mem::take(&mut self.waiting);
        self.ask(Work::WriteFile(self.handle.unwrap_or_default()), piece).map(drop)
    }
}

impl FileReader for Remote {
    fn bytes_left(&self) -> u64 {
        self.bytes_left
    }

    fn next_chunk(&mut self) -> Result<Vec<u8>, Refusal> {
        if self.bytes_left == 0 {
            return Ok(Vec::new());
        }
        let piece = self.ask(Work::ReadFile(self.handle.unwrap_or_default()), Vec::new())?.attachment;
        let left = self.bytes_left.checked_sub(piece.len() as u64).filter(|_| !piece.is_empty());
        self.bytes_left =
            left.ok_or_else(|| unavailable("the file does not have the size that was announced"))?;
        Ok(piece)
    }
}

impl FileWriter for Remote {
    fn write(&mut self, chunk: &[u8]) -> Result<(), Refusal> {
        self.waiting.extend(chunk);
        if self.waiting.len() >= PIECE_BYTES { self.send_waiting() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result<Reply, Refusal> {
        self.send_waiting()?;
        let mut reply = Reply::default();
        reply.file =
            self.ask(Work::FinishFile(self.handle.unwrap_or_default()), Vec::new())?.answer.reply.file;
        let bytes = reply.file.as_ref().ok_or_else(unreadable)?.bytes;
        self.host.with_store(|store| store.audit_file(&self.record.id, "import", bytes))?;
        Ok(reply)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.handle.inspect(|handle| self.link.cancel(*handle));
    }
}
