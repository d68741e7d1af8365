//! Anthropic's computer tool: one tool with an `action`, or a toolset with a tool for each.

use handrail_contract::{Action, ActionKind, Button, Refusal, Reply, parse_chord};
use handrail_core::plan::required;
use handrail_host::{CallOutcome, PicturePolicy, VendorAction, VendorCall};
use handrail_ipc::wire::invalid;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::format::{
    VendorFormat, VendorResults, build_action, deserialize_redacted, failure_message, take_picture,
};

/// The result of a call that was not run. Anthropic's models expect these very words.
const SKIPPED: &str = "Not executed: an earlier computer action in this turn failed.";
/// What is added to the result of a call that looked at the screen, if later calls had changed that by then.
const SEEN_LATE: &str = "This shows the screen after the later actions of this turn. To see it between two actions, end the turn there.";

/// The computer-tool calls of one Anthropic response.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AnthropicCalls")]
pub(crate) struct AnthropicCalls {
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

/// The `input` of a `tool_use` block.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolInput {
    action: ActionName,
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

/// The actions of Anthropic's computer tool.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ActionName {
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

/// The direction of a scroll.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl VendorFormat for AnthropicCalls {
    const PICTURE_POLICY: PicturePolicy = PicturePolicy::AfterSuccess;

    fn translate_calls(&self) -> Vec<VendorCall> {
        self.calls.iter().map(|call| VendorCall { id: call.id.clone(), actions: call.to_actions() }).collect()
    }

    fn format_results(&self, mut reply: Reply, outcomes: &[CallOutcome]) -> VendorResults {
        let picture = take_picture(&mut reply);
        let last_done = outcomes.iter().rposition(|outcome| matches!(outcome, CallOutcome::Done));
        let last_input = self.calls.iter().zip(outcomes).rposition(|(call, outcome)| {
            !call.only_looks() && matches!(outcome, CallOutcome::Done | CallOutcome::Failed(_))
        });
        let mut results = Vec::new();
        for (index, (call, outcome)) in self.calls.iter().zip(outcomes).enumerate() {
            let is_screenshot = call.to_actions().as_deref() == Ok(&[VendorAction::Screenshot]);
            let picture = if is_screenshot || Some(index) == last_done { picture.as_deref() } else { None };
            let mut result = call.format_result(outcome, picture, &reply);
            let has_looked = call.only_looks() && result.get("is_error").is_none();
            if has_looked
                && Some(index) < last_input
                && let Some(content) = result["content"].as_array_mut()
            {
                content.push(text_block(SEEN_LATE));
            }
            results.push(result);
        }
        VendorResults { reply, results }
    }
}

impl ToolUse {
    /// Translates this call. In a toolset, the tool's name is the action.
    fn to_actions(&self) -> Result<Vec<VendorAction>, Refusal> {
        let is_other_toolset = self.toolset_name.as_ref().is_some_and(|name| name != "computer");
        let name_is_action = self.name != "computer";
        if is_other_toolset || (name_is_action && self.input.contains_key("action")) {
            return Err(invalid("this is not a call of the computer tool"));
        }
        let mut input = self.input.clone();
        if name_is_action {
            input.insert("action".into(), self.name.clone().into());
        }
        deserialize_redacted::<ToolInput>(input.into(), "input")?.to_actions()
    }

    /// Whether this call only asks for a picture, or for the pointer's position.
    fn only_looks(&self) -> bool {
        use VendorAction::{CursorPosition, Screenshot, Zoom};
        matches!(self.to_actions().as_deref(), Ok([Screenshot | Zoom(_) | CursorPosition]))
    }

    /// Builds the `tool_result` block for this call. The API accepts only text in a result that is an error.
    fn format_result(&self, outcome: &CallOutcome, picture: Option<&str>, reply: &Reply) -> Value {
        let failure = match outcome {
            CallOutcome::Skipped => Some(SKIPPED.into()),
            _ => failure_message(outcome, reply),
        };
        let content = match (outcome, &failure) {
            (_, Some(message)) => text_block(message),
            (CallOutcome::Held, _) => {
                text_block("Noted. Nothing is sent yet: the whole drag is sent at left_mouse_up.")
            }
            (CallOutcome::Cursor([x, y]), _) => text_block(&format!("X={x},Y={y}")),
            (CallOutcome::Zoomed(png), _) => image_block(png),
            _ => picture.map_or_else(|| text_block("OK"), image_block),
        };
        let mut result = json!({"type": "tool_result", "tool_use_id": self.id, "content": [content]});
        if failure.is_some() {
            result["is_error"] = true.into();
        }
        if let Some(name) = &self.toolset_name {
            result["toolset_name"] = name.as_str().into();
        }
        result
    }
}

