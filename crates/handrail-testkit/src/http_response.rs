//! An HTTP response, and assertions on it.

use base64::Engine as _;
use serde_json::Value;
use ureq::http::HeaderMap;

use crate::reply::Reply;

/// An HTTP response, with its whole body.
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Response {
    /// Returns the body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    /// Parses the body as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes)
            .unwrap_or_else(|error| panic!("not JSON ({error}), {}: {:.500}", self.status, self.text()))
    }

    /// Asserts that the status is 200, and returns the body as JSON.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{:.900}", self.text());
        self.json()
    }

    /// Asserts that the request failed with this status and this reason.
    #[track_caller]
    pub fn fails(&self, status: u16, reason: &str) -> Reply {
        let reply = self.reply().fails_with(reason);
        assert_eq!(self.status, status, "{reply:?}");
        reply
    }

    /// Splits the body into its JSON, its tree and its picture, which is the form that an MCP result has.
    #[track_caller]
    pub fn reply(&self) -> Reply {
        let mut json = self.json();
        let tree = take_string(&mut json, "/observation/tree");
        let image = take_string(&mut json, "/observation/image");
        let png = base64::engine::general_purpose::STANDARD.decode(image).unwrap();
        Reply { json, tree, png, is_error: self.status != 200 }
    }
}

/// Moves the string at this JSON pointer out of `json`. Returns an empty string if there is none.
fn take_string(json: &mut Value, pointer: &str) -> String {
    match json.pointer_mut(pointer).map(Value::take) {
        Some(Value::String(text)) => text,
        _ => String::new(),
    }
}
