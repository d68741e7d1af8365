//! Random batches for a scene, with what each step must bring about.

use fastrand::Rng;
use serde_json::{Value, json};

use super::scene::{Kind, Part, Toolkit};

/// One step of a batch.
pub(super) struct Step {
    pub action: Value,
    pub outcome: Outcome,
}

impl Step {
    /// Makes a step that clicks no control.
    pub fn idle(action: Value) -> Self {
        Self { action, outcome: Outcome::Nothing }
    }
}

/// What is around every scene.
pub(super) struct Surroundings {
    pub toolkit: Toolkit,
    /// The id of the scene's window.
    pub window: Value,
    /// The id of the window that an earlier batch has launched, if there is one.
    pub launched: Option<Value>,
    /// Where the latest tree has the *pad*: an area that records which button was used on it, and how far it was dragged.
    pub pad: Option<[i64; 2]>,
}

/// What a step must bring about.
pub(super) enum Outcome {
    /// The control with this name is clicked once.
    Click(String),
    /// The field with this name ends the batch with this value.
    Value { field: String, value: String },
    /// No control is clicked.
    Nothing,
    /// It is refused, because a person could not click the target either.
    Refusal,
}

/// A part that can be acted on, and the panel, popover or dialog that must be opened for that, if any.
struct Candidate<'a> {
    part: &'a Part,
    holder: Option<&'a Part>,
}

/// Generates a batch that acts on a few of the scene's controls, each at most once.
pub(super) fn generate_batch(scene: &[Part], around: &Surroundings, random: &mut Rng) -> Vec<Step> {
    let mut candidates = Vec::new();
    collect_candidates(scene, None, &mut candidates);
    random.shuffle(&mut candidates);
    let mut steps = launch_or_close(around, random);
    steps.extend(first_step(around, random));
    for Candidate { part, holder } in candidates.into_iter().take(random.usize(1..5)) {
        if let Some(holder) = holder {
            let mut open = click(&holder.name);
            if holder.kind == Kind::Dialog {
                open.action["expect"] = json!({"title": holder.name});
            }
            steps.push(open);
        }
        steps.extend(act_on(part, around.toolkit, holder.is_none(), random));
        if let Some(holder) = holder {
            steps.push(click(&format!("Close {}", holder.name)));
        }
        if matches!(part.kind, Kind::Disabled | Kind::Covered) {
            break;
        }
    }
    steps
}

/// Now and then generates the steps that launch another application over the scene, or that close it again.
fn launch_or_close(around: &Surroundings, random: &mut Rng) -> Vec<Step> {
    let action = match (&around.launched, random.usize(..40)) {
        (None, 0) => json!({"action": "launch", "app": "mousepad"}),
        (Some(window), 0..20) => json!({"action": "close", "window": window}),
        _ => return Vec::new(),
    };
    vec![Step::idle(action), Step::idle(json!({"action": "focus", "window": around.window}))]
}

/// Now and then generates a step that needs none of the scene's controls.
fn first_step(around: &Surroundings, random: &mut Rng) -> Option<Step> {
    let recording = |action, record: String| Some(Step { action, outcome: Outcome::Click(record) });
    let [x, y] = around.pad?;
    let is_native = !around.toolkit.is_browser();
    let number = random.i64(10..60);
    match random.usize(..14) {
        0 => recording(
            json!({"action": "drag", "path": [[x, y], [x + number, y]]}),
            format!("Pad left {number}"),
        ),
        1 => recording(json!({"action": "click", "x": x, "y": y}), "Pad left 0".into()),
        2 => recording(json!({"action": "click", "name": "Pad", "button": "right"}), "Pad right 0".into()),
        3 if is_native => {
            let command = format!("Command {}", number % 3);
            recording(json!({"action": "menu", "items": ["Commands", command]}), command)
        }
        4 if is_native => {
            let place = [number * 4, number, number * 4 + 560, 640 + number * 2];
            Some(Step::idle(json!({"action": "place", "window": around.window, "box": place})))
        }
        5 => Some(Step::idle(json!({"action": "focus", "window": around.window}))),
        6 => Some(Step::idle(json!({"action": "wait", "ms": number}))),
        _ => None,
    }
}

