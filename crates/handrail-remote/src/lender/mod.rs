//! The lender: this machine's membership of a hub. The service holds the channel for as long as `join` runs.

mod active_join;
mod connection;
mod files;
mod reconnect;
mod registration;
mod reporter;
mod requests;

use std::sync::{Arc, mpsc};
use std::time::Instant;

use handrail_contract::{Grant, JoinStatus, Reason, Refusal, SessionState, limits};
use handrail_core::{LenderEvent, Origin};
use handrail_host::{Call, Host};
use handrail_ipc::Home;
use handrail_ipc::wire::invalid;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::active_join::{ActiveJoin, JoinState};
use self::reconnect::{Pairing, stay_connected};
use self::registration::HubRegistration;
use crate::protocol::Invite;

/// This service in its role as a lender: it serves `handrail join` and `handrail leave`.
pub struct Lending {
    host: Arc<Host>,
    home: Home,
    /// Held while a join begins or ends.
    change_lock: Mutex<()>,
    /// The latest join, which may have ended.
    latest: Mutex<Option<Arc<JoinThread>>>,
}

/// A join, with the thread that keeps it connected.
struct JoinThread {
    join: Arc<ActiveJoin>,
    /// Disconnects when the thread has ended.
    finished: Mutex<Option<mpsc::Receiver<()>>>,
}

impl Lending {
    /// Creates a lender that is not yet connected.
    pub fn new(host: Arc<Host>, home: Home) -> Self {
        Self { host, home, change_lock: Mutex::default(), latest: Mutex::default() }
    }

    /// Starts lending. With an invite, it returns once the hub has accepted it.
    pub fn join(
        &self,
        call: &Call,
        invite: Option<String>,
        ceiling: Option<Grant>,
    ) -> Result<JoinStatus, Refusal> {
        let _changing = self.change_lock.lock();
        if self.is_running() {
            return Err(Reason::DesktopBusy.because("`handrail join` runs already"));
        }
        let mut invite = invite.map(|text| text.parse::<Invite>()).transpose()?;
        let earlier = HubRegistration::load(&self.home)?;
        // A worker that starts again keeps its credential, and so can still give proof of its earlier sessions.
        invite.take_if(|invite| earlier.as_ref().is_some_and(|earlier| earlier.is_enrolled_with(invite)));
        let mut registration = match (&invite, earlier) {
            (Some(_), Some(earlier)) if !earlier.revoked && !earlier.is_pool_worker() => {
                return Err(invalid(
                    "this machine has joined a hub. `handrail join` alone reconnects, and `handrail leave` frees it",
                ));
            }
            (Some(invite), _) => HubRegistration::new(invite),
            (None, Some(earlier)) => earlier,
            (None, None) => return Err(invalid("this machine has joined no hub: give an invite")),
        };
        registration.ceiling = ceiling.unwrap_or(registration.ceiling);
        if registration.is_pool_worker() {
            if registration.ceiling.screen.is_some() {
                return Err(invalid("a pool has isolated desktops only. Leave out --screen"));
            }
            registration.ceiling.isolated = true;
            // A worker that failed every start at once would always have the most room, and be sent them all.
            self.host.local.check_makes_desktops()?;
        }
        self.check_can_lend(call, registration.ceiling)?;
        if invite.is_none() && ceiling.is_some() {
            registration.save(&self.home)?;
        }
        let thread = self.spawn_join(call, registration, invite.map(|invite| invite.secret), false)?;
        *self.latest.lock() = Some(thread);
        self.status(call)
    }

    /// Returns the state of lending. A call from the `join` command also counts as its heartbeat.
    pub fn status(&self, call: &Call) -> Result<JoinStatus, Refusal> {
        let mut status = JoinStatus::default();
        let registration = match self.running() {
            Some(thread) => {
                if let Some(worker) = thread.join.worker_state() {
                    status.capacity = Some(worker.capacity.into());
                    status.draining = Some(worker.draining);
                }
                let mut state = thread.join.state.lock();
                if thread.join.origin == call.caller().origin {
                    state.last_heartbeat = Instant::now();
                }
                status.running = true;
                status.connected = state.level.is_some();
                status.level = state.level;
                status.problem = state.problem.clone();
                Some(state.registration.clone())
            }
            None => HubRegistration::load(&self.home)?,
        };
        if let Some(registration) = registration {
            status.registered = !registration.revoked;
            status.ceiling = Some(registration.ceiling);
            status.hub = Some(registration.hub.url);
            status.fingerprint = registration.hub.fingerprint;
            status.borrower = registration.borrower;
            status.machine = Some(registration.machine);
        }
        status.sessions = self.host.lender_sessions().summaries("");
        status.sessions.retain(|session| session.state != SessionState::Closed);
        status.quiescent = status.sessions.is_empty();
        Ok(status)
    }

    /// Has a pool's worker take no new session. Its hub revokes it once the last has ended.
    pub fn drain(&self) {
        if let Some(thread) = self.running() {
            thread.join.state.lock().is_draining = true;
        }
    }

