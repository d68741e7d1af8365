//! Anthropic's computer tool: one tool with an `action`, or a toolset with a tool for each.

use handrail_contract::{ActionKind, Button, Refusal, Reply, parse_chord};
use handrail_core::SessionId;
use handrail_core::plan::required;
use handrail_host::{Call, CallOutcome, PicturePolicy, VendorAction, VendorCall};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Results, act, check_ids, complaint, invalid, read};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AnthropicCalls")]
pub(crate) struct Calls {
    calls: Vec<ToolUse>,
}

/// A `tool_use` block, as the API returns it.
#[derive(Deserialize, JsonSchema)]
struct ToolUse {
    #[schemars(length(min = 1))]
    id: String,
    name: String,
    input: Map<String, Value>,
    toolset_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    action: Verb,
    coordinate: Option<[f64; 2]>,
    start_coordinate: Option<[f64; 2]>,
    /// What to type, the keys to press, or the modifiers of a gesture.
    text: Option<String>,
    /// Modifiers, as the reference implementation names them.
    key: Option<String>,
    scroll_direction: Option<Direction>,
    scroll_amount: Option<u16>,
    /// In seconds.
    duration: Option<f64>,
    repeat: Option<u32>,
    region: Option<[f64; 4]>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Screenshot,
    Zoom,
    CursorPosition,
    MouseMove,
    LeftClick,
    RightClick,
    MiddleClick,
    DoubleClick,
    TripleClick,
    LeftClickDrag,
    LeftMouseDown,
    LeftMouseUp,
    Scroll,
    Type,
    Key,
    HoldKey,
    Wait,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

pub(crate) fn run(
    machine: &dyn handrail_host::Machine,
    call: &Call,
    session: &SessionId,
    body: Value,
) -> Result<Results, Refusal> {
    let Calls { calls } = read(body, "body")?;
    let script: Vec<_> = calls.iter().map(|it| VendorCall { id: it.id.clone(), cues: it.cues() }).collect();
    check_ids(&script)?;
    let (mut reply, outcomes) = machine.run_vendor_calls(call, session, &script, PicturePolicy::AfterSuccess);
    let picture = reply.observation.as_mut().and_then(|seen| seen.image.take());
    let last_done = outcomes.iter().rposition(|outcome| matches!(outcome, CallOutcome::Done));
    let result = |(index, outcome): (usize, &CallOutcome)| {
        let wants_picture =
            script[index].cues.as_deref() == Ok(&[VendorAction::Screenshot]) || Some(index) == last_done;
        calls[index].result(outcome, picture.as_deref().filter(|_| wants_picture), &reply)
    };
    Ok(Results { results: outcomes.iter().enumerate().map(result).collect(), reply })
}

impl ToolUse {
    fn cues(&self) -> Result<Vec<VendorAction>, Refusal> {
        let mut input = self.input.clone();
        let is_another_toolset = self.toolset_name.as_ref().is_some_and(|name| name != "computer");
        if is_another_toolset
            || (self.name != "computer" && input.insert("action".into(), self.name.clone().into()).is_some())
        {
            return Err(invalid("this is no call of the computer tool"));
        }
        read::<Input>(input.into(), "input")?.cues()
    }

    /// The API takes only text in a result that is an error.
    fn result(&self, outcome: &CallOutcome, picture: Option<&str>, reply: &Reply) -> Value {
        let text = |text: &str| json!({"type": "text", "text": text});
        let image = |png: &str| json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png}});
        let complaint = complaint(outcome, reply);
        let content = match (outcome, &complaint) {
            (_, Some(complaint)) => text(complaint),
            (CallOutcome::Held, _) => {
                text("Noted. Nothing is sent yet: the whole drag is sent at left_mouse_up.")
            }
            (CallOutcome::Cursor([x, y]), _) => text(&format!("X={x},Y={y}")),
            (CallOutcome::Zoomed(png), _) => image(png),
            _ => picture.map_or_else(|| text("OK"), image),
        };
        let mut result = json!({"type": "tool_result", "tool_use_id": self.id, "content": [content]});
        complaint.inspect(|_| result["is_error"] = true.into());
        self.toolset_name.as_ref().inspect(|name| result["toolset_name"] = name.as_str().into());
        result
    }
}

