//! The state of one running `handrail join`, which outlasts its connections.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use handrail_contract::Grant;
use handrail_core::{LenderEvent, Origin, Time};
use handrail_host::{Client, Host, LenderSessions};
use handrail_ipc::Home;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::registration::HubRegistration;
use crate::protocol::control::WorkerState;

/// How often the lender asks for policy. The `join` command must have asked for its status as recently.
pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
/// How often a condition that sends no notification is checked.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// One running `handrail join`.
pub(super) struct ActiveJoin {
    pub host: Arc<Host>,
    pub sessions: LenderSessions,
    pub home: Home,
    /// The `join` command, whose login has the screen.
    pub client: Arc<Client>,
    pub origin: Origin,
    pub state: Mutex<JoinState>,
    /// Cancelled to make the connection send its last reports and end.
    pub ending: CancellationToken,
}

/// The part of an [`ActiveJoin`] that changes.
pub(super) struct JoinState {
    pub registration: HubRegistration,
    /// What the hub allows. It is set only while connected.
    pub level: Option<Grant>,
    /// Why the last connection failed.
    pub problem: Option<String>,
    /// When the `join` command last asked for its status. If it stops asking, the policy is left to go stale.
    pub last_heartbeat: Instant,
    /// Whether to ask the hub to forget this machine at the end.
    pub is_leaving: bool,
    /// Whether a pool's worker takes no new session, and is to leave after its last.
    pub is_draining: bool,
    /// For a pool's worker: how long its hub lets it be away.
    pub grace: Option<Duration>,
    /// When this machine asked for the latest policy that it has received.
    pub policy_asked: Time,
}

impl ActiveJoin {
    /// Whether the `join` command has lately shown that it is not frozen.
    pub fn is_command_alive(&self) -> bool {
        self.state.lock().last_heartbeat.elapsed() < HEARTBEAT_INTERVAL
    }

    /// Returns what a pool's worker tells its hub, or `None` on any other lender.
    pub fn worker_state(&self) -> Option<WorkerState> {
        let state = self.state.lock();
        let draining = state.is_draining;
        let lends_desktops = state.registration.ceiling.isolated;
        if !state.registration.is_pool_worker() {
            return None;
        }
        // The rules' lock, which is needed next, is taken before this one elsewhere.
        drop(state);
        let capacity = if draining || !lends_desktops { 0 } else { self.host.local.lendable_desktops() };
        Some(WorkerState { capacity: capacity.try_into().unwrap_or(u16::MAX), draining })
    }

    /// Ends the sessions of a pool's worker whenever it has not heard its hub for most of the time that it may be away.
    ///
    /// The rest of that time is for destroying them, so that none outlasts the moment at which the hub gives it up.
    pub async fn end_sessions_when_cut_off(&self) -> Infallible {
        loop {
            let end = {
                let state = self.state.lock();
                state.grace.map(|grace| state.policy_asked + grace * 3 / 4)
            };
            let time_left = end.map(|end| end.saturating_sub(self.sessions.now()));
            if time_left == Some(Duration::ZERO) {
                self.sessions.handle(LenderEvent::CutOff);
            }
            tokio::time::sleep(time_left.unwrap_or_default().max(POLL_INTERVAL)).await;
        }
    }

    /// Waits for the cleanup of the hub's sessions that are ending, whatever ended them.
    pub fn wait_for_cleanup(&self) {
        self.host.sessions.wait_until_ended(&self.sessions.ids(""));
    }
}
