//! The admin's routes. Their bodies are read strictly.

use axum::http::header;
use axum::response::{IntoResponse as _, Response};
use handrail_contract::{LimitKind, Refusal, Reply};
use handrail_core::plan::check_limit;
use handrail_core::{LOCAL_MACHINE, RecoveryAction, SessionId};
use handrail_ipc::wire::invalid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::body::{JsonObject, deserialize_strictly, parse_object};
use crate::http::context::{BufferedRequest, RequestContext};
use crate::http::query::{QueryKind, QueryParameter};
use crate::http::response::{ApiResult, json};

const DEFAULT_AUDIT_ENTRIES: u32 = 200;
const MAX_AUDIT_ENTRIES: u32 = 10_000;
const OPENMETRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The session whose audit entries are wanted.
pub const AUDIT_SESSION: QueryParameter = QueryParameter { name: "session_id", kind: QueryKind::Text };
/// How many audit entries are wanted.
pub const AUDIT_LIMIT: QueryParameter =
    QueryParameter { name: "limit", kind: QueryKind::Integer { max: MAX_AUDIT_ENTRIES as u64 } };
/// Text that the sessions of the history must have in their description.
pub const HISTORY_SEARCH: QueryParameter = QueryParameter { name: "search", kind: QueryKind::Text };
/// The last session of the history's previous page.
pub const HISTORY_BEFORE: QueryParameter = QueryParameter { name: "before", kind: QueryKind::Text };

/// Selects one session, or all.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Chosen")]
pub struct SessionSelector {
    /// Without one, all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    session_id: Option<String>,
}

/// Selects what to resume.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Resumed", extend("not" = {"required": ["generation"], "not": {"required": ["session_id"]}}))]
pub struct ResumeBody {
    /// Without one, all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    session_id: Option<String>,
    /// With it, the session is resumed only if it is still open and in this generation, so that no Stop is lifted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u64")]
    generation: Option<u64>,
}

/// Names a stopped client.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Allowed")]
pub struct AllowBody {
    /// An `id` from the status's `stopped`.
    client: String,
}

/// Switches Handrail on or off.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Switch")]
pub struct SetEnabledBody {
    enabled: bool,
}

/// Names the quarantined session to recover or release.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Quarantined")]
pub struct RecoveryBody {
    session_id: String,
    /// The session's current generation.
    generation: u64,
}

/// Names a quarantined session, and acknowledges that its cleanup is unverified.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Attested")]
pub struct AcknowledgmentBody {
    session_id: String,
    /// The session's current generation.
    generation: u64,
    /// Exactly `ACKNOWLEDGE UNVERIFIED CLEANUP <session_id>`.
    #[schemars(required)]
    acknowledgment: Option<String>,
}

/// What the bearer of a request may do.
#[derive(Serialize, JsonSchema)]
pub struct Viewer {
    /// `local`, or the token's name.
    name: String,
    /// Whether it may see the pictures and files of others' sessions.
    watch: bool,
    /// The machines that it may use. The owner may use all, and has no list.
    machines: Option<Vec<String>>,
}

/// Says what the bearer of the request may do.
pub async fn viewer(context: RequestContext) -> ApiResult {
    let token = context.token;
    let machines = if token.is_owner() { None } else { Some(token.machines) };
    Ok(json(&Viewer { name: token.name, watch: token.watch, machines }))
}

/// Lists the sessions and their states.
pub async fn status(request: BufferedRequest) -> ApiResult {
    request.run_json_call(|context, _, _| Ok(json(&context.host().owner.status()))).await
}

/// Pauses one session, or all.
pub async fn pause(request: BufferedRequest) -> ApiResult {
    request
        .urgent()
        .run_json_call(|context, _, body| {
            let session = parse_selector(body)?;
            Ok(json(&context.host().owner.pause(&context.token, session.as_ref())?))
        })
        .await
}

/// Resumes one session, or all.
pub async fn resume(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, body| {
            let ResumeBody { session_id, generation } = deserialize_strictly(body)?;
            let owner = &context.host().owner;
            let status = match (session_id.map(SessionId), generation) {
                (session, None) => owner.resume(&context.token, session.as_ref())?,
                (Some(session), Some(generation)) => {
                    owner.resume_in_generation(&context.token, &session, generation)?
                }
                (None, Some(_)) => return Err(invalid("generation needs session_id")),
            };
            Ok(json(&status))
        })
        .await
}

