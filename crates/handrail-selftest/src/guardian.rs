//! Starts real guardians, and runs jobs on them as the service would.

use std::sync::Arc;

use handrail_desktop::ProcessHandle;
use handrail_guardian::ledger::Ledger;
use handrail_guardian::protocol::{Command, Job, Notice, Report};

use crate::check::require;
use crate::fixture::Fixture;
use crate::message_pipe::MessagePipe;

/// A running guardian that a check sends jobs to. Dropping this makes the guardian release everything and exit.
pub(crate) struct GuardianClient<'a> {
    fixture: &'a Fixture<'a>,
    pipe: MessagePipe<Notice>,
    process: Arc<dyn ProcessHandle>,
    /// Whether the guardian has reported input of the person's.
    pub has_reported_person: bool,
}

impl<'a> GuardianClient<'a> {
    /// Starts a guardian with the ledger of those before it, and requires it to show that nothing is held.
    pub fn start(fixture: &'a Fixture<'a>) -> Result<Self, String> {
        let ledger = fixture.ledger_folder.path().join("ledger");
        if !ledger.exists() {
            Ledger::create(&ledger).map_err(|error| format!("the ledger could not be created: {error}"))?;
        }
        let process = fixture
            .platform
            .spawn_guardian(&fixture.display, &ledger)
            .map_err(|error| format!("a guardian could not be started: {error}"))?;
        let pipe = MessagePipe::new(process.commands, process.notices);
        let mut guardian = Self { fixture, pipe, process: process.handle, has_reported_person: false };
        guardian.send(&Command::Inspect { number: 0 })?;
        let is_clean = matches!(guardian.receive_answer(), Some(Notice::Inspected(_, inspection)) if inspection.released == Some(true));
        require(is_clean, "a new guardian cannot show that nothing is held")?;
        Ok(guardian)
    }

    /// Sends a job, without waiting for it to finish.
    pub fn start_job(&mut self, job: Job) -> Result<(), String> {
        self.send(&Command::Run { permit: self.fixture.permit()?, number: 1, job })
    }

    /// Waits for the running job's report, and requires it to confirm that everything was released.
    pub fn wait_for_report(&mut self) -> Result<Report, String> {
        match self.receive_answer() {
            Some(Notice::Finished(_, report)) if report.released => Ok(report),
            _ => Err("the release was not confirmed".into()),
        }
    }

    /// Sends a job, and waits for its report.
    pub fn run_job(&mut self, job: Job) -> Result<Report, String> {
        self.start_job(job)?;
        self.wait_for_report()
    }

    /// Cancels the running job, as a Stop would.
    pub fn revoke(&mut self) -> Result<(), String> {
        self.send(&Command::Revoke { lease: self.fixture.permits.lease().0 })
    }

    /// Kills the guardian, so that it cannot release anything, and describes how it ended.
    pub fn kill(&self) -> String {
        self.process.reap()
    }

    /// Waits for the guardian's output to end, and returns whether it did.
    pub fn wait_for_exit(&self) -> bool {
        self.pipe.wait_for_end()
    }

    /// Writes a command to the guardian.
    fn send(&mut self, command: &Command) -> Result<(), String> {
        self.pipe.send(command).map_err(|error| format!("the guardian takes no commands: {error}"))
    }

    /// Returns the next notice that answers a command, and records any report of the person's input before it.
    fn receive_answer(&mut self) -> Option<Notice> {
        loop {
            match self.pipe.receive()? {
                Notice::PersonActive => self.has_reported_person = true,
                answer => return Some(answer),
            }
        }
    }
}
