//! The model vendors' own computer tools: their calls in, their result blocks out.

pub(crate) mod anthropic;
pub(crate) mod openai;

use handrail_contract::{Action, ActionKind, Reason, Refusal, Reply};

use handrail_host::{CallOutcome, VendorAction, check_ids};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use handrail_ipc::wire::invalid;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Results {
    /// The observation's picture is in the results.
    #[serde(flatten)]
    pub reply: Reply,
    /// To send to the model as they are.
    results: Vec<Value>,
}

/// A field that is `null` is absent, as in an SDK's dump. The refusal repeats no value, which could be a password.
fn read<T: DeserializeOwned>(mut value: Value, subject: &str) -> Result<T, Refusal> {
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, message) = (error.path().to_string(), error.inner().to_string());
        let place = if path == "." { subject.into() } else { format!("{subject}.{path:.80}") };
        let names_no_value =
            ["missing field", "unknown field", "unknown variant"].iter().any(|it| message.starts_with(it));
        invalid(if names_no_value {
            format!("{place}: {message:.400}")
        } else {
            format!("{place} has the wrong type or length")
        })
    })
}

fn act(kind: ActionKind, fill: impl FnOnce(&mut Action)) -> VendorAction {
    let mut action = Action::default();
    action.action = kind;
    fill(&mut action);
    VendorAction::Act(action.into())
}

/// What the model is told of a call that failed or did not run.
fn complaint(outcome: &CallOutcome, reply: &Reply) -> Option<String> {
    let steps = reply.receipt.iter().flat_map(|receipt| &receipt.steps);
    let sent = steps.filter(|step| !step.done).find_map(|step| step.sent).filter(|sent| *sent > 0);
    let sent = sent.map(|sent| format!(" {sent} characters or presses had been sent.")).unwrap_or_default();
    match outcome {
        CallOutcome::Failed(refusal) => Some(format!("{refusal}.{sent} {}", advice(refusal.reason))),
        CallOutcome::Skipped => Some("Not run, because another call of this response failed.".into()),
        _ => None,
    }
}

/// A reason's own advice may name tools and actions that this model does not have.
fn advice(reason: Reason) -> &'static str {
    use Reason::*;
    match reason {
        StaleObservation | TargetMissing | TargetChanged | TargetOccluded | WindowAppeared | FocusChanged
        | TopologyChanged | GuardianLost | Cancelled | Timeout => {
            "Take a screenshot, and go on from what it shows."
        }
        ForegroundRequired => "Take a screenshot, and click the window first.",
        UserPaused | ConsentRequired => "Wait for the owner, then take a screenshot.",
        other => other.next(),
    }
}
