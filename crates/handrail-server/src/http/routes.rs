//! Every route of the API, once. The router and the OpenAPI document are both made from this table.

use std::sync::LazyLock;

use axum::extract::Request;
use axum::http::Method;
use futures_util::future::BoxFuture;
use handrail_contract::{ActRequest, AuditLog, ObserveRequest, OwnerStatus, Reply};
use handrail_core::RequiredRole;
use handrail_host::Call;
use serde_json::{Map, Value};

use super::answer::Answer;
use super::asked::RequestContext;
use super::openapi::{Content, schema, tool_schema};
use super::{admin, agent, events, files, metrics, openapi};
use crate::vendors;

pub(super) enum Handler {
    /// Gets the body's JSON object, on a thread of its own.
    Blocking(fn(&RequestContext, &Call, Map<String, Value>) -> Answer),
    Streaming(fn(RequestContext, Request) -> BoxFuture<'static, Answer>),
}

pub(super) struct Route {
    pub method: Method,
    pub path: String,
    pub who: RequiredRole,
    pub id: &'static str,
    pub summary: &'static str,
    /// Names, each with its JSON type.
    pub query: &'static [(&'static str, &'static str)],
    pub takes: Option<Content>,
    pub gives: Content,
    pub handler: Handler,
}

#[rustfmt::skip]
pub(super) static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    use Content::{Json, Media};
    use Handler::{Blocking, Streaming};
    const BYTES: Content = Media("application/octet-stream");
    let agent = |line, id, summary, handler| Route::new(line, RequiredRole::Agent, id, summary, Json(schema::<Reply>), handler);
    let reader = |line, id, summary, gives, handler| Route::new(line, RequiredRole::Reader, id, summary, gives, handler);
    let admin = |line, id, summary, handler| Route::new(line, RequiredRole::Admin, id, summary, Json(schema::<OwnerStatus>), handler);
    vec![
        agent("POST sessions", "start", "Start a session, and observe it", Blocking(agent::start))
            .takes(Json(openapi::start_schema)),
        agent("GET sessions", "overview", "List machines, installed apps and this token's sessions", Blocking(agent::status)),
        agent("GET sessions/{id}", "session", "Read a session's state, or wait for it to change", Blocking(agent::status))
            .query(&[("wait_ms", "integer")]),
        agent("POST sessions/{id}/observe", "observe", "Observe", Blocking(agent::observe))
            .takes(Json(|_| tool_schema::<ObserveRequest>(&["session"]))),
        agent("POST sessions/{id}/act", "act", "Act on an observation, then observe again", Blocking(agent::act))
            .takes(Json(|_| tool_schema::<ActRequest>(&["session"]))),
        agent("POST sessions/{id}/stop", "end", "End a session as its agent", Blocking(agent::stop)),
        agent("GET sessions/{id}/receipts/{observation}", "receipt", "Read the receipt of the act on an observation", Blocking(agent::receipt)),
        reader("GET sessions/{id}/files", "list_files", "List the files in an isolated desktop's home", Json(schema::<files::Listing>), Blocking(files::list)),
        reader("GET sessions/{id}/files/{*path}", "download", "Copy a file out", BYTES, Streaming(files::download)),
        agent("PUT sessions/{id}/files/{*path}", "upload", "Copy a file in", Streaming(files::upload)).takes(BYTES),
        agent("POST sessions/{id}/anthropic", "anthropic", "Run the computer-tool calls of an Anthropic response", Blocking(agent::anthropic))
            .takes(Json(schema::<vendors::anthropic::Calls>)).gives(Json(schema::<vendors::Results>)),
        agent("POST sessions/{id}/openai", "openai", "Run the computer calls of an OpenAI response", Blocking(agent::openai))
            .takes(Json(schema::<vendors::openai::Calls>)).gives(Json(schema::<vendors::Results>)),
        agent("POST clear", "clear", "End a turn's sessions, and let it start no more", Blocking(agent::clear))
            .takes(Json(schema::<agent::Turn>)).gives(Json(schema::<OwnerStatus>)),

        admin("GET /api/computer", "status", "List the sessions and their states", Blocking(admin::status)),
        admin("POST pause", "pause", "Pause a session, or all", Blocking(admin::pause)).takes(Json(schema::<admin::Chosen>)),
        admin("POST resume", "resume", "Resume a session, or all", Blocking(admin::resume)).takes(Json(schema::<admin::Chosen>)),
        admin("POST stop", "stop", "Stop a session for good, or all", Blocking(admin::stop)).takes(Json(schema::<admin::Chosen>)),
        admin("POST enabled", "set_enabled", "Switch Handrail on or off", Blocking(admin::set_enabled)).takes(Json(schema::<admin::Switch>)),
        admin("POST recover", "recover", "Close a quarantined session that is shown to be clean", Blocking(admin::recover))
            .takes(Json(schema::<admin::Quarantined>)),
        admin("POST release", "release", "Let go of what a quarantined session may hold", Blocking(admin::release))
            .takes(Json(schema::<admin::Quarantined>)),
        admin("POST reconcile", "reconcile", "Lift a quarantine on an operator's word", Blocking(admin::reconcile))
            .takes(Json(schema::<admin::Attested>)),
        admin("POST acknowledge_legacy", "acknowledge_legacy", "As reconcile, for a record with no runtime identity", Blocking(admin::acknowledge_legacy))
            .takes(Json(schema::<admin::Attested>)),
        admin("GET audit", "audit", "Read the latest entries of the audit", Blocking(admin::audit))
            .query(&[("session_id", "string"), ("limit", "integer")]).gives(Json(schema::<AuditLog>)),
        admin("GET events", "events", "Follow the status and the audit", Streaming(events::follow)).gives(Media("text/event-stream")),
        admin("GET evidence/{observation}", "evidence", "Fetch the picture that an agent was given", Blocking(admin::evidence)).gives(Media("image/png")),
        admin("GET machines", "machines", "List the machines", Blocking(admin::machines)).gives(Json(schema::<Reply>)),
        admin("GET sessions/{id}/frame", "frame", "Capture an isolated desktop, once it differs from the revision seen", Blocking(admin::frame))
            .query(&[("seen", "integer")]).gives(Json(schema::<admin::Frame>)),
        admin("POST sessions/{id}/take_over", "take_over", "Pause the agent, so that a person can use its isolated desktop", Blocking(admin::take_over)),
        admin("POST sessions/{id}/input", "input", "Pass on the input of the person who took over", Blocking(admin::input))
            .takes(Json(schema::<admin::Input>)).gives(Json(schema::<Reply>)),
        admin("GET /metrics", "metrics", "Metrics, for Prometheus", Blocking(metrics::report)).gives(Media("application/openmetrics-text")),
    ]
});

impl Route {
    /// `line` is a method and a path, which lies under `/api/computer` unless it starts with a slash.
    pub fn new(
        line: &'static str,
        who: RequiredRole,
        id: &'static str,
        summary: &'static str,
        gives: Content,
        handler: Handler,
    ) -> Self {
        let (method, path) = line.split_once(' ').expect("a method and a path");
        let path = if path.starts_with('/') { path.into() } else { format!("/api/computer/{path}") };
        Self {
            method: method.parse().expect("a method"),
            path,
            who,
            id,
            summary,
            query: &[],
            takes: None,
            gives,
            handler,
        }
    }

    fn takes(self, body: Content) -> Self {
        Self { takes: Some(body), ..self }
    }

    fn gives(self, gives: Content) -> Self {
        Self { gives, ..self }
    }

    fn query(self, query: &'static [(&'static str, &'static str)]) -> Self {
        Self { query, ..self }
    }
}
