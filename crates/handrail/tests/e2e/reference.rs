//! Keeps `docs/tools.md` equal to what the server lists. `UPDATE_DOCS=1` rewrites it.

use std::fmt::Write as _;

use handrail_contract::Reason;
use serde_json::{Value, json};

use crate::{repository, rig, text_of};

const HEADING: &str = "# Tool reference

What `tools/list` gives a model, and the reasons that a call can fail with. [Acting and observing](behaviour.md) explains the replies.
A test generates this page from the server: run `UPDATE_DOCS=1 cargo test reference` after changing a tool.
";

fn type_of(schema: &Value) -> String {
    match (schema["enum"].as_array(), text_of(&schema["type"])) {
        (Some(choices), _) => {
            choices.iter().map(|choice| format!("`{}`", text_of(choice))).collect::<Vec<_>>().join(", ")
        }
        (None, "array") => match schema["maxItems"].as_u64() {
            Some(length) => format!("{length} numbers"),
            None => format!("list, each {}", type_of(&schema["items"])),
        },
        (None, plain) => plain.into(),
    }
}

fn add_arguments(page: &mut String, schema: &Value, prefix: &str) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        let (required, meaning) =
            (if is_required { " (required)" } else { "" }, field["description"].as_str().unwrap_or_default());
        writeln!(page, "| `{prefix}{name}`{required} | {} | {meaning} |", type_of(field)).unwrap();
        add_arguments(page, field, &format!("{prefix}{name}."));
        add_arguments(page, &field["items"], &format!("{prefix}{name}[]."));
    }
}

#[test]
fn the_tool_reference_equals_the_schemas() {
    let mut page = HEADING.to_owned();
    for tool in rig().mcp(&[]).request("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        let (name, description) = (text_of(&tool["name"]), text_of(&tool["description"]));
        write!(page, "\n## {name}\n\n{description}\n\n| Argument | Type | Meaning |\n|---|---|---|\n")
            .unwrap();
        add_arguments(&mut page, &tool["inputSchema"], "");
    }
    page += "\n## Reasons\n\nThe set may grow. \n\n| `reason` | `next` |\n|---|---|\n";
    Reason::ALL.iter().for_each(|reason| writeln!(page, "| `{reason}` | {} |", reason.next()).unwrap());

    let path = repository().join("docs/tools.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/tools.md is out of date; see its heading");
}
