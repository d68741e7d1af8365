//! Holds the rules behind one lock, and carries out their commands.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use handrail_contract::{Cleanup, Reason, limits};
use handrail_core::{HostCommand, LeaseId, Policy, Rules, SessionId, SessionRecord, Time};
use handrail_desktop::{Deadline, Result};
use handrail_ipc::Home;
use handrail_ipc::config::Config;
use handrail_os::threads::{self, Standby};
use handrail_store::Store;
use handrail_store::evidence::Evidence;
use parking_lot::{Condvar, Mutex};
use tokio_util::sync::CancellationToken;

use crate::desktop_handle::{DesktopHandle, SessionDesktop};
use crate::joined_machines::{JoinedMachines, LenderCommand};
use crate::settings::Settings;
use crate::store_thread::StoreThread;
use crate::{injected_panics, processes};

/// How long work that is part of a Stop waits for its changes to be saved. They are saved later all the same.
const SAVE_PATIENCE: Duration = Duration::from_secs(1);

/// What the coordinator's lock protects.
pub(crate) struct State {
    pub rules: Rules,
    /// The desktop of each session, until its cleanup is over.
    pub desktops: HashMap<SessionId, Arc<dyn DesktopHandle>>,
    /// For each lease, the token that wakes its call when it is revoked.
    pub revocations: HashMap<LeaseId, CancellationToken>,
}

/// The state that all of the host's parts share: the rules, the store, the evidence and the configuration.
///
/// The lock on the rules is never held across I/O, so a Stop waits for nothing.
pub(crate) struct Coordinator {
    pub store: StoreThread,
    pub evidence: Mutex<Evidence>,
    pub home: Home,
    pub settings: Settings,
    state: Mutex<State>,
    /// Notified after every update of the state.
    changed: Condvar,
    /// Notified when a start has left a pool's queue. Many may wait there, and no other update concerns them.
    dequeued: Condvar,
    /// Cleans sessions up when no other thread can be started.
    cleaner: Standby,
    lenders: OnceLock<Weak<dyn JoinedMachines>>,
    started: Instant,
}

impl Coordinator {
    /// Loads the rules' durable state, and starts the store's thread.
    pub fn start(store: Store, home: Home) -> Result<Arc<Self>> {
        let rules = Rules::new(store.tombstones()?, store.is_enabled()?);
        let no_thread = |error| Reason::ResourceExhausted.caused_by(error);
        Ok(Arc::new(Self {
            store: StoreThread::start(store).map_err(no_thread)?,
            evidence: Mutex::new(Evidence::new(&home.state)),
            settings: Settings::new(home.clone()),
            home,
            state: Mutex::new(State { rules, desktops: HashMap::new(), revocations: HashMap::new() }),
            changed: Condvar::new(),
            dequeued: Condvar::new(),
            cleaner: Standby::start().map_err(no_thread)?,
            lenders: OnceLock::new(),
            started: Instant::now(),
        }))
    }

    /// Returns the time on the rules' clock.
    pub fn now(&self) -> Time {
        self.started.elapsed()
    }

    /// Asks the rules a question that changes nothing.
    pub fn read<T>(&self, question: impl FnOnce(&Rules) -> T) -> T {
        injected_panics::point();
        question(&self.state.lock().rules)
    }

    /// Reads the rules and the desktops at one moment.
    pub fn inspect<T>(&self, question: impl FnOnce(&State) -> T) -> T {
        question(&self.state.lock())
    }

    /// Tells the rules of an event, and carries out the commands that follow from it.
    pub fn decide<T>(self: &Arc<Self>, event: impl FnOnce(&mut Rules, Time) -> T) -> T {
        self.update(|state, now| event(&mut state.rules, now))
    }

