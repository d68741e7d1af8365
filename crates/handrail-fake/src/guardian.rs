//! Runs the real guardian on a thread, in a way that can be frozen and killed like a process.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::thread;

use handrail_desktop::{GuardianProcess, ProcessHandle};
use handrail_guardian::ledger::Ledger;

use crate::input::FakeInput;
use crate::shared::Shared;
use crate::state::GuardianStatus;

/// How a revocation's line starts.
const REVOKE_PREFIX: &[u8] = b"{\"Revoke\"";

/// Starts a guardian for a desktop, with an existing ledger.
pub(crate) fn spawn(shared: &Arc<Shared>, ledger: &Path) -> io::Result<GuardianProcess> {
    if shared.lock().faults.guardian_cannot_start {
        return Err(io::Error::other("the test does not let a guardian start"));
    }
    let ledger = Ledger::open(ledger)?;
    let (command_reader, command_writer) = io::pipe()?;
    let (notice_reader, notice_writer) = io::pipe()?;
    let index = shared.update(|state| {
        state.guardians.push(GuardianStatus::Running);
        state.guardians.len() - 1
    });
    let guardian = GuardianHandle { shared: shared.clone(), index };

    // This holds the only strong reference, so the notices end with the guardian even if its threads are blocked.
    let notice_writer = Arc::new(notice_writer);
    let notices = NoticePipe { guardian: guardian.clone(), pipe: Arc::downgrade(&notice_writer) };
    let watched = guardian.clone();
    thread::spawn(move || {
        drop(watched.shared.wait(|state| has_ended(state.guardians[index])));
        drop(notice_writer);
    });

    let commands = CommandPipe { guardian: guardian.clone(), pipe: command_reader, passed_on: Vec::new() };
    let shared = shared.clone();
    thread::spawn(move || {
        let mut input = FakeInput::new(shared.clone(), Some(index));
        // A guardian that fails just exits, and its host sees the notices end.
        let _ = handrail_guardian::serve(&mut input, ledger, commands, notices);
        set_status(&shared, index, GuardianStatus::Exited);
    });
    Ok(GuardianProcess {
        pid: None,
        commands: Box::new(command_writer),
        notices: Box::new(notice_reader),
        handle: Arc::new(guardian),
    })
}

/// Changes a guardian's status, unless it has ended.
pub(crate) fn set_status(shared: &Shared, index: usize, status: GuardianStatus) {
    shared.update(|state| {
        if !has_ended(state.guardians[index]) {
            state.guardians[index] = status;
        }
    });
}

/// Whether a guardian with this status is gone for good.
fn has_ended(status: GuardianStatus) -> bool {
    matches!(status, GuardianStatus::Killed | GuardianStatus::Exited)
}

/// One guardian of one desktop.
#[derive(Clone)]
struct GuardianHandle {
    shared: Arc<Shared>,
    index: usize,
}

impl GuardianHandle {
    /// Blocks while the guardian is frozen. Returns true if it then runs, and false if it has ended.
    fn wait_while_frozen(&self) -> bool {
        let state = self.shared.wait(|state| state.guardians[self.index] != GuardianStatus::Frozen);
        state.guardians[self.index] == GuardianStatus::Running
    }
}

impl ProcessHandle for GuardianHandle {
    fn kill(&self) {
        set_status(&self.shared, self.index, GuardianStatus::Killed);
    }

    fn reap(&self) -> String {
        self.kill();
        format!("{:?}", self.shared.lock().guardians[self.index]).to_lowercase()
    }
}

/// The guardian's end of its commands. It stalls while the guardian is frozen, and ends when that is killed.
struct CommandPipe {
    guardian: GuardianHandle,
    pipe: PipeReader,
    /// The bytes that the guardian has read and that have not been searched for revocations.
    passed_on: Vec<u8>,
}

impl CommandPipe {
    /// Counts the revocations among the whole lines passed on. The guardian has handled them if it reads again.
    fn count_revocations(&mut self) {
        let Some(end) = self.passed_on.iter().rposition(|byte| *byte == b'\n') else { return };
        let lines: Vec<u8> = self.passed_on.drain(..=end).collect();
        let count = lines.split(|byte| *byte == b'\n').filter(|line| line.starts_with(REVOKE_PREFIX)).count();
        if count > 0 {
            self.guardian.shared.update(|state| state.revocations += count);
        }
    }
}

impl Read for CommandPipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.count_revocations();
        let length = self.pipe.read(buffer)?;
        if !self.guardian.wait_while_frozen() {
            return Ok(0);
        }
        self.passed_on.extend(&buffer[..length]);
        Ok(length)
    }
}

/// The guardian's end of its notices. It stalls while the guardian is frozen, and breaks when that is killed.
struct NoticePipe {
    guardian: GuardianHandle,
    pipe: Weak<PipeWriter>,
}

impl Write for NoticePipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.guardian.wait_while_frozen()
            && let Some(pipe) = self.pipe.upgrade()
        {
            return (&*pipe).write(bytes);
        }
        Err(io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
