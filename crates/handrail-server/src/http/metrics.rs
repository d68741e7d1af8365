//! Metrics. Every label comes from a closed set, so none can hold what was on a screen or in a request.

use std::time::Duration;

use axum::http::header;
use axum::response::{IntoResponse as _, Response};
use handrail_contract::{Reason, SessionState};
use handrail_host::Call;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use serde_json::{Map, Value};

use super::answer::Answer;
use super::asked::RequestContext;

type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    requests: Family<Labels, Counter>,
    refusals: Family<Labels, Counter>,
    times: Family<Labels, Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        let times = Family::<Labels, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.005, 4.0, 8))
        });
        Self { requests: Family::default(), refusals: Family::default(), times }
    }

    pub fn count(&self, route: &str, response: &Response, took: Duration) {
        let route = ("route", route.to_owned());
        self.requests
            .get_or_create(&vec![route.clone(), ("status", response.status().as_str().into())])
            .inc();
        self.times.get_or_create(&vec![route]).observe(took.as_secs_f64());
        if let Some(reason) = response.extensions().get::<Reason>() {
            self.refusals.get_or_create(&vec![("reason", reason.to_string())]).inc();
        }
    }
}

pub(super) fn report(asked: &RequestContext, _: &Call, _: Map<String, Value>) -> Answer {
    use SessionState::*;
    let (status, Metrics { requests, refusals, times }) = (asked.host().owner_status(), &asked.api.metrics);
    let (sessions, enabled) = (Family::<Labels, Gauge>::default(), <Gauge>::default());
    enabled.set(status.enabled.into());
    for state in [AwaitingConsent, Active, Paused, Stopping, Quarantined] {
        let count = status.sessions.iter().filter(|session| session.state == state).count();
        sessions.get_or_create(&vec![("state", state.to_string())]).set(count as i64);
    }
    let mut registry = Registry::with_prefix("handrail");
    registry.register("enabled", "The saved switch", enabled);
    registry.register("sessions", "Sessions that are not closed", sessions);
    registry.register("http_requests", "Requests answered", requests.clone());
    registry.register("http_refusals", "Requests that failed", refusals.clone());
    registry.register("http_request_duration_seconds", "Time until the answer began", times.clone());
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes any text");
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
        .into_response())
}