impl Input {
    fn cues(&self) -> Result<Vec<VendorAction>, Refusal> {
        let text = || required(self.text.clone(), "text");
        let point = || required(self.coordinate, "coordinate");
        let held = self.text.as_deref().or(self.key.as_deref()).filter(|keys| !keys.is_empty());
        let gesture = |kind, fill: &dyn Fn(&mut handrail_contract::Action)| {
            act(kind, |action| {
                action.modifiers = held.map(|keys| keys.split('+').map(String::from).collect());
                (action.x, action.y) = self.coordinate.map(<(f64, f64)>::from).unzip();
                fill(action);
            })
        };
        let click = |button, count| {
            gesture(ActionKind::Click, &|it| (it.button, it.count) = (Some(button), Some(count)))
        };
        let move_to = |point: [f64; 2]| act(ActionKind::Move, |it| [it.x, it.y] = point.map(Some));
        Ok(vec![match self.action {
            Verb::Screenshot => VendorAction::Screenshot,
            Verb::Zoom => VendorAction::Zoom(required(self.region, "region")?),
            Verb::CursorPosition => VendorAction::CursorPosition,
            Verb::MouseMove => move_to(point()?),
            Verb::LeftClick => click(Button::Left, 1),
            Verb::RightClick => click(Button::Right, 1),
            Verb::MiddleClick => click(Button::Middle, 1),
            Verb::DoubleClick => click(Button::Left, 2),
            Verb::TripleClick => click(Button::Left, 3),
            Verb::LeftClickDrag => {
                let path: Vec<_> = self.start_coordinate.into_iter().chain([point()?]).collect();
                gesture(ActionKind::Drag, &|it| (it.path, it.x, it.y) = (Some(path.clone()), None, None))
            }
            Verb::LeftMouseDown => VendorAction::ButtonDown(self.coordinate),
            Verb::LeftMouseUp => {
                return Ok(self
                    .coordinate
                    .map(move_to)
                    .into_iter()
                    .chain([VendorAction::ButtonUp])
                    .collect());
            }
            Verb::Scroll => {
                let amount = i32::from(required(self.scroll_amount, "scroll_amount")?);
                let (dx, dy) = match required(self.scroll_direction, "scroll_direction")? {
                    Direction::Up => (0, -amount),
                    Direction::Down => (0, amount),
                    Direction::Left => (-amount, 0),
                    Direction::Right => (amount, 0),
                };
                gesture(ActionKind::Scroll, &|it| (it.dx, it.dy) = (Some(dx), Some(dy)))
            }
            Verb::Type => text().map(|text| act(ActionKind::Type, |it| it.text = Some(text)))?,
            Verb::Key => return Ok(self.presses(&text()?)),
            Verb::HoldKey => {
                let (keys, ms) = (text()?, self.milliseconds()?);
                act(ActionKind::Key, |it| (it.keys, it.ms) = (Some(keys), Some(ms)))
            }
            Verb::Wait => self.milliseconds().map(|ms| act(ActionKind::Wait, |it| it.ms = Some(ms)))?,
        }])
    }

    /// The keys are xdotool's, where a space parts one chord from the next.
    fn presses(&self, keys: &str) -> Vec<VendorAction> {
        let is_one = parse_chord(keys).is_ok() || keys.trim().is_empty() || self.repeat.is_some();
        let chords = if is_one { vec![keys] } else { keys.split_whitespace().collect() };
        let press =
            |chord: &str| act(ActionKind::Key, |it| (it.keys, it.repeat) = (Some(chord.into()), self.repeat));
        chords.into_iter().map(press).collect()
    }

    fn milliseconds(&self) -> Result<u32, Refusal> {
        let seconds = Some(required(self.duration, "duration")?).filter(|seconds| *seconds >= 0.0);
        Ok((seconds.ok_or_else(|| invalid("duration must not be negative"))? * 1e3).round() as u32)
    }
}
