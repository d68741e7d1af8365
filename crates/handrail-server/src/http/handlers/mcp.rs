//! MCP over HTTP. No state is kept between requests, because sessions belong to the token.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use handrail_host::Call;
use handrail_ipc::secrets::new_connection_id;
use handrail_ipc::wire::{Scope, is_act, is_stop, refusal_reply, to_json};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::call_threads::Priority;
use crate::http::context::{BufferedRequest, RequestContext};
use crate::http::mcp_calls::{McpCall, McpCallId};
use crate::mcp::{McpServer, ToolRunner};

/// Older revisions cancel a call in a request of its own. This header then tells one token's clients apart.
const CLIENT_HEADER: &str = "mcp-session-id";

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
    let _cancel_on_disconnect = call.cancelled.clone().drop_guard();

    // The middleware has already checked Host and Origin.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let runner = HttpToolRunner { context, call };
    let create_server =
        move || Ok(McpServer { default_scope: runner.context.scope.clone(), runner: runner.clone() });
    let service = StreamableHttpService::new(create_server, Arc::new(NeverSessionManager::default()), config);
    let mut response = service.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new);
    if message["method"] == "initialize" {
        let client = new_connection_id().0.try_into().expect("an id is a valid header value");
        response.headers_mut().insert(CLIENT_HEADER, client);
    }
    response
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