impl ToolInput {
    /// Translates the input into the actions that carry it out.
    fn to_actions(&self) -> Result<Vec<VendorAction>, Refusal> {
        let action = match self.action {
            ActionName::Screenshot => VendorAction::Screenshot,
            ActionName::Zoom => VendorAction::Zoom(required(self.region, "region")?),
            ActionName::CursorPosition => VendorAction::CursorPosition,
            ActionName::MouseMove => build_move(required(self.coordinate, "coordinate")?),
            ActionName::LeftClick => self.build_click(Button::Left, 1),
            ActionName::RightClick => self.build_click(Button::Right, 1),
            ActionName::MiddleClick => self.build_click(Button::Middle, 1),
            ActionName::DoubleClick => self.build_click(Button::Left, 2),
            ActionName::TripleClick => self.build_click(Button::Left, 3),
            ActionName::LeftClickDrag => {
                let end = required(self.coordinate, "coordinate")?;
                build_action(ActionKind::Drag, |action| {
                    action.path = Some(self.start_coordinate.into_iter().chain([end]).collect());
                    action.modifiers = self.modifiers();
                })
            }
            ActionName::LeftMouseDown => VendorAction::ButtonDown(self.coordinate),
            ActionName::LeftMouseUp => match self.coordinate {
                Some(point) => return Ok(vec![build_move(point), VendorAction::ButtonUp]),
                None => VendorAction::ButtonUp,
            },
            ActionName::Scroll => self.build_scroll()?,
            ActionName::Type => {
                let text = required(self.text.clone(), "text")?;
                build_action(ActionKind::Type, |action| action.text = Some(text))
            }
            ActionName::Key => return Ok(self.build_key_presses(required(self.text.as_deref(), "text")?)),
            ActionName::HoldKey => {
                let keys = required(self.text.clone(), "text")?;
                let ms = self.duration_ms()?;
                build_action(ActionKind::Key, |action| {
                    action.keys = Some(keys);
                    action.ms = Some(ms);
                })
            }
            ActionName::Wait => {
                let ms = self.duration_ms()?;
                build_action(ActionKind::Wait, |action| action.ms = Some(ms))
            }
        };
        Ok(vec![action])
    }

    /// Returns the modifier keys to hold during a click, a drag or a scroll.
    fn modifiers(&self) -> Option<Vec<String>> {
        let keys = self.text.as_deref().or(self.key.as_deref()).filter(|keys| !keys.is_empty())?;
        Some(keys.split('+').map(String::from).collect())
    }

    /// Copies the input's point and modifier keys into a click or a scroll.
    fn set_point_and_modifiers(&self, action: &mut Action) {
        action.x = self.coordinate.map(|[x, _]| x);
        action.y = self.coordinate.map(|[_, y]| y);
        action.modifiers = self.modifiers();
    }

    /// Builds a click at the input's point, or else at the pointer.
    fn build_click(&self, button: Button, count: u8) -> VendorAction {
        build_action(ActionKind::Click, |action| {
            self.set_point_and_modifiers(action);
            action.button = Some(button);
            action.count = Some(count.into());
        })
    }

    /// Builds a scroll at the input's point, or else at the pointer.
    fn build_scroll(&self) -> Result<VendorAction, Refusal> {
        let amount = i32::from(required(self.scroll_amount, "scroll_amount")?);
        let (dx, dy) = match required(self.scroll_direction, "scroll_direction")? {
            Direction::Up => (0, -amount),
            Direction::Down => (0, amount),
            Direction::Left => (-amount, 0),
            Direction::Right => (amount, 0),
        };
        Ok(build_action(ActionKind::Scroll, |action| {
            self.set_point_and_modifiers(action);
            action.dx = Some(dx);
            action.dy = Some(dy);
        }))
    }

    /// Builds one key press for each chord. The syntax is xdotool's, in which spaces separate chords.
    fn build_key_presses(&self, keys: &str) -> Vec<VendorAction> {
        let is_one_chord = parse_chord(keys).is_ok() || keys.trim().is_empty() || self.repeat.is_some();
        let chords = if is_one_chord { vec![keys] } else { keys.split_whitespace().collect() };
        let build_press = |chord: &str| {
            build_action(ActionKind::Key, |action| {
                action.keys = Some(chord.into());
                action.repeat = self.repeat;
            })
        };
        chords.into_iter().map(build_press).collect()
    }

