//! The service's side of a guardian: hands it jobs, renews them, and replaces it when it dies or hangs.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use handrail_contract::Reason;
use handrail_core::{LeaseId, Permit};
use handrail_desktop::{Deadline, DisplayAddress};
use handrail_guardian::ledger::Ledger;
use handrail_guardian::protocol::{Command, Inspection, Job, Notice, RENEWAL, Report, SILENCE};
use parking_lot::Mutex;

use crate::{Host, Result};

/// Longer than it takes to find that a guardian has hung.
const LETTING_GO: Duration = Duration::from_secs(3);

pub(crate) enum GuardianEvent {
    Started(i32),
    PersonActive,
    Lost,
}

type Observer = Arc<dyn Fn(GuardianEvent) + Send + Sync>;

pub(crate) struct Guardian {
    command: Box<dyn Fn() -> std::process::Command + Send + Sync>,
    ledger: PathBuf,
    observer: Observer,
    /// Locked only for a moment, so that a revocation never waits. `None` once ended or dismissed.
    process: Mutex<Option<Process>>,
    /// Locked for the length of a job.
    conversation: Mutex<Conversation>,
}

struct Process {
    child: Arc<Mutex<Child>>,
    commands: mpsc::Sender<Command>,
}

struct Conversation {
    notices: mpsc::Receiver<Notice>,
    questions_asked: u64,
}

/// Why a guardian gave no answer.
enum Silence {
    /// It died, or it hung and was killed.
    Gone,
    /// It lives, but the display server keeps it waiting. It releases when the server answers again.
    Stuck,
}

impl Host {
    pub(crate) fn start_guardian(
        &self,
        display: DisplayAddress,
        ledger: PathBuf,
        observer: Observer,
    ) -> Result<Arc<Guardian>> {
        let (platform, for_command) = (self.platform.clone(), ledger.clone());
        let command = Box::new(move || platform.guardian(&display, &for_command));
        let (process, notices) = spawn(command(), &observer)?;
        let conversation = Mutex::new(Conversation { notices, questions_asked: 0 });
        Ok(Arc::new(Guardian { command, ledger, observer, process: Mutex::new(Some(process)), conversation }))
    }
}

impl Guardian {
    pub fn revoke(&self, lease: LeaseId) {
        self.send(Command::Revoke { lease: lease.0 });
    }

    /// Runs a job to its end, or to the budget's deadline.
    pub fn run(&self, permit: Permit, job: Job, deadline: &Deadline) -> Report {
        let mut conversation = self.conversation.lock();
        let lost = Report { failure: Some(Reason::GuardianLost.into()), ..Report::default() };
        if self.replace_if_gone(&mut conversation).is_err() {
            return lost;
        }
        // A revocation sent to a guardian that has since been replaced is not known to this one.
        if deadline.has_expired() {
            self.revoke(permit.lease());
        }
        conversation.questions_asked += 1;
        let number = conversation.questions_asked;
        self.send(Command::Run { lease: permit.lease().0, number, job });
        let released = match self.answer(&conversation, deadline, LETTING_GO, || self.revoke(permit.lease()))
        {
            Ok(Notice::Finished(_, report)) => return report,
            Err(Silence::Gone) => {
                self.inspect_in(&mut conversation, &Deadline::after(LETTING_GO)).and_then(|it| it.released)
            }
            _ => None,
        };
        let entry = Ledger::open(&self.ledger).and_then(|ledger| ledger.read()).ok();
        Report {
            dispatched: entry.as_ref().is_none_or(|entry| entry.job == number),
            sent: entry.filter(|entry| entry.job == number).map_or(0, |entry| entry.sent),
            released: released == Some(true),
            ..lost
        }
    }

    /// Has the guardian let go of what the ledger holds and read that back, once its job has ended.
    pub fn inspect(&self, deadline: &Deadline) -> Option<Inspection> {
        self.inspect_in(&mut *self.conversation.try_lock_until(deadline.at)?, deadline)
    }

    /// Replaces one that has gone, without waiting for the next job. True if it had to.
    pub fn revive(&self) -> bool {
        self.conversation
            .try_lock()
            .is_some_and(|mut conversation| self.replace_if_gone(&mut conversation) != Ok(false))
    }

    /// Ends it for good, at once.
    pub fn end(&self) {
        self.process.lock().take().inspect(Process::kill);
    }

    /// Lets it end by itself, once it has released what it can.
    pub fn dismiss(&self) {
        self.process.lock().take();
    }

