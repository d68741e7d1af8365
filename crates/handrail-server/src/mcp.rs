//! The three tools over MCP, for the revisions with a handshake and those without.

use std::sync::Arc;

use handrail_contract::{ActRequest, ObserveRequest, Reply, SessionRequest, ToolRequest};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt as _};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::stdio::{StdioTransport, Unread};
use handrail_ipc::client::Client;
use handrail_ipc::wire::{Command, Scope, refusal_reply, to_json};

/// Where a tool runs: in the service at the other end of the socket, or in this one.
pub(crate) trait Backend: Send + Sync + 'static {
    fn run_tool(
        &self,
        name: String,
        arguments: Value,
        scope: Scope,
        cancelled: &CancellationToken,
    ) -> impl Future<Output = Value> + Send;
}

impl Backend for Client {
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

pub(crate) struct Tools<B> {
    pub backend: B,
    /// For calls whose `_meta` names none.
    pub scope: Scope,
}

/// Serves standard input and output until the input ends. The client's sessions end at that moment.
pub async fn serve_stdio(client: Client) -> Result<(), Box<rmcp::service::ServerInitializeError>> {
    let transport = StdioTransport::start(client.hang_up_token());
    match (Tools { backend: client, scope: Scope::from_environment() }).serve(transport).await {
        Ok(running) => drop(running.waiting().await),
        Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

fn tools() -> Vec<Tool> {
    fn tool<T: ToolRequest>(annotations: ToolAnnotations) -> Tool {
        let schema = T::schema().as_object().cloned().unwrap_or_default();
        Tool::new(T::NAME, T::DESCRIPTION.trim_end(), Arc::new(schema)).with_annotations(annotations)
    }
    let changes = ToolAnnotations::new().read_only(false);
    vec![
        tool::<SessionRequest>(changes.clone()),
        tool::<ObserveRequest>(ToolAnnotations::new().read_only(true)),
        tool::<ActRequest>(changes),
    ]
}

impl<B: Backend> ServerHandler for Tools<B> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("handrail", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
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
        let reply = if let Some(Unread(refusal)) = context.extensions.get() {
            to_json(&refusal_reply(handrail_ipc::wire::is_act(&request.name), refusal.clone()))
        } else {
            let named = |key: &str, otherwise: &Option<String>| match context.meta.get(key) {
                None | Some(Value::Null) => otherwise.clone(),
                Some(Value::String(name)) => Some(name.clone()),
                Some(other) => Some(other.to_string()),
            };
            let scope = Scope {
                conversation: named("handrail/conversation", &self.scope.conversation),
                turn: named("handrail/turn", &self.scope.turn),
            };
            let arguments = request.arguments.unwrap_or_default().into();
            self.backend.run_tool(request.name.into(), arguments, scope, &context.ct).await
        };
        let reply = serde_json::from_value(reply)
            .map_err(|_| ErrorData::internal_error("the service's reply is not one", None))?;
        Ok(blocks_of(reply).into())
    }
}

/// There is no `structuredContent`: some clients drop the picture when there is.
fn blocks_of(mut reply: Reply) -> CallToolResult {
    let (tree, image) =
        reply.observation.as_mut().map(|seen| (seen.tree.take(), seen.image.take())).unwrap_or_default();
    let mut blocks = vec![ContentBlock::text(to_json(&reply).to_string())];
    blocks.extend(tree.map(ContentBlock::text));
    blocks.extend(image.map(|png| ContentBlock::image(png, "image/png")));
    if reply.reason.is_some() { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }
}