    /// Returns the required `duration`, in milliseconds.
    fn duration_ms(&self) -> Result<u32, Refusal> {
        let seconds = required(self.duration, "duration")?;
        if seconds < 0.0 {
            return Err(invalid("duration must not be negative"));
        }
        Ok((seconds * 1e3).round() as u32)
    }
}

/// Builds a move of the pointer to a point.
fn build_move([x, y]: [f64; 2]) -> VendorAction {
    build_action(ActionKind::Move, |action| {
        action.x = Some(x);
        action.y = Some(y);
    })
}

/// Builds a text content block.
fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// Builds an image content block from a PNG in base64.
fn image_block(png: &str) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png}})
}

#[cfg(test)]
mod tests {
    use handrail_contract::{Observation, Reason};

    use super::*;

    fn parse(inputs: &[Value]) -> AnthropicCalls {
        let block =
            |(id, input): (usize, &Value)| json!({"id": id.to_string(), "name": "computer", "input": input});
        let calls: Vec<_> = inputs.iter().enumerate().map(block).collect();
        AnthropicCalls::parse(json!({"calls": calls})).unwrap()
    }

    fn translate(input: Value) -> Result<Vec<VendorAction>, Refusal> {
        parse(&[input]).calls[0].to_actions()
    }

    fn action(fields: Value) -> VendorAction {
        VendorAction::Act(serde_json::from_value(fields).unwrap())
    }

    #[test]
    fn a_click_keeps_its_point_count_and_modifiers() {
        assert_eq!(
            translate(
                json!({"action": "double_click", "coordinate": [1, 2], "text": "ctrl+shift", "key": null})
            ),
            Ok(vec![action(json!({
                "action": "click", "x": 1, "y": 2, "button": "left", "count": 2, "modifiers": ["ctrl", "shift"],
            }))])
        );
    }

    #[test]
    fn spaces_separate_chords() {
        let press = |keys| action(json!({"action": "key", "keys": keys}));
        let presses = translate(json!({"action": "key", "text": "ctrl+a ctrl+c"}));
        assert_eq!(presses, Ok(vec![press("ctrl+a"), press("ctrl+c")]));
    }

    #[test]
    fn a_refusal_repeats_no_value() {
        let refusal = translate(json!({"action": "type", "coordinate": "hunter2"})).unwrap_err();
        assert_eq!(refusal, invalid("input.coordinate has the wrong type or length"));
    }

    #[test]
    fn the_last_call_that_succeeded_gets_the_picture_and_a_failure_gets_text() {
        let calls = parse(&vec![json!({"action": "left_click"}); 3]);
        let mut observation = Observation::default();
        observation.image = Some("PNG".into());
        let mut reply = Reply::default();
        reply.observation = Some(observation);
        let outcomes = [CallOutcome::Done, CallOutcome::Done, CallOutcome::Failed(Reason::Timeout.into())];
        let VendorResults { reply, results } = calls.format_results(reply, &outcomes);
        assert_eq!(results[0]["content"], json!([text_block("OK")]));
        assert_eq!(results[1]["content"], json!([image_block("PNG")]));
        assert_eq!(results[2]["is_error"], true);
        assert_eq!(results[2]["content"][0]["type"], "text");
        assert_eq!(reply.observation.unwrap().image, None);
    }

    #[test]
    fn a_screenshot_before_an_action_says_that_it_is_late_and_a_skipped_call_has_the_documented_words() {
        let [look, click] = ["screenshot", "left_click"].map(|action| json!({"action": action}));
        let calls = parse(&[look.clone(), click.clone(), look, json!({"action": "zoom"}), click]);
        let mut reply = Reply::default();
        reply.observation.get_or_insert_default().image = Some("PNG".into());
        let mut outcomes = [CallOutcome::Done, CallOutcome::Done, CallOutcome::Done].to_vec();
        let results = calls.format_results(reply, &outcomes).results;
        assert_eq!(results[0]["content"], json!([image_block("PNG"), text_block(SEEN_LATE)]));
        assert_eq!(results[2]["content"], json!([image_block("PNG")]));

        outcomes.extend([CallOutcome::Failed(invalid("region is needed")), CallOutcome::Skipped]);
        let results = calls.format_results(Reply::default(), &outcomes).results;
        assert_eq!(
            results[4]["content"][0]["text"],
            "Not executed: an earlier computer action in this turn failed."
        );
    }
}