    /// One that turns out to be gone is replaced, and its successor starts by releasing what the ledger holds.
    fn inspect_in(&self, conversation: &mut Conversation, deadline: &Deadline) -> Option<Inspection> {
        for _ in ["this guardian", "its successor"] {
            self.replace_if_gone(conversation).ok()?;
            conversation.questions_asked += 1;
            self.send(Command::Inspect { number: conversation.questions_asked });
            match self.answer(conversation, deadline, Duration::ZERO, || ()) {
                Ok(Notice::Inspected(_, findings)) => return Some(findings),
                Err(Silence::Gone) => {}
                _ => break,
            }
        }
        None
    }

    /// Waits for the answer to the latest question, for up to `grace` after the budget is spent.
    fn answer(
        &self,
        conversation: &Conversation,
        deadline: &Deadline,
        grace: Duration,
        when_spent: impl Fn(),
    ) -> std::result::Result<Notice, Silence> {
        let (mut unanswered_renewals, mut renewal_due, mut spent_at) = (0, Instant::now() + RENEWAL, None);
        loop {
            let wake = if spent_at.is_none() { renewal_due.min(deadline.at) } else { renewal_due };
            match conversation.notices.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                Ok(Notice::Alive) => unanswered_renewals = 0,
                Ok(Notice::Finished(number, _) | Notice::Inspected(number, _))
                    if number != conversation.questions_asked => {}
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Disconnected) => return Err(Silence::Gone),
                Err(RecvTimeoutError::Timeout) => {
                    // Counted in renewals, so that a pause of the service is not held against it.
                    if RENEWAL * unanswered_renewals >= SILENCE - RENEWAL {
                        self.kill();
                    } else if deadline.has_expired() {
                        when_spent();
                        if spent_at.get_or_insert_with(Instant::now).elapsed() >= grace {
                            return Err(Silence::Stuck);
                        }
                    }
                    self.send(Command::Renew);
                    (unanswered_renewals, renewal_due) = (unanswered_renewals + 1, Instant::now() + RENEWAL);
                }
            }
        }
    }

    fn replace_if_gone(&self, conversation: &mut Conversation) -> Result<bool> {
        let first_error = std::iter::repeat_with(|| conversation.notices.try_recv()).find_map(|it| it.err());
        let is_gone = first_error == Some(TryRecvError::Disconnected);
        if is_gone {
            self.process.lock().as_ref().ok_or(Reason::GuardianLost)?;
            let (successor, notices) = spawn((self.command)(), &self.observer)?;
            conversation.notices = notices;
            // If it was ended meanwhile the successor is dropped, sees its input close, and exits.
            *self.process.lock().as_mut().ok_or(Reason::GuardianLost)? = successor;
        }
        Ok(is_gone)
    }

    fn send(&self, command: Command) {
        if let Some(process) = &*self.process.lock() {
            // A guardian that is gone shows in its notices.
            let _ = process.commands.send(command);
        }
    }

    fn kill(&self) {
        self.process.lock().as_ref().inspect(|process| process.kill());
    }
}

impl Process {
    fn kill(&self) {
        // It fails only if the process has ended already.
        let _ = self.child.lock().kill();
    }
}

/// The notices end only once the process has been reaped and its loss reported.
fn spawn(
    mut command: std::process::Command,
    observer: &Observer,
) -> Result<(Process, mpsc::Receiver<Notice>)> {
    let failed =
        |error: std::io::Error| Reason::GuardianLost.because(format!("it could not be started: {error}"));
    // A Ctrl-C meant for the service leaves it to release.
    let spawned = handrail_os::lifetime::spawn_apart(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
    let mut child = spawned.map_err(failed)?;
    let (mut writer, channel) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    observer(GuardianEvent::Started(child.id() as i32));
    let child = Arc::new(Mutex::new(child));

    // A stopped guardian blocks a write, so writes have a thread of their own.
    let (commands, to_write) = mpsc::channel::<Command>();
    std::thread::spawn(move || {
        let line = |command| serde_json::to_string(&command).expect("commands are plain data") + "\n";
        let _ = to_write.into_iter().try_for_each(|command| writer.write_all(line(command).as_bytes()));
    });
    let (heard, notices) = mpsc::channel();
    let (for_reader, observer) = (child.clone(), observer.clone());
    std::thread::spawn(move || {
        for notice in BufReader::new(channel).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok())
        {
            match notice {
                Notice::PersonActive => observer(GuardianEvent::PersonActive),
                answer => _ = heard.send(answer),
            }
        }
        {
            let mut child = for_reader.lock();
            let _ = child.kill().and_then(|()| child.wait());
        }
        observer(GuardianEvent::Lost);
        drop(heard);
    });
    Ok((Process { child, commands }, notices))
}
