//! The state of one running `handrail join`, which outlasts its connections.

use std::sync::Arc;
use std::time::{Duration, Instant};

use handrail_contract::Grant;
use handrail_core::Origin;
use handrail_host::{Client, Host, LenderSessions};
use handrail_ipc::Home;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::registration::HubRegistration;

/// How often the lender asks for policy. The `join` command must have asked for its status as recently.
pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
/// How often a condition that sends no notification is checked, such as the policy's age.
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
}

impl ActiveJoin {
    /// Whether the `join` command has lately shown that it is not frozen.
    pub fn is_command_alive(&self) -> bool {
        self.state.lock().last_heartbeat.elapsed() < HEARTBEAT_INTERVAL
    }

    /// Waits for the cleanup of the hub's sessions that are ending, whatever ended them.
    pub fn wait_for_cleanup(&self) {
        self.host.sessions.wait_until_ended(&self.sessions.ids(""));
    }
}
