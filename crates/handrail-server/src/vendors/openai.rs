//! OpenAI's computer tool: a call holds a batch of `actions`, or in the preview one `action`.

use handrail_contract::{ActionKind, Button, Reason, Refusal};
use handrail_core::SessionId;
use handrail_host::{Call, PicturePolicy, VendorAction, VendorCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Results, act, check_ids, complaint, invalid, read};

const UNITS_PER_WHEEL_CLICK: f64 = 100.0;
/// The call names no time.
const WAIT_MS: u32 = 1_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "OpenAICalls")]
pub(crate) struct Calls {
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

#[derive(Deserialize, Serialize, JsonSchema)]
struct SafetyCheck {
    id: String,
    code: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Step {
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

#[derive(Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

pub(crate) fn run(
    machine: &dyn handrail_host::Machine,
    call: &Call,
    session: &SessionId,
    body: Value,
) -> Result<Results, Refusal> {
    let Calls { calls, acknowledged_safety_checks } = read(body, "body")?;
    let acknowledged = acknowledged_safety_checks.unwrap_or_default();
    let script: Vec<_> =
        calls.iter().map(|it| VendorCall { id: it.call_id.clone(), cues: it.cues(&acknowledged) }).collect();
    check_ids(&script)?;
    let (mut reply, outcomes) = machine.run_vendor_calls(call, session, &script, PicturePolicy::Always);
    let mut output = json!({"type": "computer_screenshot"});
    if let Some(png) = reply.observation.as_mut().and_then(|seen| seen.image.take()) {
        output["image_url"] = format!("data:image/png;base64,{png}").into();
    }
    let (mut results, mut complaints) = (Vec::new(), Vec::new());
    for (call, outcome) in calls.iter().zip(&outcomes) {
        let mut result = json!({"type": "computer_call_output", "call_id": call.call_id, "output": output});
        let checks: Vec<_> = call.pending().filter(|check| check.is_among(&acknowledged)).collect();
        if !checks.is_empty() {
            result["acknowledged_safety_checks"] = json!(checks);
        }
        if let Some(complaint) = complaint(outcome, &reply) {
            result["status"] = "incomplete".into();
            complaints.push(format!("Computer call {}: {complaint}", call.call_id));
        }
        results.push(result);
    }
    // An output has no place for words.
    if !complaints.is_empty() {
        results.push(json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": complaints.join("\n")}]}));
    }
    Ok(Results { reply, results })
}

impl SafetyCheck {
    fn is_among(&self, checks: &[Self]) -> bool {
        checks.iter().any(|check| check.id == self.id)
    }
}

impl ComputerCall {
    fn pending(&self) -> impl Iterator<Item = &SafetyCheck> {
        self.pending_safety_checks.iter().flatten()
    }

    fn cues(&self, acknowledged: &[SafetyCheck]) -> Result<Vec<VendorAction>, Refusal> {
        if !self.pending().all(|check| check.is_among(acknowledged)) {
            return Err(
                Reason::PersonRequired.because("a pending safety check is not in acknowledged_safety_checks")
            );
        }
        let steps = match (&self.action, self.actions.as_deref().unwrap_or_default()) {
            (None, []) => return Err(invalid("the call has no actions")),
            (None, steps) => steps,
            (Some(only), steps) if steps.is_empty() || steps == std::slice::from_ref(only) => {
                std::slice::from_ref(only)
            }
            _ => return Err(invalid("the call has both action and actions")),
        };
        let cue = |(index, step): (usize, &Value)| {
            read(step.clone(), &format!("actions[{index}]")).and_then(Step::cue)
        };
        steps.iter().enumerate().map(cue).collect()
    }
}

impl Step {
    fn cue(self) -> Result<VendorAction, Refusal> {
        let held = |keys: Option<Vec<String>>| keys.filter(|keys| !keys.is_empty());
        let at = |kind, x, y, keys, fill: &dyn Fn(&mut handrail_contract::Action)| {
            act(kind, |action| {
                (action.x, action.y, action.modifiers) = (Some(x), Some(y), held(keys));
                fill(action);
            })
        };
        Ok(match self {
            Self::Click { x, y, button, keys } => {
                let button = button.map(|button| match button {
                    MouseButton::Left => Button::Left,
                    MouseButton::Right => Button::Right,
                    MouseButton::Wheel => Button::Middle,
                    MouseButton::Back => Button::Back,
                    MouseButton::Forward => Button::Forward,
                });
                at(ActionKind::Click, x, y, keys, &|it| it.button = button)
            }
            Self::DoubleClick { x, y, keys } => at(ActionKind::Click, x, y, keys, &|it| it.count = Some(2)),
            Self::Move { keys: Some(keys), .. } if !keys.is_empty() => {
                return Err(Reason::UnsupportedOperation
                    .because("keys are held for a click, a drag or a scroll, not for a move"));
            }
            Self::Move { x, y, keys } => at(ActionKind::Move, x, y, keys, &|_| ()),
            Self::Scroll { x, y, scroll_x, scroll_y, keys } => match [scroll_x, scroll_y].map(wheel_clicks) {
                [0, 0] => at(ActionKind::Move, x, y, None, &|_| ()),
                clicks => at(ActionKind::Scroll, x, y, keys, &|it| [it.dx, it.dy] = clicks.map(Some)),
            },
            Self::Drag { path, keys } => act(ActionKind::Drag, |it| {
                (it.path, it.modifiers) =
                    (Some(path.iter().map(|point| [point.x, point.y]).collect()), held(keys))
            }),
            Self::Keypress { keys } => {
                let spelled = keys.iter().map(|key| match &**key {
                    "+" => "plus",
                    " " => "space",
                    other => other,
                });
                act(ActionKind::Key, |it| it.keys = Some(spelled.collect::<Vec<_>>().join("+")))
            }
            Self::Type { text } => act(ActionKind::Type, |it| it.text = Some(text)),
            Self::Wait { ms } => act(ActionKind::Wait, |it| it.ms = ms.or(Some(WAIT_MS))),
            Self::Screenshot {} => VendorAction::Screenshot,
        })
    }
}

/// The least scroll is still one click.
fn wheel_clicks(units: Option<f64>) -> i32 {
    let clicks = |units: f64| (units.abs() / UNITS_PER_WHEEL_CLICK).round().max(1.0).copysign(units) as i32;
    units.filter(|units| *units != 0.0).map_or(0, clicks)
}
