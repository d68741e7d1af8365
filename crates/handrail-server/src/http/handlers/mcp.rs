//! MCP over HTTP. No state is kept between requests, because sessions belong to the token.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse as _, Response};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt as _, stream};
use handrail_host::Call;
use handrail_ipc::secrets::new_connection_id;
use handrail_ipc::wire::{Scope, is_act, is_stop, refusal_reply, to_json};
use http_body_util::BodyExt as _;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::call_threads::Priority;
use crate::http::context::{BufferedRequest, RequestContext};
use crate::http::mcp_calls::{McpCall, McpCallId};
use crate::http::middleware::hold_until_sent;
use crate::mcp::{ClientKind, McpServer, PROGRESS_INTERVAL, ToolRunner};

/// Older revisions cancel a call in a request of its own. This header then tells one token's clients apart.
const CLIENT_HEADER: &str = "mcp-session-id";
/// The end of that header for a client of the kind [`ClientKind::LosesErrorPictures`], which names itself only once.
const LOSES_PICTURES_MARK: &str = ".p";

/// Runs the tool call of one MCP request in this service.
#[derive(Clone)]
struct HttpToolRunner {
    context: RequestContext,
    call: Arc<McpCall>,
}

/// Answers one MCP message.
pub async fn serve(BufferedRequest { context, head, body }: BufferedRequest) -> Response {
    // The MCP library refuses a message that cannot be read.
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let call_id = |request_id: &Value| McpCallId {
        principal: context.token.principal.clone(),
        client: head.headers.get(CLIENT_HEADER).cloned(),
        request_id: request_id.clone(),
    };
    if message["method"] == "notifications/cancelled" {
        context.state.mcp_calls.cancel(&call_id(&message["params"]["requestId"]));
    }
    let call = context.state.mcp_calls.register(call_id(&message["id"]));
    let cancel_on_disconnect = call.cancelled.clone().drop_guard();
    let is_marked = head
        .headers
        .get(CLIENT_HEADER)
        .is_some_and(|id| id.as_bytes().ends_with(LOSES_PICTURES_MARK.as_bytes()));
    let client_kind = if is_marked { ClientKind::LosesErrorPictures } else { ClientKind::Unknown };

    // The middleware has already checked Host and Origin.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let runner = HttpToolRunner { context, call };
    let create_server = move || {
        Ok(McpServer { default_scope: runner.context.scope.clone(), runner: runner.clone(), client_kind })
    };
    let service = StreamableHttpService::new(create_server, Arc::new(NeverSessionManager::default()), config);
    let request = Request::from_parts(head, Body::from(body));
    let answering = async move { service.handle(request).await.map(Body::new) }.boxed();
    // Progress is sent as events, which show by themselves that the call is alive.
    let is_silent =
        message["method"] == "tools/call" && message["params"]["_meta"]["progressToken"].is_null();
    let mut response = if is_silent { answer_in_time(answering).await } else { answering.await };
    if message["method"] == "initialize" {
        let mut client = new_connection_id().0;
        let name = message["params"]["clientInfo"]["name"].as_str().unwrap_or_default();
        if ClientKind::of(name) == ClientKind::LosesErrorPictures {
            client.push_str(LOSES_PICTURES_MARK);
        }
        response
            .headers_mut()
            .insert(CLIENT_HEADER, client.try_into().expect("an id is a valid header value"));
    }
    hold_until_sent(response, cancel_on_disconnect)
}

/// Waits for the answer to a call. If that takes long, the response begins without it, with spaces ahead of its JSON.
///
/// Some clients give up on a server that sends no byte for a minute.
async fn answer_in_time(mut answering: BoxFuture<'static, Response>) -> Response {
    if let Ok(response) = timeout(PROGRESS_INTERVAL, &mut answering).await {
        return response;
    }
    let later_chunks = stream::unfold(Some(answering), async |answering| {
        let mut answering = answering?;
        Some(match timeout(PROGRESS_INTERVAL, &mut answering).await {
            Ok(response) => (response.into_body().collect().await.map(|body| body.to_bytes()), None),
            Err(_elapsed) => (Ok(Bytes::from_static(b" ")), Some(answering)),
        })
    });
    ([(CONTENT_TYPE, "application/json")], Body::from_stream(later_chunks)).into_response()
}

impl ToolRunner for HttpToolRunner {
    async fn run_tool(&self, name: String, arguments: Value, scope: Scope, _: &CancellationToken) -> Value {
        let is_act = is_act(&name);
        let mut context = RequestContext { scope, ..self.context.clone() };
        if is_stop(&name, &arguments) {
            context.priority = Priority::Urgent;
        } else if let Err(refusal) =
            context.state.admission.check_outside_stop_reserve(&context.token.principal)
        {
            return to_json(&refusal_reply(is_act, refusal));
        }
        let work = move |context: &RequestContext, call: &Call| {
            context.scope.check()?;
            context.state.machines.run_tool(call, &name, arguments)
        };
        let reply = context.run_cancellable_call(&self.call.cancelled, work).await;
        to_json(&reply.unwrap_or_else(|refusal| refusal_reply(is_act, refusal)))
    }
}
