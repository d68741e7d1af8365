//! The OpenAPI document, made from the route table and the contract's types.

use std::sync::LazyLock;

use handrail_contract::{Reply, SessionRequest, ToolRequest, limits};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::routes::{ROUTES, Route};
use handrail_core::RequiredRole;

const ERRORS: [(u16, &str); 8] = [
    (400, "The request cannot be read, or asks for what is not offered"),
    (401, "The token is missing, unknown or revoked"),
    (403, "The token, the owner or the policy does not allow it"),
    (404, "It does not exist, or is another token's"),
    (409, "The session's state or the screen stands in the way"),
    (413, "Too much content"),
    (429, "Too many at once"),
    (503, "Something that the service needs is missing"),
];

pub(super) enum Content {
    Json(fn(&mut SchemaGenerator) -> Value),
    Media(&'static str),
}

pub(super) fn schema<T: JsonSchema>(types: &mut SchemaGenerator) -> Value {
    types.subschema_for::<T>().into()
}

/// A tool's arguments, less those that the route supplies.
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

pub(super) fn start_schema(_: &mut SchemaGenerator) -> Value {
    let mut schema = tool_schema::<SessionRequest>(&["op", "session", "wait_ms", "path"]);
    for (edge, most) in [("width", limits::DESKTOP_WIDTH), ("height", limits::DESKTOP_HEIGHT)] {
        schema["properties"][edge]["minimum"] = handrail_ipc::config::LEAST_EDGE.into();
        schema["properties"][edge]["maximum"] = most.into();
    }
    // A plain or escaped character, or a quotation.
    let part = r#"[^\s'"\\#\x00]|\\[^\n\x00]|'[^'\x00]*'|"(?:[^"\\\x00]|\\[^\x00])*""#;
    schema["properties"]["app"]["pattern"] = format!(r"^\s*(?:{part})(?:{part}|[\s#])*$").into();
    let isolated_only = ["app", "width", "height"].map(|name| json!({"required": [name]}));
    schema["not"] = json!({"required": ["desktop"], "properties": {"desktop": {"enum": ["attached"]}}, "anyOf": isolated_only});
    schema
}

/// Not every reader knows the bounds of a `format`.
fn bound_integers(schema: &mut Schema) {
    let (least, most) = match schema.get("format").and_then(Value::as_str) {
        Some("int32") => (i32::MIN, i32::MAX as u64),
        Some("uint32") => (0, u32::MAX.into()),
        Some("uint64") => (0, u64::MAX),
        _ => return,
    };
    schema.insert("minimum".into(), least.into());
    schema.insert("maximum".into(), most.into());
}

pub(super) static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let mut types =
        SchemaSettings::openapi3().with_transform(RecursiveTransform(bound_integers)).into_generator();
    let health = json!({"description": "The service runs", "content": {"application/json": {"schema": {"type": "object"}}}});
    let mut paths = json!({"/healthz": {"get": {
        "operationId": "health", "summary": "Check that the service runs", "security": [], "responses": {"200": health},
    }}});
    for route in ROUTES.iter() {
        paths[route.path.replace("{*", "{")][route.method.as_str().to_lowercase()] =
            operation(route, &mut types);
    }
    let reply = content(&Content::Json(schema::<Reply>), &mut types);
    let errors: Map<_, _> = ERRORS
        .iter()
        .map(|(status, meaning)| {
            (format!("Error{status}"), json!({"description": meaning, "content": reply}))
        })
        .collect();
    json!({
        "openapi": "3.0.3",
        "info": {
            "title": "Handrail",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Gives an AI agent a desktop, and keeps the person in control. Replies may gain fields and codes.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": errors,
            "schemas": types.take_definitions(true),
        },
    })
});

fn operation(route: &Route, types: &mut SchemaGenerator) -> Value {
    let in_path = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path = in_path.map(|name| {
        json!({"name": name.trim_start_matches('*'), "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}})
    });
    let in_query = route.query.iter().map(|(name, kind)| {
        let schema = if *kind == "integer" {
            json!({"type": kind, "minimum": 0, "maximum": most(name)})
        } else {
            json!({"type": kind})
        };
        json!({"name": name, "in": "query", "schema": schema})
    });
    let scope =
        ["Handrail-Conversation", "Handrail-Turn"].into_iter().filter(|_| route.who == RequiredRole::Agent);
    let in_headers = scope
        .map(|name| json!({"name": name, "in": "header", "schema": {"type": "string", "maxLength": 256}}));
    let mut operation = json!({
        "operationId": route.id,
        "summary": route.summary,
        "tags": [if route.who == RequiredRole::Admin { "admin" } else { "agent" }],
        "parameters": in_path.chain(in_query).chain(in_headers).collect::<Vec<_>>(),
        "responses": {"200": {"description": "Done", "content": content(&route.gives, types)}},
    });
    for (status, _) in ERRORS {
        operation["responses"][status.to_string()] =
            json!({"$ref": format!("#/components/responses/Error{status}")});
    }
    if let Some(body) = &route.takes {
        let content = content(body, types);
        let schema = &content["application/json"]["schema"];
        let named =
            schema["$ref"].as_str().and_then(|path| types.definitions().get(path.rsplit('/').next()?));
        operation["requestBody"] =
            json!({"required": named.unwrap_or(schema).get("required").is_some(), "content": content});
    }
    operation
}

fn most(parameter: &str) -> u64 {
    match parameter {
        "wait_ms" => limits::BATCH_MAX.as_millis() as u64,
        "limit" => super::admin::MOST_AUDIT_ENTRIES.into(),
        _ => u64::MAX,
    }
}

fn content(content: &Content, types: &mut SchemaGenerator) -> Value {
    match content {
        Content::Json(schema) => json!({"application/json": {"schema": schema(types)}}),
        Content::Media(kind) => json!({*kind: {"schema": {"type": "string", "format": "binary"}}}),
    }
}
