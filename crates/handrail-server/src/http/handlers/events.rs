//! Streams the owner's status and the audit log as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderMap;
use axum::response::IntoResponse as _;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt as _, stream};
use handrail_contract::{OwnerStatus, Reason, Refusal};
use handrail_ipc::wire::{invalid, to_json};

use crate::http::context::{RequestContext, run_storage_task};
use crate::http::response::ApiResult;
use crate::http::state::HttpState;

/// Subscribers poll, so that no number of them can slow a Stop down.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// One client of the event stream, and what it has been sent so far.
struct Subscriber {
    state: Arc<HttpState>,
    headers: HeaderMap,
    last_status: Option<OwnerStatus>,
    last_audit_id: i64,
}

/// Opens the event stream. It starts after `Last-Event-ID`, or else after the newest audit entry.
pub async fn stream_events(context: RequestContext, headers: HeaderMap) -> ApiResult {
    let state = context.state;
    let last_audit_id = match headers.get("last-event-id") {
        Some(header) => {
            let id = header.to_str().ok().and_then(|text| text.parse().ok());
            id.ok_or_else(|| invalid("Last-Event-ID must be an event's id"))?
        }
        None => {
            let host = state.host.clone();
            let entries = run_storage_task(move || host.owner.audit_after(None)).await?;
            entries.last().map_or(0, |(id, _)| *id)
        }
    };
    let subscriber = Subscriber { state, headers, last_status: None, last_audit_id };
    let events = stream::unfold(subscriber, next_batch).flat_map(stream::iter).map(Ok::<_, Infallible>);
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}

/// Waits for the next poll, and returns its events. Returns `None` to end the stream.
async fn next_batch(mut subscriber: Subscriber) -> Option<(Vec<Event>, Subscriber)> {
    if subscriber.last_status.is_some() {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    match run_storage_task(move || Ok((subscriber.poll()?, subscriber))).await {
        Ok(batch) => Some(batch),
        Err(refusal) if refusal.reason == Reason::Unauthorized => None,
        Err(refusal) => {
            tracing::warn!("an event stream ended: {}", refusal.log_text());
            None
        }
    }
}

impl Subscriber {
    /// Returns the events since the last poll. Fails once the subscriber's token is revoked.
    fn poll(&mut self) -> Result<Vec<Event>, Refusal> {
        self.state.authenticator.check_still_valid(&self.headers)?;
        let mut events = Vec::new();
        let status = self.state.host.owner.status();
        if self.last_status.as_ref() != Some(&status) {
            events.push(Event::default().event("status").data(to_json(&status).to_string()));
            self.last_status = Some(status);
        }
        for (id, entry) in self.state.host.owner.audit_after(Some(self.last_audit_id))? {
            events.push(Event::default().event("audit").id(id.to_string()).data(to_json(&entry).to_string()));
            self.last_audit_id = id;
        }
        Ok(events)
    }
}
