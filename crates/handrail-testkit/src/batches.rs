//! Batches of actions that many tests send.

use serde_json::{Value, json};

/// Returns a batch that types this text.
pub fn typing(text: &str) -> Value {
    json!([{"action": "type", "text": text}])
}

/// Returns a batch that drags from this point with Shift down, for as long as a drag may last.
///
/// A key and a button are then held while the test interrupts it.
pub fn shift_drag([x, y]: [i64; 2]) -> Value {
    json!([{"action": "drag", "path": [[x, y], [x + 200, y]], "modifiers": ["shift"], "ms": 10_000}])
}
