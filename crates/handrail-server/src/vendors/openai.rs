//! OpenAI's computer tool: a call holds a batch of `actions`, or in the preview one `action`.

use handrail_contract::{Action, ActionKind, Button, Reason, Refusal, Reply};
use handrail_host::{CallOutcome, PicturePolicy, VendorAction, VendorCall};
use handrail_ipc::wire::invalid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::format::{
    VendorFormat, VendorResults, build_action, deserialize_redacted, failure_message, take_picture,
};

const UNITS_PER_WHEEL_CLICK: f64 = 100.0;
/// The length of a wait that names no time.
const DEFAULT_WAIT_MS: u32 = 1_000;

/// The computer calls of one OpenAI response.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "OpenAICalls")]
pub(crate) struct OpenAiCalls {
    calls: Vec<ComputerCall>,
    /// The pending safety checks that the caller acknowledges. A call with any other is not run.
    acknowledged_safety_checks: Option<Vec<SafetyCheck>>,
}

/// A `computer_call` item, as the API returns it.
#[derive(Deserialize, JsonSchema)]
struct ComputerCall {
    #[schemars(length(min = 1))]
    call_id: String,
    action: Option<Value>,
    actions: Option<Vec<Value>>,
    pending_safety_checks: Option<Vec<SafetyCheck>>,
}

/// A warning from OpenAI that the caller must acknowledge before the call runs.
#[derive(Deserialize, Serialize, JsonSchema)]
struct SafetyCheck {
    id: String,
    code: Option<String>,
    message: Option<String>,
}

/// One action of OpenAI's computer tool.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum ComputerAction {
    Click { x: f64, y: f64, button: Option<MouseButton>, keys: Option<Vec<String>> },
    DoubleClick { x: f64, y: f64, keys: Option<Vec<String>> },
    Drag { path: Vec<Point>, keys: Option<Vec<String>> },
    Move { x: f64, y: f64, keys: Option<Vec<String>> },
    Scroll { x: f64, y: f64, scroll_x: Option<f64>, scroll_y: Option<f64>, keys: Option<Vec<String>> },
    Keypress { keys: Vec<String> },
    Type { text: String },
    Wait { ms: Option<u32> },
    Screenshot {},
}

/// A mouse button, as OpenAI names it.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum MouseButton {
    Left,
    Right,
    #[serde(alias = "middle")]
    Wheel,
    Back,
    Forward,
}

/// One point on a drag's path.
#[derive(Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

impl VendorFormat for OpenAiCalls {
    const PICTURE_POLICY: PicturePolicy = PicturePolicy::Always;

    fn translate_calls(&self) -> Vec<VendorCall> {
        self.calls
            .iter()
            .map(|call| VendorCall { id: call.call_id.clone(), actions: self.translate_call(call) })
            .collect()
    }

    fn format_results(&self, mut reply: Reply, outcomes: &[CallOutcome]) -> VendorResults {
        let mut output = json!({"type": "computer_screenshot"});
        if let Some(png) = take_picture(&mut reply) {
            output["image_url"] = format!("data:image/png;base64,{png}").into();
        }
        let mut results = Vec::new();
        let mut failures = Vec::new();
        for (call, outcome) in self.calls.iter().zip(outcomes) {
            let mut result =
                json!({"type": "computer_call_output", "call_id": call.call_id, "output": output});
            // OpenAI advises this for the `computer` tool, and says nothing of it for the preview tool.
            if call.actions.is_some() {
                result["output"]["detail"] = "original".into();
            }
            let checks: Vec<_> = call.pending_checks().filter(|check| self.acknowledges(check)).collect();
            if !checks.is_empty() {
                result["acknowledged_safety_checks"] = json!(checks);
            }
            if let Some(message) = failure_message(outcome, &reply) {
                result["status"] = "incomplete".into();
                failures.push(format!("Computer call {}: {message}", call.call_id));
            }
            results.push(result);
        }
        // An output has no field for text, so the failures follow as a message.
        if !failures.is_empty() {
            let text = json!({"type": "input_text", "text": failures.join("\n")});
            results.push(json!({"type": "message", "role": "user", "content": [text]}));
        }
        VendorResults { reply, results }
    }
}