/// Lists the controls among these parts and under them.
fn collect_candidates<'a>(parts: &'a [Part], holder: Option<&'a Part>, candidates: &mut Vec<Candidate<'a>>) {
    for part in parts {
        match part.kind {
            Kind::Panel | Kind::Popover | Kind::Dialog => {
                collect_candidates(&part.children, Some(part), candidates)
            }
            _ if part.children.is_empty() => candidates.push(Candidate { part, holder }),
            _ => collect_candidates(&part.children, holder, candidates),
        }
    }
}

/// Generates the steps that use one control.
fn act_on(part: &Part, toolkit: Toolkit, may_scroll: bool, random: &mut Rng) -> Vec<Step> {
    let name = &part.name;
    let setting = |action: Value, value: &str| Step {
        action,
        outcome: Outcome::Value { field: name.clone(), value: value.into() },
    };
    let set_value = |value: &str| setting(json!({"action": "set_value", "name": name, "text": value}), value);
    match part.kind {
        Kind::Disabled | Kind::Covered => vec![Step { outcome: Outcome::Refusal, ..click(name) }],
        Kind::Rows => vec![click(&part.options[random.usize(..part.options.len())])],
        Kind::Select => {
            let option = &part.options[random.usize(..part.options.len())];
            vec![setting(json!({"action": "select", "name": name, "option": option}), option)]
        }
        Kind::Upload => {
            let mut open = click(name);
            let title = if toolkit == Toolkit::Firefox { "File Upload" } else { "Open File" };
            open.action["expect"] = json!({"title": title});
            let file = ["office.py", "campaign.py", "qt_form.py"][random.usize(..3)];
            let choose =
                json!({"action": "choose_file", "text": format!("/home/agent/shared/scenes/{file}")});
            vec![open, setting(choose, file)]
        }
        Kind::Date => vec![set_value(&format!(
            "{}-{:02}-{:02}",
            random.u32(1950..2050),
            random.u32(1..13),
            random.u32(1..29)
        ))],
        Kind::Time => vec![set_value(&format!("{:02}:{:02}", random.u32(..24), random.u32(..60)))],
        Kind::Field | Kind::Editor => {
            let number = random.u32(..10_000);
            let line = format!("Café {number} 你好");
            let text = if part.kind == Kind::Editor {
                format!("if {number}:\n    ({line})\nend")
            } else {
                line.clone()
            };
            let replace_with = |action: &str, text: &str| {
                vec![
                    Step::idle(json!({"action": "click", "name": name})),
                    Step::idle(json!({"action": "key", "keys": "ctrl+a"})),
                    setting(json!({"action": action, "text": text}), text),
                ]
            };
            match random.usize(..5) {
                0 => replace_with("type", &line),
                1 => replace_with("paste", &text),
                2 => vec![
                    Step::idle(json!({"action": "set_value", "name": name, "text": line})),
                    setting(
                        json!({"action": "append_text", "name": name, "text": " more"}),
                        &format!("{line} more"),
                    ),
                ],
                _ => vec![set_value(&text)],
            }
        }
        _ => match random.usize(..8) {
            0 => vec![Step { action: json!({"action": "press", "name": name}), ..click(name) }],
            // A page may hide its check box, and then the pointer has no place to go.
            _ if part.kind == Kind::Checkbox => vec![click(name)],
            1 => vec![Step::idle(json!({"action": "move", "name": name})), click(name)],
            2 if may_scroll => {
                let dy = if random.bool() { 1 } else { -1 };
                vec![Step::idle(json!({"action": "scroll", "name": name, "dy": dy})), click(name)]
            }
            _ => vec![click(name)],
        },
    }
}

/// Builds a click on the control with this name.
fn click(name: &str) -> Step {
    Step { action: json!({"action": "click", "name": name}), outcome: Outcome::Click(name.into()) }
}
