//! The open TCP connections of a listener, and which to close when there are too many.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use handrail_host::TcpEndpoints;
use tokio_util::sync::CancellationToken;

/// Returns how many connections a listener may have: 512, or a quarter of the service's descriptors if that is fewer.
pub(super) fn max_connections() -> usize {
    handrail_os::descriptors::share(4, 512)
}

/// One accepted connection. The listener adds it to each request's extensions.
pub(super) struct Connection {
    pub endpoints: TcpEndpoints,
    /// The number of authenticated requests that are not yet answered in full.
    pub active_requests: AtomicUsize,
    /// Cancelled when the connection must close to make room for another.
    pub evicted: CancellationToken,
}

/// The connections that count toward a listener's limit, oldest first. One stops counting when it is dropped.
#[derive(Default)]
pub(super) struct OpenConnections(Vec<Weak<Connection>>);

impl OpenConnections {
    /// Registers a new connection. Returns `None` if the limit is reached and every connection is busy.
    ///
    /// At the limit, the oldest idle connection is evicted, so that idle ones cannot shut a Stop out.
    pub fn add(&mut self, endpoints: TcpEndpoints) -> Option<Arc<Connection>> {
        self.0.retain(|open| open.upgrade().is_some_and(|open| !open.evicted.is_cancelled()));
        if self.0.len() >= max_connections() {
            let mut connections = self.0.iter().filter_map(Weak::upgrade);
            let oldest_idle = connections.find(|open| open.active_requests.load(Ordering::Relaxed) == 0)?;
            oldest_idle.evicted.cancel();
        }
        let connection = Arc::new(Connection {
            endpoints,
            active_requests: AtomicUsize::new(0),
            evicted: CancellationToken::new(),
        });
        self.0.push(Arc::downgrade(&connection));
        Some(connection)
    }
}
