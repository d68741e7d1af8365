//! Reads and parses request bodies, within the limits on size and time.

use std::error::Error;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody as _};
use handrail_contract::{Refusal, limits};
use handrail_ipc::wire::{invalid, request_too_large};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The time allowed for a whole JSON body, and for each chunk of a file.
pub(super) const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// The fields of a JSON object.
pub(super) type JsonObject = Map<String, Value>;

/// Reads a whole body into memory.
pub(super) async fn read_to_end(body: Body) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > limits::REQUEST_BYTES as u64 {
        return Err(request_too_large());
    }
    let reading = axum::body::to_bytes(body, limits::REQUEST_BYTES);
    let bytes = tokio::time::timeout(BODY_TIMEOUT, reading).await.map_err(incomplete_body)?;
    bytes.map_err(|error| request_too_large().caused_by(error))
}

/// Builds the refusal for a body that broke off or timed out.
pub(super) fn incomplete_body(cause: impl Error + Send + Sync + 'static) -> Refusal {
    invalid(format!("the body broke off, or stalled for {} s", BODY_TIMEOUT.as_secs())).caused_by(cause)
}

/// Parses a body as a JSON object. An empty body counts as an empty object.
pub(super) fn parse_object(bytes: &[u8]) -> Result<JsonObject, Refusal> {
    let text =
        std::str::from_utf8(bytes).map_err(|error| invalid("the body is not UTF-8").caused_by(error))?;
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Ok(JsonObject::new());
    }
    match serde_json::from_str(text) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err(invalid("the body must be a JSON object")),
        Err(error) => Err(invalid(format!("the body is not JSON: {error}"))),
    }
}

/// Deserialises an object, refusing `null` and the lenient forms that the agent's tools accept.
///
/// A `null` in place of a session's id must not come to mean all sessions.
pub(super) fn deserialize_strictly<T: DeserializeOwned>(fields: JsonObject) -> Result<T, Refusal> {
    if let Some((name, _)) = fields.iter().find(|(_, value)| value.is_null()) {
        return Err(invalid(format!("{name:.40} must not be null")));
    }
    serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|error| invalid(format!("{:.200}", error.to_string())))
}
