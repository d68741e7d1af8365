//! MCP over HTTP. No state is kept between requests: sessions belong to the token.

use std::sync::{Arc, Weak};

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderValue;
use futures_util::future::BoxFuture;
use handrail_core::Principal;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::answer::Answer;
use super::asked::{RequestContext, bytes_of};
use crate::mcp::{Backend, Tools};
use handrail_ipc::wire::{Scope, refusal_reply, to_json};

/// Older revisions cancel a call in a request of its own. This header then tells one token's clients apart.
const CLIENT_HEADER: &str = "mcp-session-id";

#[derive(Default)]
pub(super) struct Running(Mutex<Vec<Weak<Pending>>>);

struct Pending {
    /// The token's principal, the client, and the request's id.
    key: (Principal, Option<HeaderValue>, Value),
    cancelled: CancellationToken,
    asked: RequestContext,
}

pub(super) fn serve(asked: RequestContext, request: Request) -> BoxFuture<'static, Answer> {
    Box::pin(async move {
        let (head, body) = request.into_parts();
        let bytes = bytes_of(body).await?;
        asked.api.check_still_valid(&head.headers)?;
        // What cannot be read is for the MCP library to refuse.
        let message: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let key_of = |id: &Value| {
            (asked.token.principal.clone(), head.headers.get(CLIENT_HEADER).cloned(), id.clone())
        };
        let pending = Arc::new(Pending {
            key: key_of(&message["id"]),
            cancelled: CancellationToken::new(),
            asked: asked.clone(),
        });
        if message["method"] == "notifications/cancelled" {
            asked.api.mcp_calls.cancel(&key_of(&message["params"]["requestId"]));
        }
        asked.api.mcp_calls.add(&pending);
        let _on_hang_up = pending.cancelled.clone().drop_guard();

        // The gate has checked Host and Origin.
        let config =
            StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
        let tools = move || Ok(Tools { scope: pending.asked.scope.clone(), backend: pending.clone() });
        let service = StreamableHttpService::new(
            tools,
            Arc::new(NeverSessionManager::default()),
            config.disable_allowed_hosts(),
        );
        let mut response = service.handle(Request::from_parts(head, Body::from(bytes))).await.map(Body::new);
        if message["method"] == "initialize" {
            let client = handrail_ipc::secrets::new_connection_id().0.try_into().expect("ids are plain");
            response.headers_mut().insert(CLIENT_HEADER, client);
        }
        Ok(response)
    })
}

impl Running {
    fn add(&self, pending: &Arc<Pending>) {
        let mut running = self.0.lock();
        running.retain(|other| other.strong_count() > 0);
        running.push(Arc::downgrade(pending));
    }

    fn cancel(&self, key: &(Principal, Option<HeaderValue>, Value)) {
        self.0
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|it| it.key == *key)
            .for_each(|it| it.cancelled.cancel());
    }
}

impl Backend for Arc<Pending> {
    async fn run_tool(&self, name: String, arguments: Value, scope: Scope, _: &CancellationToken) -> Value {
        let (mut asked, is_act) = (self.asked.clone(), handrail_ipc::wire::is_act(&name));
        asked.scope = scope;
        let run = move |asked: &RequestContext, call: &_| {
            asked.scope.check().and_then(|()| asked.api.machines.run_tool(call, &name, arguments))
        };
        let reply = asked.work(&self.cancelled, run).await.flatten();
        to_json(&reply.unwrap_or_else(|refusal| refusal_reply(is_act, refusal)))
    }
}
