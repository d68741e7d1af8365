//! The JSON schemas of the routes' bodies.

use handrail_contract::{SessionRequest, ToolRequest, limits};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

/// Returns a reference to a type's schema, and adds its definition to `types`.
pub(super) fn schema<T: JsonSchema>(types: &mut SchemaGenerator) -> Value {
    types.subschema_for::<T>().into()
}

/// Returns the schema of a tool's arguments, without those that the route supplies.
pub(super) fn tool_schema<T: ToolRequest>(left_out: &[&str]) -> Value {
    let mut schema = T::schema().clone();
    let is_kept = |name: &str| !left_out.contains(&name);
    schema["properties"].as_object_mut().expect("tools have arguments").retain(|name, _| is_kept(name));
    schema["required"]
        .as_array_mut()
        .expect("tools require some")
        .retain(|name| name.as_str().is_some_and(is_kept));
    schema.as_object_mut().expect("it is an object").retain(|_, part| *part != json!([]));
    schema
}

/// Returns the schema of the body that starts a session, with the bounds that the host enforces.
pub(super) fn start_schema(_: &mut SchemaGenerator) -> Value {
    let mut schema = tool_schema::<SessionRequest>(&["op", "session", "wait_ms", "path", "text", "base64"]);
    for (edge, max) in [("width", limits::DESKTOP_WIDTH), ("height", limits::DESKTOP_HEIGHT)] {
        schema["properties"][edge]["minimum"] = handrail_ipc::config::MIN_DESKTOP_EDGE.into();
        schema["properties"][edge]["maximum"] = max.into();
    }
    // One part of a shell command: a plain or escaped character, or a quoted string.
    let part = r#"[^\s'"\\#\x00]|\\[^\n\x00]|'[^'\x00]*'|"(?:[^"\\\x00]|\\[^\x00])*""#;
    schema["properties"]["app"]["pattern"] = format!(r"^\s*(?:{part})(?:{part}|[\s#])*$").into();
    let edge = r"\p{L}\p{N}_@+\-";
    schema["properties"]["profile"]["pattern"] = format!("^[{edge}](?:[{edge} .]*[{edge}.])?$").into();
    schema["properties"]["profile"]["maxLength"] = handrail_contract::limits::PROFILE_NAME_CHARS.into();
    schema["properties"]["cwd"]["pattern"] = r"^[^\x00]*$".into();
    // OpenAPI 3.0 has no `dependentRequired`.
    schema["anyOf"] = json!([{"required": ["profile"]}, {"not": {"required": ["keep"]}}]);
    let isolated_only =
        ["app", "width", "height", "profile", "keep", "cwd", "env"].map(|name| json!({"required": [name]}));
    schema["not"] = json!({"required": ["desktop"], "properties": {"desktop": {"enum": ["attached"]}}, "anyOf": isolated_only});
    schema
}