/// Lets one stopped client start again.
pub async fn allow(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, body| {
            let AllowBody { client } = deserialize_strictly(body)?;
            Ok(json(&context.host().owner.allow_client(&context.token, &client)?))
        })
        .await
}

/// Stops one session, or all.
pub async fn stop(request: BufferedRequest) -> ApiResult {
    let BufferedRequest { context, body, .. } = request.urgent();
    let session = parse_selector(parse_object(&body)?)?;
    let stop = context.host().owner.begin_stop(&context.token, session.as_ref());
    Ok(context.run_call(|_, _| Ok(json(&stop.finish()?))).await?)
}

/// Switches Handrail on or off.
pub async fn set_enabled(request: BufferedRequest) -> ApiResult {
    request
        .urgent()
        .run_json_call(|context, _, body| {
            context.token.check_reaches(LOCAL_MACHINE)?;
            let SetEnabledBody { enabled } = deserialize_strictly(body)?;
            Ok(json(&context.host().owner.set_enabled(enabled)?))
        })
        .await
}

/// Closes a quarantined session that is shown to be clean.
pub async fn recover(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, body| {
            run_recovery(context, deserialize_strictly(body)?, RecoveryAction::Recover)
        })
        .await
}

/// Releases the keys and buttons that a quarantined session may hold.
pub async fn release(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, body| {
            run_recovery(context, deserialize_strictly(body)?, RecoveryAction::Release)
        })
        .await
}

/// Lifts a quarantine on the operator's manual confirmation.
pub async fn reconcile(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, body| run_acknowledged_recovery(context, body, RecoveryAction::Reconcile))
        .await
}

/// Lifts a quarantine as [`reconcile`] does, for a record with no runtime identity.
pub async fn acknowledge_legacy(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, body| {
            run_acknowledged_recovery(context, body, RecoveryAction::AcknowledgeLegacy)
        })
        .await
}

/// Returns the latest audit entries.
pub async fn audit(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, _| {
            let limit = context.query.integer(&AUDIT_LIMIT)?.unwrap_or(DEFAULT_AUDIT_ENTRIES);
            check_limit(LimitKind::Value, limit, MAX_AUDIT_ENTRIES, "for limit")?;
            let session = context.query.text(&AUDIT_SESSION).map(|id| SessionId(id.into()));
            Ok(json(&context.host().owner.audit(session.as_ref(), limit)?))
        })
        .await
}

/// Returns a page of the sessions that have closed.
pub async fn history(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, _| {
            let search = context.query.text(&HISTORY_SEARCH).unwrap_or_default().into();
            let before = context.query.text(&HISTORY_BEFORE).map(|id| SessionId(id.into()));
            Ok(json(&context.host().owner.history(search, before)?))
        })
        .await
}

/// Lists this machine and those that have joined it.
pub async fn machines(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, _| {
            let mut reply = Reply::default();
            reply.machines = Some(context.host().local.list_machines());
            Ok(json(&reply))
        })
        .await
}

/// Returns the metrics, for Prometheus.
pub async fn metrics(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, _| {
            let text = context
                .state
                .metrics
                .render(&context.host().owner.status(), &context.state.hub.placement_times);
            Ok(([(header::CONTENT_TYPE, OPENMETRICS_TYPE)], text).into_response())
        })
        .await
}

/// Returns the session that a body selects, or `None` for all sessions.
fn parse_selector(body: JsonObject) -> Result<Option<SessionId>, Refusal> {
    Ok(deserialize_strictly::<SessionSelector>(body)?.session_id.map(SessionId))
}

/// Applies a recovery action that needs the operator's acknowledgment text.
fn run_acknowledged_recovery(
    context: &RequestContext,
    body: JsonObject,
    action: fn(String) -> RecoveryAction,
) -> Result<Response, Refusal> {
    let AcknowledgmentBody { session_id, generation, acknowledgment } = deserialize_strictly(body)?;
    run_recovery(context, RecoveryBody { session_id, generation }, action(acknowledgment.unwrap_or_default()))
}

/// Applies a recovery action to a quarantined session.
fn run_recovery(
    context: &RequestContext,
    body: RecoveryBody,
    action: RecoveryAction,
) -> Result<Response, Refusal> {
    let session = SessionId(body.session_id);
    Ok(json(&context.host().recovery.apply(&context.token, &session, body.generation, &action)?))
}
