//! The one thread that uses the database, so that whoever changes the rules need not wait for the disk.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use handrail_contract::{Access, Reason, Refusal, SessionState};
use handrail_core::{HostCommand, SessionId, SessionRecord};
use handrail_desktop::{Deadline, Result};
use handrail_os::threads;
use handrail_store::Store;
use parking_lot::Mutex;

/// How long after a failed save the next is tried, unless a call needs it sooner.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// How many batches of changes are saved in one transaction, so that a steady stream of them is still committed.
const MAX_BATCHES_AT_ONCE: usize = 256;

/// Work for the store's thread.
enum Job {
    /// The rules' changes, to be logged and saved.
    Changes(Vec<HostCommand>),
    Work(Box<dyn FnOnce(&mut Writer) + Send>),
}

/// The handle to the store's thread. Jobs run in the order in which they were sent, so a read sees every earlier change.
pub(crate) struct StoreThread {
    jobs: mpsc::Sender<Job>,
    progress: Arc<Progress>,
}

/// How far the saving of the rules' changes has got. It can be read while the store's thread waits for the disk.
#[derive(Default)]
struct Progress {
    /// When each batch of changes was queued that has not been tried yet, oldest first.
    queued: Mutex<VecDeque<Instant>>,
    /// Why the oldest unsaved change could not be saved.
    error: Mutex<Option<String>>,
}

/// What the store's thread owns.
struct Writer {
    store: Store,
    progress: Arc<Progress>,
    /// The rules' changes that are not yet saved, oldest first. One that fails stays, and is tried again.
    unsaved: VecDeque<HostCommand>,
    /// When to try again, after a failure.
    retry_at: Option<Instant>,
    /// What was last logged of each session that is not closed.
    logged: HashMap<SessionId, (SessionState, Option<Reason>, Access)>,
}

/// The result of work that has been sent to the store's thread. The work is done whether or not anyone waits for it.
pub(crate) struct Pending<T>(mpsc::Receiver<Result<T>>);

impl<T> Pending<T> {
    /// Waits for the result.
    pub fn wait(self) -> Result<T> {
        self.0.recv().map_err(|error| Reason::StorageUnavailable.caused_by(error))?
    }

    /// Waits for the result, and fails if the deadline expires first.
    pub fn wait_until(self, deadline: &Deadline) -> Result<T> {
        let late = || Reason::StorageUnavailable.because("the database is locked, or its disk is slow");
        deadline.receive(&self.0).ok_or_else(late)?
    }
}

impl StoreThread {
    /// Starts the thread, which ends when this handle is dropped.
    pub fn start(store: Store) -> std::io::Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let progress = Arc::<Progress>::default();
        let writer = Writer {
            store,
            progress: progress.clone(),
            unsaved: VecDeque::new(),
            retry_at: None,
            logged: HashMap::new(),
        };
        threads::spawn_essential(move || writer.serve(&queue))?;
        Ok(Self { jobs, progress })
    }

    /// Queues the rules' changes to be logged and saved. It never blocks, so it can be called under the rules' lock.
    pub fn queue_changes(&self, changes: Vec<HostCommand>) {
        self.progress.queued.lock().push_back(Instant::now());
        self.send(Job::Changes(changes));
    }

    /// Waits until each queued change has been saved or has failed, or until the deadline. It reports neither.
    pub fn wait_for_changes(&self, deadline: &Deadline) {
        if self.is_behind(Duration::ZERO) {
            let _ = self.submit(|_| Ok(())).wait_until(deadline);
        }
    }

    /// Whether some changes have been waiting for at least this long to be tried.
    pub fn is_behind(&self, time: Duration) -> bool {
        self.progress.queued.lock().front().is_some_and(|queued| queued.elapsed() >= time)
    }

    /// Returns why some changes could not be saved, until they have been.
    pub fn save_error(&self) -> Option<String> {
        self.progress.error.lock().clone()
    }

    /// Makes every change so far durable, trying again those that failed.
    pub fn flush(&self) -> Pending<()> {
        self.submit_to_writer(Writer::save_changes)
    }

    /// Runs `work` on the store, and waits for its result.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> handrail_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(work).wait()
    }

    /// Queues `work` to be run on the store. It never blocks.
    pub fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> handrail_store::Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.submit_to_writer(|writer| work(&mut writer.store))
    }

    /// Queues `work` for the thread, which logs a failure.
    fn submit_to_writer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> handrail_store::Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (done, outcome) = mpsc::sync_channel(1);
        self.send(Job::Work(Box::new(move |writer| {
            let result = work(writer).map_err(Refusal::from);
            if let Err(refusal) = &result {
                tracing::error!("the store failed: {}", refusal.log_text());
            }
            // No one may be waiting.
            let _ = done.send(result);
        })));
        Pending(outcome)
    }

    /// Sends a job to the thread, which lives for as long as this handle does.
    fn send(&self, job: Job) {
        let _ = self.jobs.send(job);
    }
}

