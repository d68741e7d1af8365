//! The admin's routes. Their bodies are read strictly.

use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse as _, Response};
use handrail_contract::{Action, LimitKind, Observation, Refusal, Reply};
use handrail_core::plan::check_limit;
use handrail_core::{LOCAL_MACHINE, ObservationId, RecoveryAction, SessionId};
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
/// The revision of the last frame that the client has.
pub const SEEN_REVISION: QueryParameter =
    QueryParameter { name: "seen", kind: QueryKind::Integer { max: u64::MAX } };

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

/// The input of the person who has taken a session over.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Input")]
pub struct InputBody {
    /// The generation that the takeover began.
    generation: u64,
    /// `move`, `click`, `drag` and `scroll` at points of the frame, `type` and `key`.
    actions: Vec<Action>,
}

/// A live picture of an isolated desktop.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Frame")]
pub struct FrameResponse {
    /// To pass as `seen` next time.
    revision: u64,
    /// Absent if nothing was drawn within 5 s. It has no id, and no agent can act on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<Observation>,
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
            let session = parse_selector(body)?;
            Ok(json(&context.host().owner.resume(&context.token, session.as_ref())?))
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

/// Returns the picture that an agent was given with an observation.
pub async fn evidence(Path(observation): Path<ObservationId>, request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(move |context, _, _| {
            let png = context.host().live_view.evidence(&context.token, &observation)?;
            Ok(([(header::CONTENT_TYPE, "image/png")], png).into_response())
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

/// Captures an isolated desktop, once it differs from the revision that the client has.
pub async fn frame(Path(session): Path<SessionId>, request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(move |context, call, _| {
            let seen = context.query.integer(&SEEN_REVISION)?;
            let (revision, frame) = context.host().live_view.frame(call, &context.token, &session, seen)?;
            Ok(json(&FrameResponse { revision, frame }))
        })
        .await
}

/// Pauses the agent, so that a person can use its isolated desktop.
pub async fn take_over(Path(session): Path<SessionId>, request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(move |context, _, _| {
            Ok(json(&context.host().live_view.take_over(&context.token, &session)?))
        })
        .await
}

/// Sends the input of the person who has taken a session over.
pub async fn input(Path(session): Path<SessionId>, request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(move |context, call, body| {
            let InputBody { generation, actions } = deserialize_strictly(body)?;
            context.host().live_view.send_input(call, &context.token, &session, generation, &actions)?;
            Ok(json(&Reply::default()))
        })
        .await
}

/// Returns the metrics, for Prometheus.
pub async fn metrics(request: BufferedRequest) -> ApiResult {
    request
        .run_json_call(|context, _, _| {
            let text = context.state.metrics.render(&context.host().owner.status());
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