impl OpenAiCalls {
    /// Returns whether the caller has acknowledged a safety check.
    fn acknowledges(&self, check: &SafetyCheck) -> bool {
        self.acknowledged_safety_checks.iter().flatten().any(|acknowledged| acknowledged.id == check.id)
    }

    /// Translates one call, provided that all of its safety checks are acknowledged.
    fn translate_call(&self, call: &ComputerCall) -> Result<Vec<VendorAction>, Refusal> {
        if !call.pending_checks().all(|check| self.acknowledges(check)) {
            return Err(
                Reason::PersonRequired.because("a pending safety check is not in acknowledged_safety_checks")
            );
        }
        let mut actions = Vec::new();
        for (index, raw) in call.raw_actions()?.iter().enumerate() {
            let action: ComputerAction = deserialize_redacted(raw.clone(), &format!("actions[{index}]"))?;
            actions.push(action.translate()?);
        }
        Ok(actions)
    }
}

impl ComputerCall {
    /// Returns the safety checks that must be acknowledged for this call.
    fn pending_checks(&self) -> impl Iterator<Item = &SafetyCheck> {
        self.pending_safety_checks.iter().flatten()
    }

    /// Returns the call's `actions`, or its single `action`. It may have both only if they agree.
    fn raw_actions(&self) -> Result<&[Value], Refusal> {
        let single = self.action.as_slice();
        let batch = self.actions.as_deref().unwrap_or_default();
        match (single, batch) {
            ([], []) => Err(invalid("the call has no actions")),
            ([], actions) | (actions, []) => Ok(actions),
            _ if single == batch => Ok(single),
            _ => Err(invalid("the call has both action and actions")),
        }
    }
}

impl ComputerAction {
    /// Translates this action into Handrail's.
    fn translate(self) -> Result<VendorAction, Refusal> {
        Ok(match self {
            Self::Click { x, y, button, keys } => build_action(ActionKind::Click, |action| {
                set_point_and_modifiers(action, x, y, keys);
                action.button = button.map(Button::from);
            }),
            Self::DoubleClick { x, y, keys } => build_action(ActionKind::Click, |action| {
                set_point_and_modifiers(action, x, y, keys);
                action.count = Some(2);
            }),
            Self::Move { keys: Some(keys), .. } if !keys.is_empty() => {
                return Err(Reason::UnsupportedOperation
                    .because("keys are held for a click, a drag or a scroll, not for a move"));
            }
            Self::Move { x, y, .. } => build_move(x, y),
            Self::Scroll { x, y, scroll_x, scroll_y, keys } => {
                match [scroll_x, scroll_y].map(to_wheel_clicks) {
                    [0, 0] => build_move(x, y),
                    [dx, dy] => build_action(ActionKind::Scroll, |action| {
                        set_point_and_modifiers(action, x, y, keys);
                        action.dx = Some(dx);
                        action.dy = Some(dy);
                    }),
                }
            }
            Self::Drag { path, keys } => build_action(ActionKind::Drag, |action| {
                action.path = Some(path.iter().map(|point| [point.x, point.y]).collect());
                action.modifiers = keys.filter(|keys| !keys.is_empty());
            }),
            Self::Keypress { keys } => {
                build_action(ActionKind::Key, |action| action.keys = Some(to_chord(&keys)))
            }
            Self::Type { text } => build_action(ActionKind::Type, |action| action.text = Some(text)),
            Self::Wait { ms } => {
                build_action(ActionKind::Wait, |action| action.ms = Some(ms.unwrap_or(DEFAULT_WAIT_MS)))
            }
            Self::Screenshot {} => VendorAction::Screenshot,
        })
    }
}

impl From<MouseButton> for Button {
    fn from(button: MouseButton) -> Self {
        match button {
            MouseButton::Left => Self::Left,
            MouseButton::Right => Self::Right,
            MouseButton::Wheel => Self::Middle,
            MouseButton::Back => Self::Back,
            MouseButton::Forward => Self::Forward,
        }
    }
}