    /// Changes the state under the lock, and carries out the rules' commands.
    ///
    /// Every revocation is made before anyone else sees the new state. Saving and cleanup go on in other threads.
    pub fn update<T>(self: &Arc<Self>, change: impl FnOnce(&mut State, Time) -> T) -> T {
        injected_panics::point();
        let mut state = self.state.lock();
        let now = self.now();
        state.rules.enforce_hub_policy(now);
        let departures = state.rules.queue_departures();
        let outcome = change(&mut state, now);
        state.rules.enforce_hub_policy(now);
        state.rules.refuse_barred_starts();
        if state.rules.queue_departures() != departures {
            self.dequeued.notify_all();
        }
        let mut to_save = Vec::new();
        let mut to_end_remotely = Vec::new();
        while let Some(command) = state.rules.poll_command() {
            match command {
                HostCommand::Revoke(session, lease) => state.revoke(&session, lease),
                HostCommand::CleanUp(session)
                    if state.rules.record(&session).is_some_and(|record| record.lender.is_some()) =>
                {
                    to_end_remotely.push(session);
                }
                HostCommand::CleanUp(session) => {
                    let coordinator = self.clone();
                    self.cleaner.run(move || threads::abort_on_panic(|| coordinator.clean_up(&session)));
                }
                for_store => to_save.push(for_store),
            }
        }
        if !to_end_remotely.is_empty() {
            // One thread serves them all, since a Stop may end thousands.
            let coordinator = self.clone();
            self.cleaner
                .run(move || threads::abort_on_panic(|| coordinator.end_on_lenders(&to_end_remotely)));
        }
        if !to_save.is_empty() {
            self.store.queue_changes(to_save);
        }
        drop(state);
        self.changed.notify_all();
        outcome
    }

    /// Waits until `poll` returns something, or returns `None` at the deadline.
    ///
    /// `poll` runs under the lock after every update. It may take a place in a queue, but must cause no commands.
    pub fn wait_for<T>(
        &self,
        deadline: &Deadline,
        mut poll: impl FnMut(&mut Rules) -> Option<T>,
    ) -> Option<T> {
        let mut state = self.state.lock();
        loop {
            let outcome = poll(&mut state.rules);
            if outcome.is_some() || deadline.has_expired() {
                return outcome;
            }
            // Cancelling a call goes through `update`, and so wakes this too.
            self.changed.wait_until(&mut state, deadline.at);
        }
    }

    /// Waits until the condition holds. Returns false if the deadline came first.
    pub fn wait_until(&self, deadline: &Deadline, mut condition: impl FnMut(&Rules) -> bool) -> bool {
        self.wait_for(deadline, |rules| condition(rules).then_some(())).is_some()
    }

    /// Waits until a start has left its pool's queue, or the deadline expires.
    pub fn wait_while_queued(&self, id: &SessionId, deadline: &Deadline) {
        let mut state = self.state.lock();
        while state.rules.is_queued(id) && !deadline.has_expired() {
            self.dequeued.wait_until(&mut state, deadline.at);
        }
    }

    /// Wakes the starts that wait for a pool, because one of their calls may have been cancelled.
    pub fn wake_queued_starts(&self) {
        self.dequeued.notify_all();
    }

    /// Returns a session's desktop, unless it is still starting or has been cleaned up.
    pub fn desktop(&self, id: &SessionId) -> Option<Arc<SessionDesktop>> {
        self.state.lock().desktops.get(id)?.desktop().cloned()
    }

    /// Whether any session still has a desktop.
    pub fn has_desktops(&self) -> bool {
        !self.state.lock().desktops.is_empty()
    }

    /// Loads a session from the store if it ended so long ago that it is no longer in memory.
    pub fn load_session(self: &Arc<Self>, id: &SessionId) -> Result<()> {
        if self.read(|rules| rules.record(id).is_some()) {
            return Ok(());
        }
        let id = id.clone();
        let record = self.store.run(move |store| store.session(&id))?;
        let record = record.ok_or_else(handrail_core::no_such_session)?;
        self.decide(|rules, now| rules.handle_restore(now, record));
        Ok(())
    }

    /// Reads the configuration afresh, so that a stricter policy reaches running sessions at their next call.
    pub fn reload_config(self: &Arc<Self>) -> Result<Arc<Config>> {
        let config = self.settings.reload()?;
        self.decide(|rules, _| rules.handle_access_ceiling(config.policy.access));
        Ok(config)
    }

    /// Reloads the configuration for a session that is running. While the file has a mistake, the last good one holds.
    pub fn refresh_config(self: &Arc<Self>) {
        // The mistake has been logged, and `status` shows it.
        let _ = self.reload_config();
    }

