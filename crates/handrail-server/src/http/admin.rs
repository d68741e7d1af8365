//! The admin's routes. Their bodies are read strictly.

use axum::http::header;
use axum::response::IntoResponse as _;
use handrail_contract::{Action, LimitKind, Observation, Refusal, Reply};
use handrail_core::RecoveryAction;
use handrail_core::plan::at_most;
use handrail_core::{ObservationId, SessionId};
use handrail_host::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::{Answer, json};
use super::asked::Fields;
use super::asked::{RequestContext, strictly};

const AUDIT_ENTRIES: u32 = 200;
pub(super) const MOST_AUDIT_ENTRIES: u32 = 10_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Chosen {
    /// Without one, all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Switch {
    enabled: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Quarantined {
    session_id: String,
    /// The session's current generation.
    generation: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Attested {
    session_id: String,
    /// The session's current generation.
    generation: u64,
    /// Exactly `ACKNOWLEDGE UNVERIFIED CLEANUP <session_id>`.
    #[schemars(required)]
    acknowledgment: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Input {
    /// The generation that the takeover began.
    generation: u64,
    /// `move`, `click`, `drag` and `scroll` at points of the frame, `type` and `key`.
    actions: Vec<Action>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Frame {
    /// To pass as `seen` next time.
    revision: u64,
    /// Absent if nothing was drawn within 5 s. It has no id, and no agent can act on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<Observation>,
}

fn chosen(body: Fields) -> Result<Option<SessionId>, Refusal> {
    Ok(strictly::<Chosen>(body)?.session_id.map(SessionId))
}

pub(super) fn status(asked: &RequestContext, _: &Call, _: Fields) -> Answer {
    Ok(json(&asked.host().owner_status()))
}

pub(super) fn pause(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    Ok(json(&asked.host().pause(&asked.token, chosen(body)?.as_ref())?))
}

pub(super) fn resume(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    Ok(json(&asked.host().resume(&asked.token, chosen(body)?.as_ref())?))
}

pub(super) fn stop(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    Ok(json(&asked.host().stop(&asked.token, chosen(body)?.as_ref())?))
}

pub(super) fn set_enabled(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    asked.token.check_reaches(handrail_core::LOCAL_MACHINE)?;
    Ok(json(&asked.host().set_enabled(strictly::<Switch>(body)?.enabled)?))
}

pub(super) fn recover(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    apply(asked, strictly(body)?, RecoveryAction::Recover)
}

pub(super) fn release(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    apply(asked, strictly(body)?, RecoveryAction::Release)
}

pub(super) fn reconcile(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    attest(asked, strictly(body)?, RecoveryAction::Reconcile)
}

pub(super) fn acknowledge_legacy(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    attest(asked, strictly(body)?, RecoveryAction::AcknowledgeLegacy)
}

fn attest(asked: &RequestContext, attested: Attested, remedy: fn(String) -> RecoveryAction) -> Answer {
    let Attested { session_id, generation, acknowledgment } = attested;
    apply(asked, Quarantined { session_id, generation }, remedy(acknowledgment.unwrap_or_default()))
}

fn apply(
    asked: &RequestContext,
    Quarantined { session_id, generation }: Quarantined,
    remedy: RecoveryAction,
) -> Answer {
    Ok(json(&asked.host().remedy(&asked.token, &SessionId(session_id), generation, &remedy)?))
}

pub(super) fn audit(asked: &RequestContext, _: &Call, _: Fields) -> Answer {
    let limit = asked.number("limit")?.unwrap_or(AUDIT_ENTRIES);
    at_most(LimitKind::Value, limit, MOST_AUDIT_ENTRIES, "for limit")?;
    let session = asked.optional("session_id").map(|id| SessionId(id.into()));
    Ok(json(&asked.host().audit(session.as_ref(), limit)?))
}

pub(super) fn evidence(asked: &RequestContext, _: &Call, _: Fields) -> Answer {
    let png = asked.host().evidence(&asked.token, &ObservationId(asked.in_path("observation").into()))?;
    Ok(([(header::CONTENT_TYPE, "image/png")], png).into_response())
}

pub(super) fn machines(asked: &RequestContext, _: &Call, _: Fields) -> Answer {
    let mut reply = Reply::default();
    reply.machines = Some(asked.host().machines());
    Ok(json(&reply))
}

pub(super) fn frame(asked: &RequestContext, call: &Call, _: Fields) -> Answer {
    let (revision, frame) =
        asked.host().frame(call, &asked.token, &asked.session(), asked.number("seen")?)?;
    Ok(json(&Frame { revision, frame }))
}

pub(super) fn take_over(asked: &RequestContext, _: &Call, _: Fields) -> Answer {
    Ok(json(&asked.host().take_over(&asked.token, &asked.session())?))
}

pub(super) fn input(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    let Input { generation, actions } = strictly(body)?;
    asked.host().pass_input(call, &asked.token, (&asked.session(), generation), &actions)?;
    Ok(json(&Reply::default()))
}