    /// Ends the hub's sessions and then the connection, if this client is the one that joined.
    pub fn end_join(&self, origin: &Origin, reason: Reason) {
        let own_join = || self.latest.lock().clone().filter(|thread| thread.join.origin == *origin);
        // Any other client must not wait for the lock.
        if own_join().is_none() {
            return;
        }
        let _changing = self.change_lock.lock();
        if let Some(thread) = own_join() {
            thread.end(reason);
        }
    }

    /// Leaves the hub: tells it if it can be reached, and forgets it either way.
    pub fn leave(&self, call: &Call) -> Result<JoinStatus, Refusal> {
        let _changing = self.change_lock.lock();
        let stored = HubRegistration::load(&self.home)?
            .ok_or_else(|| Reason::NotFound.because("this machine has joined no hub"))?;
        let thread = match self.running() {
            Some(thread) => thread,
            None => {
                self.spawn_join(call, HubRegistration { ceiling: Grant::default(), ..stored }, None, true)?
            }
        };
        thread.join.state.lock().is_leaving = true;
        thread.end(Reason::AccessDenied);
        HubRegistration::delete(&self.home)?;
        let mut status = self.status(call)?;
        let state = thread.join.state.lock();
        status.problem = if state.registration.revoked { None } else { state.problem.clone() };
        Ok(status)
    }

    /// Whether `handrail join` is running.
    pub fn is_running(&self) -> bool {
        self.running().is_some()
    }

    /// Returns the latest join, unless it has ended.
    fn running(&self) -> Option<Arc<JoinThread>> {
        self.latest.lock().clone().filter(|thread| !thread.join.ending.is_cancelled())
    }

    /// Refuses a ceiling that lends nothing, or something that this machine cannot offer.
    fn check_can_lend(&self, call: &Call, ceiling: Grant) -> Result<(), Refusal> {
        if ceiling == Grant::default() {
            return Err(invalid("say what to lend: --screen LEVEL, --isolated, or both"));
        }
        if ceiling.isolated {
            self.host.local.check_offers_isolated()?;
        }
        if ceiling.screen.is_some() && !self.host.local.is_attended() {
            return Err(Reason::AccessDenied.because("an unattended display is never lent"));
        }
        if ceiling.screen.is_some() && !self.host.local.knows_a_display(&call.client().login)? {
            return Err(Reason::PrerequisiteMissing
                .because("no display is known. Run this in a terminal on the screen to be lent"));
        }
        Ok(())
    }

    /// Starts the thread that connects to the hub. With an invite's secret, it waits for the hub to accept that.
    fn spawn_join(
        &self,
        call: &Call,
        registration: HubRegistration,
        invite_secret: Option<String>,
        is_leaving: bool,
    ) -> Result<Arc<JoinThread>, Refusal> {
        let is_pool_worker = registration.is_pool_worker();
        let sessions = self.host.lender_sessions();
        sessions.handle(LenderEvent::JoinBegan { is_pool_worker });
        let state = JoinState {
            registration,
            level: None,
            problem: None,
            last_heartbeat: Instant::now(),
            // A pool has no use for a worker that has ended.
            is_leaving: is_leaving || is_pool_worker,
            is_draining: false,
            grace: None,
            policy_asked: sessions.now(),
        };
        let join = Arc::new(ActiveJoin {
            host: self.host.clone(),
            sessions,
            home: self.home.clone(),
            client: call.client().clone(),
            origin: call.caller().origin.clone(),
            state: Mutex::new(state),
            ending: CancellationToken::new(),
        });
        let (alive, finished) = mpsc::channel::<()>();
        let (failure, pairing_failure) = mpsc::channel();
        let pairing = invite_secret.map(|secret| Pairing { secret, failure });
        let thread_join = join.clone();
        let exhausted = |error| Reason::ResourceExhausted.caused_by(error);
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(exhausted)?;
        handrail_os::threads::spawn_essential(move || {
            runtime.block_on(stay_connected(thread_join, pairing));
            drop(runtime);
            drop(alive);
        })
        .map_err(exhausted)?;
        if let Ok(refusal) = pairing_failure.recv() {
            return Err(refusal);
        }
        Ok(Arc::new(JoinThread { join, finished: Mutex::new(Some(finished)) }))
    }
}

impl JoinThread {
    /// Ends the hub's sessions, waits for their cleanup, and then ends the connection.
    fn end(&self, reason: Reason) {
        // The ceiling falls first, so that no later policy lets a session start.
        self.join.state.lock().registration.ceiling = Grant::default();
        self.join.sessions.handle(LenderEvent::JoinEnded(reason));
        self.join.wait_for_cleanup();
        self.join.ending.cancel();
        let finished = self.finished.lock().take();
        if let Some(finished) = finished
            && finished.recv_timeout(2 * limits::CLEANUP) == Err(mpsc::RecvTimeoutError::Timeout)
        {
            tracing::warn!("the connection to the hub is slow to end");
        }
    }
}
