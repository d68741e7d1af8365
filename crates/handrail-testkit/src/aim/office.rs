//! Random batches for LibreOffice Writer's own dialogs. `scenes/office.py` reports what they did to the document.

use fastrand::Rng;
use serde_json::{Value, json};

use super::tasks::{Outcome, Step};

/// Generates a batch that opens a dialog, changes some of its settings, and accepts it.
pub(super) fn generate_batch(random: &mut Rng) -> Vec<Step> {
    let dialog = if random.usize(..3) == 0 { "Character" } else { "Paragraph" };
    let mut actions =
        vec![json!({"action": "menu", "items": ["Format", dialog], "expect": {"title": dialog}})];
    let mut settings = Vec::new();
    if dialog == "Character" {
        let effect = ["Outline", "Shadow"][random.usize(..2)];
        actions.extend([open_tab("Font Effects"), activate(effect, "checkbox", random)]);
        settings.push(effect.to_owned());
    } else {
        actions.push(open_tab("Indents & Spacing"));
        for field in ["Before text", "After text", "Above paragraph"] {
            if random.bool() {
                let inches = format!("0.{}", random.u32(1..10));
                actions.push(json!({"action": "set_value", "name": field, "text": inches}));
                settings.push(format!("{field} {inches}"));
            }
        }
        let alignment = ["Right", "Center", "Justified"][random.usize(..3)];
        actions.extend([open_tab("Alignment"), activate(alignment, "radio", random)]);
        settings.push(alignment.into());
        if random.bool() {
            let switch = "Keep with next paragraph";
            actions.extend([open_tab("Text Flow"), activate(switch, "checkbox", random)]);
            settings.push(switch.into());
        }
    }
    let mut steps: Vec<Step> = actions.into_iter().map(Step::idle).collect();
    steps.push(Step {
        action: activate("OK", "button", random),
        outcome: Outcome::Click(settings.join(", ")),
    });
    steps
}

/// Builds a click on one of a dialog's tabs.
fn open_tab(name: &str) -> Value {
    json!({"action": "click", "name": name, "role": "tab"})
}

/// Builds a click on a control or, now and then, a press.
fn activate(name: &str, role: &str, random: &mut Rng) -> Value {
    let action = if random.usize(..4) == 0 { "press" } else { "click" };
    json!({"action": action, "name": name, "role": role})
}
