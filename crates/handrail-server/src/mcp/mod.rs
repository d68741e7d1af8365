//! Offers the three tools over MCP, for the protocol's revisions with a handshake and those without.

mod result;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use handrail_contract::{ActRequest, ObserveRequest, SessionRequest, ToolRequest};
use handrail_ipc::client::Client;
use handrail_ipc::wire::{Command, Scope, is_act, refusal_reply, to_json};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt as _};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub(crate) use self::result::ClientKind;
use self::result::to_tool_result;
use crate::paging;
use crate::stdio::{StdioTransport, UnreadableArguments};

/// How often a client hears that its call is still running.
pub(crate) const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
/// What a model is told of the server. A client that loads tools only on demand shows it nothing else at first.
const INSTRUCTIONS: &str = include_str!("instructions.md");

/// Runs tool calls, either in the service at the other end of the socket or in this process.
pub(crate) trait ToolRunner: Send + Sync + 'static {
    /// Runs a tool, and returns its reply as JSON.
    fn run_tool(
        &self,
        name: String,
        arguments: Value,
        scope: Scope,
        cancelled: &CancellationToken,
    ) -> impl Future<Output = Value> + Send;
}

impl ToolRunner for Client {
    async fn run_tool(
        &self,
        name: String,
        arguments: Value,
        scope: Scope,
        cancelled: &CancellationToken,
    ) -> Value {
        self.call(Command::Tool { name, arguments, scope }, cancelled).await
    }
}

/// The MCP server, which lists the three tools and passes their calls to a [`ToolRunner`].
pub(crate) struct McpServer<R> {
    pub runner: R,
    /// The conversation and the turn of a call whose `_meta` names none.
    pub default_scope: Scope,
    /// What is known of the client from a handshake that this server did not see.
    pub client_kind: ClientKind,
}

/// Serves MCP on standard input and output until the input ends. The client's sessions end at that moment.
pub async fn serve_stdio(client: Client) -> Result<(), Box<ServerInitializeError>> {
    let transport = StdioTransport::start(client.disconnect_token());
    let server = McpServer {
        runner: client,
        default_scope: Scope::from_environment(),
        client_kind: ClientKind::Unknown,
    };
    match server.serve(transport).await {
        Ok(running) => {
            // This fails only if the server's task panicked, which has then been printed.
            let _ = running.waiting().await;
            Ok(())
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Returns the definitions of the three tools.
fn tool_definitions() -> Vec<Tool> {
    vec![
        define_tool::<SessionRequest>(ToolAnnotations::new().read_only(false)),
        define_tool::<ObserveRequest>(ToolAnnotations::new().read_only(true)),
        define_tool::<ActRequest>(ToolAnnotations::new().read_only(false)),
    ]
}

/// Builds a tool's MCP definition from its request type.
fn define_tool<T: ToolRequest>(annotations: ToolAnnotations) -> Tool {
    let schema = T::schema().as_object().cloned().unwrap_or_default();
    Tool::new(T::NAME, T::DESCRIPTION.trim_end(), Arc::new(schema)).with_annotations(annotations)
}

impl<R: ToolRunner> ServerHandler for McpServer<R> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("handrail", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS.trim_end())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tool_definitions()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let names = [SessionRequest::NAME, ObserveRequest::NAME, ActRequest::NAME];
        if !names.contains(&&*request.name) {
            return Err(ErrorData::invalid_params(
                format!("no such tool. The tools are {}", names.join(", ")),
                None,
            ));
        }
        let mut arguments = request.arguments.unwrap_or_default().into();
        let offset = match context.extensions.get() {
            Some(UnreadableArguments(refusal)) => Err(refusal.clone()),
            None => paging::take_offset(&request.name, &mut arguments),
        };
        let reply = match &offset {
            Ok(_) => {
                let scope = self.scope_of(&context);
                let running = self.runner.run_tool(request.name.into(), arguments, scope, &context.ct);
                tokio::select! {
                    reply = running => reply,
                    never = report_progress(&context) => match never {},
                }
            }
            Err(refusal) => to_json(&refusal_reply(is_act(&request.name), refusal.clone())),
        };
        // Serde's message is left out, because it could quote the screen.
        let Ok(mut reply) = serde_json::from_value(reply) else {
            return Err(ErrorData::internal_error("the service's reply cannot be read", None));
        };
        paging::keep_page(&mut reply, offset.unwrap_or_default().unwrap_or(0));
        let client = match self.client_kind {
            ClientKind::Unknown => {
                ClientKind::of(&context.client_info().map(|info| info.name).unwrap_or_default())
            }
            known => known,
        };
        Ok(to_tool_result(reply, client).into())
    }
}

impl<R> McpServer<R> {
    /// Returns the conversation and the turn that a call belongs to.
    fn scope_of(&self, context: &RequestContext<RoleServer>) -> Scope {
        let read_meta = |key: &str, default: &Option<String>| match context.meta.get(key) {
            None | Some(Value::Null) => default.clone(),
            Some(Value::String(name)) => Some(name.clone()),
            Some(other) => Some(other.to_string()),
        };
        Scope {
            conversation: read_meta("handrail/conversation", &self.default_scope.conversation),
            turn: read_meta("handrail/turn", &self.default_scope.turn),
        }
    }
}

/// Tells a client that has asked for progress how many seconds its call has run, over and over. It never returns.
async fn report_progress(context: &RequestContext<RoleServer>) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let began = Instant::now();
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let progress = ProgressNotificationParam::new(token.clone(), began.elapsed().as_secs() as f64);
        // A client that has gone is noticed by the transport, which cancels the call.
        let _ = context.peer.notify_progress(progress).await;
    }
}
