//! Builds the OpenAPI document from the route table and the contract's types.

use handrail_contract::{Reply, limits};
use handrail_core::RequiredRole;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::query::QueryKind;
use super::route::{Content, Route};
use super::schemas::schema;

/// The error statuses that any route may return, each with its meaning.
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

/// Builds the document that describes `routes` and the health check.
pub(super) fn build_document(routes: &[Route]) -> Value {
    let mut types =
        SchemaSettings::openapi3().with_transform(RecursiveTransform(add_integer_bounds)).into_generator();
    let health = json!({"description": "The service runs", "content": {"application/json": {"schema": {"type": "object"}}}});
    let mut paths = json!({"/healthz": {"get": {
        "operationId": "health", "summary": "Check that the service runs", "security": [], "responses": {"200": health},
    }}});
    for route in routes {
        let path = route.path.replace("{*", "{");
        paths[path][route.method.as_str().to_lowercase()] = describe_operation(route, &mut types);
    }
    let reply = describe_content(&Content::Json(schema::<Reply>), &mut types);
    let mut errors = Map::new();
    for (status, meaning) in ERRORS {
        errors.insert(format!("Error{status}"), json!({"description": meaning, "content": reply}));
    }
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
}

/// Builds the OpenAPI operation object for a route.
fn describe_operation(route: &Route, types: &mut SchemaGenerator) -> Value {
    let mut operation = json!({
        "operationId": route.id,
        "summary": route.summary,
        "tags": [if route.policy.role == RequiredRole::Admin { "admin" } else { "agent" }],
        "parameters": describe_parameters(route),
        "responses": {"200": {"description": "Done", "content": describe_content(&route.response, types)}},
    });
    for (status, _) in ERRORS {
        operation["responses"][status.to_string()] =
            json!({"$ref": format!("#/components/responses/Error{status}")});
    }
    if let Some(body) = &route.request_body {
        let content = describe_content(body, types);
        let schema = &content["application/json"]["schema"];
        let definition =
            schema["$ref"].as_str().and_then(|path| types.definitions().get(path.rsplit('/').next()?));
        let has_required_fields = definition.unwrap_or(schema).get("required").is_some();
        operation["requestBody"] = json!({"required": has_required_fields, "content": content});
    }
    operation
}

/// Lists a route's parameters: those in its path, in its query, and in its headers.
fn describe_parameters(route: &Route) -> Vec<Value> {
    let mut parameters = Vec::new();
    for name in route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
        let schema = json!({"type": "string", "minLength": 1});
        let name = name.trim_start_matches('*');
        parameters.push(json!({"name": name, "in": "path", "required": true, "schema": schema}));
    }
    for parameter in route.policy.query {
        let schema = match parameter.kind {
            QueryKind::Integer { max } => json!({"type": "integer", "minimum": 0, "maximum": max}),
            QueryKind::Text => json!({"type": "string"}),
        };
        parameters.push(json!({"name": parameter.name, "in": "query", "schema": schema}));
    }
    if route.policy.role == RequiredRole::Agent {
        for name in ["Handrail-Conversation", "Handrail-Turn"] {
            let schema = json!({"type": "string", "maxLength": limits::NAME_BYTES});
            parameters.push(json!({"name": name, "in": "header", "schema": schema}));
        }
    }
    parameters
}

/// Builds the map from media type to schema for a body.
fn describe_content(content: &Content, types: &mut SchemaGenerator) -> Value {
    match content {
        Content::Json(schema) => json!({"application/json": {"schema": schema(types)}}),
        Content::Binary(media_type) => {
            json!({*media_type: {"schema": {"type": "string", "format": "binary"}}})
        }
    }
}

/// Spells out the bounds of an integer's `format`, which not every tool knows.
fn add_integer_bounds(schema: &mut Schema) {
    let (min, max) = match schema.get("format").and_then(Value::as_str) {
        Some("int32") => (i32::MIN, i32::MAX as u64),
        Some("uint32") => (0, u32::MAX.into()),
        Some("uint64") => (0, u64::MAX),
        _ => return,
    };
    schema.insert("minimum".into(), min.into());
    schema.insert("maximum".into(), max.into());
}
