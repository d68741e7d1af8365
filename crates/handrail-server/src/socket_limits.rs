//! What all clients of the socket share, so that together they cannot use up the service's descriptors or threads.

use std::sync::Arc;

use handrail_contract::{LimitKind, Refusal, limits};
use handrail_os::descriptors;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The most calls that may be in progress, not counting those that end input.
const MAX_CALLS: usize = 4 * limits::CALLS_AT_ONCE;
/// The most clients, where the limit on open files allows that many.
const MAX_CLIENTS: usize = 1_024;

/// Counts the socket's clients and their calls.
pub(crate) struct SocketLimits {
    clients: Arc<Semaphore>,
    calls: Arc<Semaphore>,
}

impl SocketLimits {
    /// Creates the limits of a socket that has no clients yet.
    pub fn new() -> Self {
        let clients = Semaphore::new(descriptors::share(8, MAX_CLIENTS));
        Self { clients: Arc::new(clients), calls: Arc::new(Semaphore::new(MAX_CALLS)) }
    }

    /// Counts a client until the result is dropped. Returns `None` if there are too many.
    pub fn admit_client(&self) -> Option<OwnedSemaphorePermit> {
        self.clients.clone().try_acquire_owned().ok()
    }

    /// Counts a call until the result is dropped, or refuses it.
    pub fn admit_call(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        let slot = self.calls.clone().try_acquire_owned().ok();
        slot.ok_or_else(|| {
            LimitKind::Concurrency.exceeded(format!("at most {MAX_CALLS} calls at once for all clients"))
        })
    }
}
