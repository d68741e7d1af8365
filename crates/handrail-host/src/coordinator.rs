//! Holds the rules, and carries out their orders. Its lock is never held across I/O, so Stop waits for nothing.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use handrail_contract::{Cleanup, limits};
use handrail_core::{HostCommand, LeaseId, Rules, SessionId, Time};
use handrail_desktop::Deadline;
use handrail_store::Store;
use handrail_store::evidence::Evidence;
use parking_lot::{Condvar, Mutex};
use tokio_util::sync::CancellationToken;

use crate::slot::DesktopHandle;
use crate::{Result, processes};
use handrail_core::Policy;
use handrail_ipc::Home;
use handrail_ipc::config::Config;

/// No new deadline lies nearer than this, so the clock need not be woken for one.
const TIDYING: Duration = Duration::from_secs(60);

/// The work that a lease covers, as a revocation reaches it.
pub(crate) struct Work {
    pub session: SessionId,
    /// The session's own, or a watcher's.
    pub principal: handrail_core::Principal,
    pub revoked: CancellationToken,
    pub sends_input: bool,
}

pub(crate) struct State {
    pub rules: Rules,
    pub desktops: HashMap<SessionId, Arc<dyn DesktopHandle>>,
    pub work: HashMap<LeaseId, Work>,
    /// Orders for the store, oldest first. Those that fail stay, and are tried again with the next.
    unsaved: VecDeque<HostCommand>,
}

pub(crate) struct Coordinator {
    state: Mutex<State>,
    changed: Condvar,
    pub store: Mutex<Store>,
    pub evidence: Mutex<Evidence>,
    /// As last read without a mistake.
    pub config: Mutex<Arc<Config>>,
    pub lenders: std::sync::OnceLock<std::sync::Weak<dyn crate::JoinedMachines>>,
    home: Home,
    started: Instant,
}

impl Coordinator {
    pub fn start(store: Store, home: Home) -> Result<Arc<Self>> {
        let rules = Rules::new(store.tombstones()?, store.is_enabled()?);
        let state = State { rules, desktops: HashMap::new(), work: HashMap::new(), unsaved: VecDeque::new() };
        let (state, store) = (Mutex::new(state), Mutex::new(store));
        let coordinator = Arc::new(Self {
            state,
            changed: Condvar::new(),
            store,
            evidence: Mutex::new(Evidence::new(&home.state)),
            config: Mutex::default(),
            lenders: Default::default(),
            home,
            started: Instant::now(),
        });
        let for_clock = coordinator.clone();
        std::thread::spawn(move || for_clock.keep_time());
        Ok(coordinator)
    }

    pub fn now(&self) -> Time {
        self.started.elapsed()
    }

    pub fn policy(&self) -> Policy {
        self.config.lock().policy.clone()
    }

    /// Reads the configuration afresh, so that a stricter policy reaches running sessions at their next call.
    pub fn reload_config(self: &Arc<Self>) -> Result<Arc<Config>> {
        let config = Arc::new(Config::load(&self.home.config_file)?);
        *self.config.lock() = config.clone();
        self.decide(|rules, _| rules.handle_access_ceiling(config.policy.access));
        Ok(config)
    }

