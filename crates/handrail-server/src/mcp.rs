//! Offers the three tools over MCP, for the protocol's revisions with a handshake and those without.

use std::sync::Arc;

use handrail_contract::{ActRequest, ObserveRequest, Reply, SessionRequest, ToolRequest};
use handrail_ipc::client::Client;
use handrail_ipc::wire::{Command, Scope, is_act, refusal_reply, to_json};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt as _};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::stdio::{StdioTransport, UnreadableArguments};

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
}

/// Serves MCP on standard input and output until the input ends. The client's sessions end at that moment.
pub async fn serve_stdio(client: Client) -> Result<(), Box<ServerInitializeError>> {
    let transport = StdioTransport::start(client.disconnect_token());
    let server = McpServer { runner: client, default_scope: Scope::from_environment() };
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
        let reply = if let Some(UnreadableArguments(refusal)) = context.extensions.get() {
            to_json(&refusal_reply(is_act(&request.name), refusal.clone()))
        } else {
            let read_meta = |key: &str, default: &Option<String>| match context.meta.get(key) {
                None | Some(Value::Null) => default.clone(),
                Some(Value::String(name)) => Some(name.clone()),
                Some(other) => Some(other.to_string()),
            };
            let scope = Scope {
                conversation: read_meta("handrail/conversation", &self.default_scope.conversation),
                turn: read_meta("handrail/turn", &self.default_scope.turn),
            };
            let arguments = request.arguments.unwrap_or_default().into();
            self.runner.run_tool(request.name.into(), arguments, scope, &context.ct).await
        };
        // Serde's message is left out, because it could quote the screen.
        let Ok(reply) = serde_json::from_value(reply) else {
            return Err(ErrorData::internal_error("the service's reply cannot be read", None));
        };
        Ok(to_tool_result(reply).into())
    }
}

/// Splits a reply into content blocks: its JSON, then the tree, then the picture.
///
/// There is no `structuredContent`, because some clients drop the picture when there is.
fn to_tool_result(mut reply: Reply) -> CallToolResult {
    let tree = reply.observation.as_mut().and_then(|observation| observation.tree.take());
    let image = reply.observation.as_mut().and_then(|observation| observation.image.take());
    let mut blocks = vec![ContentBlock::text(to_json(&reply).to_string())];
    if let Some(tree) = tree {
        blocks.push(ContentBlock::text(tree));
    }
    if let Some(png) = image {
        blocks.push(ContentBlock::image(png, "image/png"));
    }
    if reply.reason.is_some() { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }
}