/// Sets a pointer action's point, and the modifier keys to hold if there are any.
fn set_point_and_modifiers(action: &mut Action, x: f64, y: f64, keys: Option<Vec<String>>) {
    action.x = Some(x);
    action.y = Some(y);
    action.modifiers = keys.filter(|keys| !keys.is_empty());
}

/// Builds a move of the pointer to a point.
fn build_move(x: f64, y: f64) -> VendorAction {
    build_action(ActionKind::Move, |action| set_point_and_modifiers(action, x, y, None))
}

/// Joins keys into a chord such as `ctrl+a`, spelling out those that would read as separators.
fn to_chord(keys: &[String]) -> String {
    let names = keys.iter().map(|key| match key.as_str() {
        "+" => "plus",
        " " => "space",
        other => other,
    });
    names.collect::<Vec<_>>().join("+")
}

/// Converts a scroll distance into wheel clicks. Any distance but zero is at least one click.
fn to_wheel_clicks(units: Option<f64>) -> i32 {
    match units {
        Some(units) if units != 0.0 => {
            (units.abs() / UNITS_PER_WHEEL_CLICK).round().max(1.0).copysign(units) as i32
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translate(body: Value) -> Result<Vec<VendorAction>, Refusal> {
        let calls = OpenAiCalls::parse(body).unwrap();
        calls.translate_call(&calls.calls[0])
    }

    fn action(fields: Value) -> VendorAction {
        VendorAction::Act(serde_json::from_value(fields).unwrap())
    }

    #[test]
    fn a_batch_is_translated_in_order() {
        let actions = json!([
            {"type": "scroll", "x": 1, "y": 2, "scroll_x": -1, "scroll_y": 260},
            {"type": "scroll", "x": 1, "y": 2, "scroll_y": 0},
            {"type": "keypress", "keys": ["ctrl", "+"]},
        ]);
        assert_eq!(
            translate(json!({"calls": [{"call_id": "a", "actions": actions}]})),
            Ok(vec![
                action(json!({"action": "scroll", "x": 1, "y": 2, "dx": -1, "dy": 3})),
                action(json!({"action": "move", "x": 1, "y": 2})),
                action(json!({"action": "key", "keys": "ctrl+plus"})),
            ])
        );
    }

    #[test]
    fn a_call_runs_only_once_its_safety_checks_are_acknowledged() {
        let call =
            json!({"call_id": "a", "action": {"type": "screenshot"}, "pending_safety_checks": [{"id": "s"}]});
        assert_eq!(translate(json!({"calls": [call]})).unwrap_err().reason, Reason::PersonRequired);
        let acknowledged = json!({"calls": [call], "acknowledged_safety_checks": [{"id": "s"}]});
        assert_eq!(translate(acknowledged), Ok(vec![VendorAction::Screenshot]));
    }

    #[test]
    fn only_the_newer_tool_gets_its_screenshot_in_the_original_detail() {
        let look = json!({"type": "screenshot"});
        let calls = json!({"calls": [{"call_id": "a", "actions": [look]}, {"call_id": "b", "action": look}]});
        let outcomes = [CallOutcome::Done, CallOutcome::Done];
        let results = OpenAiCalls::parse(calls).unwrap().format_results(Reply::default(), &outcomes).results;
        assert_eq!(results[0]["output"]["detail"], "original");
        assert_eq!(results[1]["output"].get("detail"), None);
    }

    #[test]
    fn a_failure_marks_the_output_and_adds_a_message() {
        let calls = OpenAiCalls::parse(json!({"calls": [{"call_id": "a"}]})).unwrap();
        let results = calls.format_results(Reply::default(), &[CallOutcome::Skipped]).results;
        assert_eq!(results[0]["status"], "incomplete");
        assert_eq!(
            results[1]["content"][0]["text"],
            "Computer call a: Not run, because another call of this response failed."
        );
    }
}