    pub fn look<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.state.lock())
    }

    pub fn decide<T>(self: &Arc<Self>, event: impl FnOnce(&mut Rules, Time) -> T) -> T {
        self.update(|state, now| event(&mut state.rules, now))
    }

    /// Every revocation that `event` causes is made before anyone else sees the new state.
    pub fn update<T>(self: &Arc<Self>, event: impl FnOnce(&mut State, Time) -> T) -> T {
        let mut state = self.state.lock();
        let now = self.now();
        state.rules.handle_lending(now);
        let outcome = event(&mut state, now);
        state.rules.handle_lending(now);
        let unsaved_before = state.unsaved.len();
        while let Some(order) = state.rules.poll_command() {
            match order {
                HostCommand::Revoke(session, lease) => state.revoke(&session, lease),
                HostCommand::CleanUp(session) => {
                    let coordinator = self.clone();
                    std::thread::spawn(move || coordinator.clean_up(&session));
                }
                for_store => state.unsaved.push_back(for_store),
            }
        }
        let has_more_to_save = state.unsaved.len() > unsaved_before;
        drop(state);
        if has_more_to_save && let Err(refusal) = self.save() {
            tracing::error!(%refusal, "a session's record could not be saved");
        }
        self.changed.notify_all();
        outcome
    }

    /// Makes every decision so far durable.
    pub fn save(&self) -> Result<()> {
        let mut store = self.store.lock();
        while let Some(order) = self.look(|state| state.unsaved.front().cloned()) {
            match order {
                HostCommand::Save(record) => store.save_session(&record)?,
                HostCommand::SaveTombstone(tombstone) => store.save_tombstone(&tombstone)?,
                HostCommand::LiftTombstone(tombstone) => store.lift_tombstone(&tombstone)?,
                HostCommand::SaveEnabled(enabled) => store.save_enabled(enabled)?,
                HostCommand::Revoke(..) | HostCommand::CleanUp(_) => {}
            }
            self.state.lock().unsaved.pop_front();
        }
        Ok(())
    }

    /// Waits for `ready` to give something. It may ask the rules, but must cause no orders.
    pub fn wait_for<T>(
        &self,
        deadline: &Deadline,
        mut ready: impl FnMut(&mut State) -> Option<T>,
    ) -> Option<T> {
        let mut state = self.state.lock();
        loop {
            let outcome = ready(&mut state);
            if outcome.is_some() || deadline.has_expired() {
                return outcome;
            }
            // Cancelling a call goes through `update`, and so wakes this too.
            self.changed.wait_until(&mut state, deadline.at);
        }
    }

    /// Brings a session that ended long ago back into memory.
    pub fn recall(self: &Arc<Self>, id: &SessionId) -> Result<()> {
        if self.look(|state| state.rules.record(id).is_none()) {
            let record = self.store.lock().session(id)?;
            let record = record.ok_or_else(handrail_core::no_such_session)?;
            self.decide(|rules, now| rules.handle_restore(now, record));
        }
        Ok(())
    }

    fn clean_up(self: Arc<Self>, id: &SessionId) {
        let borrowed =
            self.look(|state| state.rules.record(id).filter(|it| it.lender.is_some())?.state_reason);
        if let Some(reason) = borrowed {
            self.direct(std::slice::from_ref(id), crate::LenderCommand::End(reason));
            return self.decide(|rules, _| rules.handle_no_proof(id));
        }
        let deadline = Deadline::after(limits::CLEANUP);
        let slot = self.look(|state| state.desktops.get(id).cloned());
        let cleanup = slot.as_ref().map_or_else(Cleanup::default, |slot| slot.destroy(&deadline));
        let isolated =
            self.look(|state| state.rules.record(id).filter(|record| !record.is_attached()).cloned());
        let gone = isolated.is_none_or(|record| processes::all_gone(&record.processes, &deadline));
        if gone {
            self.home.discard_working_files(&id.0);
        }
        self.update(|state, _| {
            state.desktops.remove(id);
            state.rules.handle_cleanup(id, cleanup, gone);
        });
        tracing::info!(session = %id, "ended");
    }

    fn keep_time(self: Arc<Self>) {
        loop {
            let deadline = self.look(|state| state.rules.poll_deadline());
            std::thread::sleep(
                deadline.map_or(TIDYING, |deadline| deadline.saturating_sub(self.now()).min(TIDYING)),
            );
            self.decide(Rules::handle_time);
            let retention = crate::storage::retention(&self.config.lock());
            self.evidence.lock().expire(SystemTime::now() + TIDYING, retention);
        }
    }
}

impl State {
    pub fn is_sending(&self, session: &SessionId) -> bool {
        self.work.values().any(|work| work.sends_input && work.session == *session)
    }

    /// Input that has been fenced, and is still being let go of.
    pub fn is_letting_go(&self, session: &SessionId) -> bool {
        self.work
            .values()
            .any(|work| work.sends_input && work.session == *session && work.revoked.is_cancelled())
    }

    fn revoke(&self, session: &SessionId, lease: LeaseId) {
        let Some(work) = self.work.get(&lease) else { return };
        if work.sends_input
            && let Some(desktop) = self.desktops.get(session).and_then(|slot| slot.desktop())
        {
            desktop.guardian.revoke(lease);
        }
        work.revoked.cancel();
    }
}