impl Writer {
    /// Runs jobs until the handle is dropped. While changes are unsaved, it tries them again from time to time.
    fn serve(mut self, jobs: &mpsc::Receiver<Job>) {
        loop {
            let wait = self.retry_at.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
            match jobs.recv_timeout(wait) {
                Ok(job) => self.run_job(job, jobs),
                Err(RecvTimeoutError::Timeout) => self.save_changes_if_due(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Runs a job. Changes are saved together with those that wait directly behind them, for one wait on the disk.
    fn run_job(&mut self, job: Job, waiting: &mpsc::Receiver<Job>) {
        let mut batches = 0;
        let mut next_work = None;
        for job in std::iter::once(job).chain(waiting.try_iter()).take(MAX_BATCHES_AT_ONCE) {
            match job {
                Job::Changes(changes) => {
                    batches += 1;
                    for change in changes {
                        self.log(&change);
                        self.unsaved.push_back(change);
                    }
                }
                Job::Work(work) => {
                    next_work = Some(work);
                    break;
                }
            }
        }
        if batches > 0 {
            self.save_changes_if_due();
            self.progress.queued.lock().drain(..batches);
        }
        if let Some(work) = next_work {
            work(self);
        }
    }

    /// Tries to save the changes, unless that has just failed. Only the first of a run of failures is logged.
    fn save_changes_if_due(&mut self) {
        let retry_at = self.retry_at;
        if retry_at.is_some_and(|at| Instant::now() < at) {
            return;
        }
        match self.save_changes() {
            Err(error) if retry_at.is_none() => {
                tracing::error!(%error, "a session's record could not be saved")
            }
            Ok(()) if retry_at.is_some() => tracing::info!("every change has now been saved"),
            _ => {}
        }
    }

    /// Saves the changes, and records whether that worked.
    fn save_changes(&mut self) -> handrail_store::Result<()> {
        let result = self.save_in_order();
        self.retry_at = result.is_err().then(|| Instant::now() + RETRY_INTERVAL);
        *self.progress.error.lock() = result.as_ref().err().map(ToString::to_string);
        result
    }

    /// Saves the unsaved changes in order: all of them, or none.
    fn save_in_order(&mut self) -> handrail_store::Result<()> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        self.store.in_transaction(|store| {
            for change in &self.unsaved {
                match change {
                    HostCommand::Save(record) => store.save_session(record)?,
                    HostCommand::SaveTombstone(tombstone) => store.save_tombstone(tombstone)?,
                    HostCommand::LiftTombstone(tombstone) => store.lift_tombstone(tombstone)?,
                    HostCommand::SaveEnabled(enabled) => store.save_enabled(*enabled)?,
                    HostCommand::Revoke(..) | HostCommand::CleanUp(_) => {}
                }
            }
            Ok(())
        })?;
        self.unsaved.clear();
        Ok(())
    }

    /// Logs a change. Tombstones are logged without their names, which callers choose.
    fn log(&mut self, change: &HostCommand) {
        match change {
            HostCommand::Save(record) => self.log_state_change(record),
            HostCommand::SaveTombstone(_) => {
                tracing::info!("a stopped turn or client is barred from starting again")
            }
            HostCommand::LiftTombstone(_) => tracing::info!("a stopped client may start again"),
            HostCommand::SaveEnabled(true) => tracing::info!("Handrail was enabled"),
            HostCommand::SaveEnabled(false) => tracing::info!("Handrail was disabled"),
            HostCommand::Revoke(..) | HostCommand::CleanUp(_) => {}
        }
    }

    /// Logs the session's state, its reason and its access, unless they are as last logged.
    fn log_state_change(&mut self, record: &SessionRecord) {
        let now = (record.state, record.state_reason, record.access);
        if self.logged.insert(record.id.clone(), now) == Some(now) {
            return;
        }
        if record.state == SessionState::Closed {
            self.logged.remove(&record.id);
        }
        tracing::info!(
            session = %record.id,
            machine = record.machine(),
            desktop = %record.desktop,
            access = %record.access,
            generation = record.generation,
            reason = record.state_reason.map(tracing::field::display),
            "the session is {}",
            record.state
        );
    }
}
