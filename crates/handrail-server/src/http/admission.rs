//! Limits how many authenticated requests run at once.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use handrail_contract::{LimitKind, Refusal};
use handrail_core::Principal;
use parking_lot::Mutex;
use tokio_util::task::task_tracker::{TaskTracker, TaskTrackerToken};

use super::connection::{Connection, max_connections};

const MAX_CALLS_PER_TOKEN: usize = 256;

/// Which limit on concurrent requests applies to a route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConcurrencyLimit {
    /// The limits for each token and for all tokens together.
    Standard,
    /// Slightly higher limits, so that an agent that has reached them can still end a session.
    WithStopReserve,
    /// No limit, and the request does not count against others. This is for the admin's routes.
    Unlimited,
}

/// Tracks the authenticated requests in progress, and refuses those over the limits.
#[derive(Default)]
pub(super) struct Admission {
    /// One entry for each limited request in progress.
    principals: Mutex<Vec<Principal>>,
    all_requests: TaskTracker,
}

/// Counts one request as in progress until it is dropped.
pub(super) struct AdmissionGuard {
    admission: Arc<Admission>,
    connection: Arc<Connection>,
    counted_for: Option<Principal>,
    _tracked: TaskTrackerToken,
}

impl Admission {
    /// Admits a request if the limits allow it. Its connection is not evicted while the guard lives.
    pub fn admit(
        self: &Arc<Self>,
        principal: &Principal,
        limit: ConcurrencyLimit,
        connection: &Arc<Connection>,
    ) -> Result<AdmissionGuard, Refusal> {
        let mut counted_for = None;
        if limit != ConcurrencyLimit::Unlimited {
            let reserve = if limit == ConcurrencyLimit::WithStopReserve { max_connections() / 16 } else { 0 };
            let mut principals = self.principals.lock();
            check_room(&principals, principal, reserve)?;
            principals.push(principal.clone());
            counted_for = Some(principal.clone());
        }
        connection.active_requests.fetch_add(1, Ordering::Relaxed);
        Ok(AdmissionGuard {
            admission: self.clone(),
            connection: connection.clone(),
            counted_for,
            _tracked: self.all_requests.token(),
        })
    }

    /// Refuses a request that has been admitted only thanks to the reserve for Stops, and has turned out to be none.
    pub fn check_outside_stop_reserve(&self, principal: &Principal) -> Result<(), Refusal> {
        // The request itself is counted already.
        check_room(&self.principals.lock(), principal, 1)
    }

    /// Waits until no admitted request is in progress.
    pub async fn wait_until_idle(&self) {
        self.all_requests.close();
        self.all_requests.wait().await;
    }
}

/// Refuses one more request of this principal's beside those `in_progress`, with the limits raised by `reserve`.
fn check_room(in_progress: &[Principal], principal: &Principal, reserve: usize) -> Result<(), Refusal> {
    // This is below the limit on connections, so that some are left for a Stop.
    let max_calls = max_connections() * 3 / 4;
    let own_calls = in_progress.iter().filter(|other| *other == principal).count();
    if in_progress.len() >= max_calls + reserve || own_calls >= MAX_CALLS_PER_TOKEN + reserve {
        return Err(LimitKind::Concurrency.exceeded(format!(
            "at most {MAX_CALLS_PER_TOKEN} calls at once for a token, and {max_calls} for all"
        )));
    }
    Ok(())
}

impl Drop for AdmissionGuard {
    fn drop(&mut self) {
        self.connection.active_requests.fetch_sub(1, Ordering::Relaxed);
        let Some(principal) = &self.counted_for else { return };
        let mut principals = self.admission.principals.lock();
        if let Some(index) = principals.iter().position(|other| other == principal) {
            principals.swap_remove(index);
        }
    }
}
