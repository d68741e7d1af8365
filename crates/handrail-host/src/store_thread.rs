//! The one thread that uses the database, so that whoever changes the rules need not wait for the disk.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use handrail_contract::{Access, Reason, Refusal, SessionState};
use handrail_core::{HostCommand, SessionId, SessionRecord};
use handrail_desktop::Result;
use handrail_store::Store;

/// Work for the store's thread.
type Job = Box<dyn FnOnce(&mut Writer) + Send>;

/// The handle to the store's thread. Jobs run in the order in which they were sent, so a read sees every earlier change.
pub(crate) struct StoreThread {
    jobs: mpsc::Sender<Job>,
    /// How many batches of changes have been queued, and not yet tried.
    queued: Arc<AtomicUsize>,
}

/// What the store's thread owns.
struct Writer {
    store: Store,
    /// The rules' changes that are not yet saved, oldest first. One that fails stays, and is tried again with the next.
    unsaved: VecDeque<HostCommand>,
    /// What was last logged of each session that is not closed.
    logged: HashMap<SessionId, (SessionState, Option<Reason>, Access)>,
}

impl StoreThread {
    /// Starts the thread, which ends when this handle is dropped.
    pub fn start(store: Store) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let mut writer = Writer { store, unsaved: VecDeque::new(), logged: HashMap::new() };
        std::thread::spawn(move || {
            for job in queue {
                job(&mut writer);
            }
        });
        Self { jobs, queued: Arc::default() }
    }

    /// Queues the rules' changes to be logged and saved. It never blocks, so it can be called under the rules' lock.
    pub fn queue_changes(&self, changes: Vec<HostCommand>) {
        let queued = self.queued.clone();
        queued.fetch_add(1, Ordering::SeqCst);
        let job = move |writer: &mut Writer| {
            for change in changes {
                writer.log(&change);
                writer.unsaved.push_back(change);
            }
            if let Err(error) = writer.save_changes() {
                tracing::error!(%error, "a session's record could not be saved");
            }
            queued.fetch_sub(1, Ordering::SeqCst);
        };
        // If the thread has died, every later use of the store reports it.
        let _ = self.jobs.send(Box::new(job));
    }

    /// Waits until each queued change has been tried once. A failure is logged, and is not reported here.
    pub fn wait_for_changes(&self) {
        if self.queued.load(Ordering::SeqCst) > 0 {
            let _ = self.run(|_| Ok(()));
        }
    }

    /// Makes every change so far durable, trying again those that failed.
    pub fn flush(&self) -> Result<()> {
        self.run_on_writer(Writer::save_changes)
    }

    /// Runs `work` on the store, and waits for its result.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> handrail_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_on_writer(|writer| work(&mut writer.store))
    }

    /// Sends `work` to the thread, waits for its result, and logs a failure.
    fn run_on_writer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> handrail_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, outcome) = mpsc::sync_channel(1);
        // A job that cannot be sent is dropped, which the receiver reports.
        let _ = self.jobs.send(Box::new(move |writer| drop(done.send(work(writer)))));
        let result = match outcome.recv() {
            Ok(result) => result.map_err(Refusal::from),
            Err(error) => {
                Err(Reason::StorageUnavailable.because("the store's thread has ended").caused_by(error))
            }
        };
        if let Err(refusal) = &result {
            tracing::error!("the store failed: {}", refusal.log_text());
        }
        result
    }
}

impl Writer {
    /// Saves the unsaved changes in order, and stops at the first that fails.
    fn save_changes(&mut self) -> handrail_store::Result<()> {
        while let Some(change) = self.unsaved.front() {
            match change {
                HostCommand::Save(record) => self.store.save_session(record)?,
                HostCommand::SaveTombstone(tombstone) => self.store.save_tombstone(tombstone)?,
                HostCommand::LiftTombstone(tombstone) => self.store.lift_tombstone(tombstone)?,
                HostCommand::SaveEnabled(enabled) => self.store.save_enabled(*enabled)?,
                HostCommand::Revoke(..) | HostCommand::CleanUp(_) => {}
            }
            self.unsaved.pop_front();
        }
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