    /// Waits until the changes so far have been saved or have failed, but not for long.
    pub fn wait_briefly_for_save(&self) {
        self.store.wait_for_changes(&Deadline::after(SAVE_PATIENCE));
    }

    /// Stops the sessions whose ledgers `handrail stop` has marked, because it got no answer from this service.
    pub fn apply_stop_marks(self: &Arc<Self>) {
        let mut guardians = Vec::new();
        for (id, handle) in &self.state.lock().desktops {
            guardians.extend(handle.desktop().map(|desktop| (id.clone(), desktop.guardian.clone())));
        }
        for (id, guardian) in guardians {
            if guardian.is_marked_stopped() {
                self.decide(|rules, _| rules.handle_final_stop(&id, Reason::UserStopped));
            }
        }
    }

    /// Returns the policy as it was last read.
    pub fn policy(&self) -> Policy {
        self.settings.current().policy.clone()
    }

    /// Connects the hub, through which sessions on joined machines are paused, resumed and ended.
    pub fn set_joined_machines(&self, lenders: Weak<dyn JoinedMachines>) {
        self.lenders.get_or_init(|| lenders);
    }

    /// Returns the hub, if one is connected.
    pub fn joined_machines(&self) -> Option<Arc<dyn JoinedMachines>> {
        self.lenders.get()?.upgrade()
    }

    /// Passes a decision on to the lenders of those sessions that have one. It tells all of them before it waits for any.
    pub fn tell_lenders(&self, sessions: &[SessionId], command: impl Fn(&SessionRecord) -> LenderCommand) {
        let Some(lenders) = self.joined_machines() else { return };
        let deadline = Instant::now() + limits::CLEANUP;
        let commands: Vec<_> = self.read(|rules| {
            let records = sessions.iter().filter_map(|id| rules.record(id));
            records
                .filter_map(|record| Some((record.lender.clone()?, record.id.clone(), command(record))))
                .collect()
        });
        let confirmations: Vec<_> =
            commands.iter().map(|(lender, id, command)| lenders.send_command(lender, id, *command)).collect();
        for confirmation in confirmations {
            // What came of it is in the lender's reports, or in their absence.
            let _ = confirmation.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        }
    }

    /// Has their lenders end sessions that are ending here, and quarantines those for which no proof comes.
    fn end_on_lenders(self: Arc<Self>, sessions: &[SessionId]) {
        self.tell_lenders(sessions, |record| {
            LenderCommand::End(record.state_reason.unwrap_or(Reason::Cancelled))
        });
        self.decide(|rules, _| {
            for id in sessions {
                rules.handle_cleanup_unproven(id);
            }
        });
    }

    /// Releases, destroys and measures a session that is ending, and gives the rules the result.
    fn clean_up(self: Arc<Self>, id: &SessionId) {
        let Some(record) = self.read(|rules| rules.record(id).cloned()) else { return };
        let deadline = Deadline::after(limits::CLEANUP);
        let handle = self.state.lock().desktops.get(id).cloned();
        let cleanup = match &handle {
            Some(handle) => handle.destroy(&deadline),
            None => Cleanup::default(),
        };
        // Read again, because a desktop that was still starting may have recorded more processes.
        let recorded = self.read(|rules| rules.record(id).map(|record| record.processes.clone()));
        let are_gone = record.is_attached()
            || (cleanup.complete != Some(false)
                && processes::wait_until_gone(&recorded.unwrap_or_default(), &deadline));
        if are_gone {
            self.home.discard_working_files(&id.0);
        }
        for (finding, cause) in &cleanup.checks {
            tracing::info!(session = %id, "cleanup could not measure {finding}: {cause}");
        }
        self.update(|state, _| {
            state.desktops.remove(id);
            state.rules.handle_cleanup(id, cleanup, are_gone);
        });
    }
}

impl State {
    /// Cuts a lease's work short: first its input in the guardian, then its call.
    fn revoke(&self, session: &SessionId, lease: LeaseId) {
        let Some(revocation) = self.revocations.get(&lease) else { return };
        if self.rules.sends_input(lease)
            && let Some(desktop) = self.desktops.get(session).and_then(|handle| handle.desktop())
        {
            desktop.guardian.revoke(lease);
        }
        revocation.cancel();
    }
}
