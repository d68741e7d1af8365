//! Prometheus metrics. Every label comes from a closed set or is a pool's name, so none can hold what was on a screen
//! or in a request.

use std::time::Duration;

use axum::response::Response;
use handrail_contract::{OwnerStatus, Reason, SessionState};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// The names and values of a metric's labels.
type Labels = Vec<(&'static str, String)>;

/// The counters and timings of HTTP requests.
pub(super) struct Metrics {
    requests: Family<Labels, Counter>,
    refusals: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
}

impl Metrics {
    /// Creates the metrics, all at zero.
    pub fn new() -> Self {
        let durations = Family::<Labels, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.005, 4.0, 8))
        });
        Self { requests: Family::default(), refusals: Family::default(), durations }
    }

    /// Records one answered request.
    pub fn record(&self, route: &str, response: &Response, duration: Duration) {
        let route = ("route", route.to_owned());
        self.requests
            .get_or_create(&vec![route.clone(), ("status", response.status().as_str().into())])
            .inc();
        self.durations.get_or_create(&vec![route]).observe(duration.as_secs_f64());
        if let Some(reason) = response.extensions().get::<Reason>() {
            self.refusals.get_or_create(&vec![("reason", reason.to_string())]).inc();
        }
    }

    /// Renders the request metrics, the sessions and pools in `status`, and the times of placement as OpenMetrics text.
    pub fn render(&self, status: &OwnerStatus, placement_times: &Histogram) -> String {
        use SessionState::*;
        let Self { requests, refusals, durations } = self;
        let sessions = Family::<Labels, Gauge>::default();
        let enabled = <Gauge>::default();
        enabled.set(status.enabled.into());
        for state in [AwaitingConsent, Active, Paused, Stopping, Quarantined] {
            let count = status.sessions.iter().filter(|session| session.state == state).count();
            sessions.get_or_create(&vec![("state", state.to_string())]).set(count as i64);
        }
        let mut registry = Registry::with_prefix("handrail");
        registry.register("enabled", "The saved switch", enabled);
        registry.register("sessions", "Sessions that are not closed", sessions);
        register_pools(&mut registry, status);
        registry.register(
            "pool_placement_seconds",
            "Time until a start on a pool had a worker",
            placement_times.clone(),
        );
        registry.register("http_requests", "Requests answered", requests.clone());
        registry.register("http_refusals", "Requests that failed", refusals.clone());
        registry.register("http_request_duration_seconds", "Time until the answer began", durations.clone());
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}

/// Registers the counts of each pool, which an autoscaler can go by.
fn register_pools(registry: &mut Registry, status: &OwnerStatus) {
    let workers = Family::<Labels, Gauge>::default();
    let desktops = Family::<Labels, Gauge>::default();
    for machine in status.machines.iter().flatten() {
        let Some(counts) = &machine.pool else { continue };
        let pool = ("pool", machine.name.clone());
        workers.get_or_create(&vec![pool.clone()]).set(counts.workers as i64);
        for (state, count) in [("busy", counts.busy), ("free", counts.free), ("queued", counts.queued)] {
            desktops.get_or_create(&vec![pool.clone(), ("state", state.into())]).set(count as i64);
        }
    }
    registry.register("pool_workers", "Workers that are connected", workers);
    registry.register("pool_desktops", "Desktops that are in use, free, or waited for", desktops);
}
