//! Keeps `docs/reference/tools.md` equal to the tools that the server lists. `UPDATE_DOCS=1` rewrites the page.

use std::fmt::Write as _;

use handrail_contract::Reason;
use serde_json::{Value, json};

use crate::{as_text, new_instance, repository};

/// The page's title and introduction.
const HEADING: &str = "# Tool reference

This page shows the three MCP tools exactly as `tools/list` describes them to a model, followed by the reasons why a call can fail.
[Acting and observing](behaviour.md) explains the replies, and the [glossary](../glossary.md) defines the terms.

A test generates this page from the server, so do not edit it by hand. Run `UPDATE_DOCS=1 cargo test reference` after changing a tool.
";

/// The start of the section that lists the reasons.
const REASONS_HEADING: &str = "
## Reasons

A failed call has one of these codes in `reason`, and the sentence beside it in `next`. Later versions may add codes.

| `reason` | `next` |
|---|---|
";

/// Describes the type of a JSON schema for the page's Type column.
fn describe_type(schema: &Value) -> String {
    match (schema["enum"].as_array(), as_text(&schema["type"])) {
        (Some(choices), _) => {
            choices.iter().map(|choice| format!("`{}`", as_text(choice))).collect::<Vec<_>>().join(", ")
        }
        (None, "array") => match schema["maxItems"].as_u64() {
            Some(length) => format!("{length} numbers"),
            None => format!("list, each {}", describe_type(&schema["items"])),
        },
        (None, plain) => plain.into(),
    }
}

/// Appends a table row for each property of `schema`, including nested ones, with `prefix` before its name.
fn append_argument_rows(page: &mut String, schema: &Value, prefix: &str) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        let required = if is_required { " (required)" } else { "" };
        let meaning = field["description"].as_str().unwrap_or_default();
        writeln!(page, "| `{prefix}{name}`{required} | {} | {meaning} |", describe_type(field)).unwrap();
        append_argument_rows(page, field, &format!("{prefix}{name}."));
        append_argument_rows(page, &field["items"], &format!("{prefix}{name}[]."));
    }
}

#[test]
fn the_tool_reference_equals_the_schemas() {
    let mut page = HEADING.to_owned();
    for tool in
        new_instance().mcp(&[]).request("tools/list", json!({}))["result"]["tools"].as_array().unwrap()
    {
        let name = as_text(&tool["name"]);
        let description = as_text(&tool["description"]);
        write!(page, "\n## {name}\n\n{description}\n\n| Argument | Type | Meaning |\n|---|---|---|\n")
            .unwrap();
        append_argument_rows(&mut page, &tool["inputSchema"], "");
    }
    page += REASONS_HEADING;
    for reason in Reason::ALL {
        writeln!(page, "| `{reason}` | {} |", reason.next()).unwrap();
    }

    let path = repository().join("docs/reference/tools.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/reference/tools.md is out of date; see its heading"
    );
}
