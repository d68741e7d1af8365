//! The agent's routes: the three tools, with the session in the path.

use axum::response::IntoResponse as _;
use handrail_contract::{ActRequest, ObserveRequest, Refusal, SessionRequest, SessionState, ToolRequest};
use handrail_core::ObservationId;
use handrail_host::Call;
use schemars::JsonSchema;
use serde::Deserialize;

use super::answer::{self, Answer};
use super::asked::Fields;
use super::asked::{RequestContext, strictly};
use super::invalid;
use crate::vendors;
use handrail_ipc::wire::Scope;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Turn {
    #[schemars(length(min = 1, max = 256))]
    conversation: String,
    #[schemars(length(min = 1, max = 256))]
    turn: String,
}

pub(super) fn start(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    tool::<SessionRequest>(asked, call, with(body, "op", Some("start"))?)
}

pub(super) fn status(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    let arguments = with(with(body, "op", Some("status"))?, "wait_ms", asked.optional("wait_ms"))?;
    tool::<SessionRequest>(asked, call, arguments)
}

pub(super) fn observe(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    tool::<ObserveRequest>(asked, call, body)
}

pub(super) fn act(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    tool::<ActRequest>(asked, call, body)
}

pub(super) fn stop(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    tool::<SessionRequest>(asked, call, with(body, "op", Some("stop"))?)
}

pub(super) fn receipt(asked: &RequestContext, call: &Call, _: Fields) -> Answer {
    let observation = ObservationId(asked.in_path("observation").into());
    Ok(answer::reply(&asked.api.machines.of_session(&asked.session()).receipt(
        call,
        &asked.session(),
        &observation,
    )?))
}

pub(super) fn clear(asked: &RequestContext, _: &Call, body: Fields) -> Answer {
    let Turn { conversation, turn } = strictly(body)?;
    if conversation.is_empty() || turn.is_empty() {
        return Err(invalid("conversation and turn must not be empty"));
    }
    Scope { conversation: Some(conversation.clone()), turn: Some(turn.clone()) }.check()?;
    Ok(answer::json(&asked.host().clear(&asked.token.principal, conversation, turn)?))
}

pub(super) fn anthropic(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    for_the_model(vendors::anthropic::run(
        &*asked.api.machines.of_session(&asked.session()),
        call,
        &asked.session(),
        body.into(),
    )?)
}

pub(super) fn openai(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    for_the_model(vendors::openai::run(
        &*asked.api.machines.of_session(&asked.session()),
        call,
        &asked.session(),
        body.into(),
    )?)
}

/// A failed call is the model's to deal with. The status fails only where the loop cannot simply go on.
fn for_the_model(results: vendors::Results) -> Answer {
    let goes_on = results.reply.state == Some(SessionState::Active);
    let status = if goes_on { Default::default() } else { answer::status_of(&results.reply) };
    Ok((status, answer::json(&results)).into_response())
}

fn tool<T: ToolRequest>(asked: &RequestContext, call: &Call, body: Fields) -> Answer {
    let arguments = with(body, "session", asked.optional("id"))?;
    Ok(answer::reply(&asked.api.machines.run_tool(call, T::NAME, arguments.into())?))
}

/// The body may repeat what the route says, but not contradict it.
fn with(mut arguments: Fields, name: &str, value: Option<&str>) -> Result<Fields, Refusal> {
    match value.and_then(|value| arguments.insert(name.into(), value.into())) {
        Some(given) if !given.is_null() && given.as_str() != value => {
            Err(invalid(format!("{name} differs from the route's")))
        }
        _ => Ok(arguments),
    }
}
