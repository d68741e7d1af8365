//! What the vendors' formats have in common.

use handrail_contract::{Action, ActionKind, Reason, Refusal, Reply};
use handrail_host::{CallOutcome, PicturePolicy, VendorAction, VendorCall};
use handrail_ipc::wire::invalid;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A request body that holds the computer-tool calls of one model response, in one vendor's format.
pub(crate) trait VendorFormat: DeserializeOwned {
    /// When this vendor's results can carry a picture.
    const PICTURE_POLICY: PicturePolicy;

    /// Parses a request's body.
    fn parse(body: Value) -> Result<Self, Refusal> {
        deserialize_redacted(body, "body")
    }

    /// Translates each call into actions, or into the refusal that says why it cannot run.
    fn translate_calls(&self) -> Vec<VendorCall>;

    /// Builds the vendor's result blocks from one outcome for each call, and moves the reply's picture into them.
    fn format_results(&self, reply: Reply, outcomes: &[CallOutcome]) -> VendorResults;
}

/// A reply, with the results of the calls in the vendor's format.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Results")]
pub(crate) struct VendorResults {
    /// The observation's picture is in the results.
    #[serde(flatten)]
    pub reply: Reply,
    /// To send to the model as they are.
    pub results: Vec<Value>,
}

/// Deserialises a value, with a refusal that names the place under `subject` but no value, which could be a password.
///
/// A field that is `null` counts as absent, as in an SDK's dump.
pub(super) fn deserialize_redacted<T: DeserializeOwned>(
    mut value: Value,
    subject: &str,
) -> Result<T, Refusal> {
    const SAFE_MESSAGES: [&str; 3] = ["missing field", "unknown field", "unknown variant"];
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| !field.is_null());
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string();
        let place = if path == "." { subject.into() } else { format!("{subject}.{path:.80}") };
        let message = error.inner().to_string();
        if SAFE_MESSAGES.iter().any(|start| message.starts_with(start)) {
            invalid(format!("{place}: {message:.400}"))
        } else {
            invalid(format!("{place} has the wrong type or length"))
        }
    })
}

/// Builds an action of a kind, with the fields that `set_fields` sets.
pub(super) fn build_action(kind: ActionKind, set_fields: impl FnOnce(&mut Action)) -> VendorAction {
    let mut action = Action::default();
    action.action = kind;
    set_fields(&mut action);
    VendorAction::Act(action.into())
}

/// Removes the picture from a reply's observation, and returns it as a PNG in base64.
pub(super) fn take_picture(reply: &mut Reply) -> Option<String> {
    reply.observation.as_mut()?.image.take()
}

/// Returns the message for the model about a call that failed or did not run, or `None` if it succeeded.
pub(super) fn failure_message(outcome: &CallOutcome, reply: &Reply) -> Option<String> {
    match outcome {
        CallOutcome::Failed(refusal) => {
            let steps = reply.receipt.iter().flat_map(|receipt| &receipt.steps);
            let partial_input = match steps.filter(|step| !step.done).find_map(|step| step.sent) {
                Some(sent) if sent > 0 => format!(" {sent} characters or presses had been sent."),
                _ => String::new(),
            };
            Some(format!("{refusal}.{partial_input} {}", advice_for_model(refusal.reason)))
        }
        CallOutcome::Skipped => Some("Not run, because another call of this response failed.".into()),
        _ => None,
    }
}

/// Returns what the model should do next. A reason's own advice may name tools and actions that it does not have.
fn advice_for_model(reason: Reason) -> &'static str {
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
