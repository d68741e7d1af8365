//! The status and the audit, as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::IntoResponse as _;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::future::BoxFuture;
use futures_util::{StreamExt as _, stream};
use handrail_contract::{OwnerStatus, Refusal};

use super::answer::Answer;
use super::asked::RequestContext;
use super::on_disk;
use super::{Api, invalid};
use handrail_ipc::wire::to_json;

/// Looking at intervals keeps any number of listeners off the path of a Stop.
const LOOK_AGAIN: Duration = Duration::from_millis(250);

struct Listener {
    api: Arc<Api>,
    headers: HeaderMap,
    told: Option<OwnerStatus>,
    last_entry: i64,
}

pub(super) fn follow(asked: RequestContext, request: Request) -> BoxFuture<'static, Answer> {
    let (api, headers) = (asked.api, request.into_parts().0.headers);
    Box::pin(async move {
        let host = api.host.clone();
        let last_entry = match headers.get("last-event-id").map(|id| id.to_str().ok()?.parse().ok()) {
            Some(id) => id.ok_or_else(|| invalid("Last-Event-ID must be an event's id"))?,
            None => on_disk(move || host.audit_after(None)).await?.last().map_or(0, |(number, _)| *number),
        };
        let news = stream::unfold(Listener { api, headers, told: None, last_entry }, async |listener| {
            if listener.told.is_some() {
                tokio::time::sleep(LOOK_AGAIN).await;
            }
            on_disk(move || listener.news()).await.ok()
        });
        let events = news.flat_map(stream::iter).map(Ok::<_, Infallible>);
        Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
    })
}

impl Listener {
    /// Fails, and so ends the stream, once the token is revoked.
    fn news(mut self) -> Result<(Vec<Event>, Self), Refusal> {
        self.api.check_still_valid(&self.headers)?;
        let mut events = Vec::new();
        let status = self.api.host.owner_status();
        if self.told.as_ref() != Some(&status) {
            events.push(Event::default().event("status").data(to_json(&status).to_string()));
            self.told = Some(status);
        }
        for (number, entry) in self.api.host.audit_after(Some(self.last_entry))? {
            events.push(
                Event::default().event("audit").id(number.to_string()).data(to_json(&entry).to_string()),
            );
            self.last_entry = number;
        }
        Ok((events, self))
    }
}
