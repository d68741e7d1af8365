//! The join protocol, written a second time, for ends that misbehave.

use std::io::{Read, Write};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::Digest as _;
use tokio_tungstenite::tungstenite::{Message, WebSocket};

pub const PROTOCOL: &str = "handrail.join.1";

/// One end of the join channel, which sends whatever it is given and checks nothing.
pub struct Wire<S>(pub WebSocket<S>);

/// One message from the other end. A chunked one has its `label`, its `json` and the size of its `attachment`.
pub type Received = Value;

/// Decodes an invite into its JSON.
pub fn decode_invite(invite: &str) -> Value {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(&invite[5..]).unwrap()).unwrap()
}

/// Encodes this JSON as an invite.
pub fn encode_invite(content: &Value) -> String {
    format!("hri1_{}", URL_SAFE_NO_PAD.encode(content.to_string()))
}

/// Returns the SHA-256 of these bytes, in hexadecimal.
pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(sha2::Sha256::digest(bytes))
}

/// Splits a message and its attachment into a manifest and chunks.
pub fn split_into_chunks(label: &Value, content: &Value, attachment: &[u8]) -> (Value, Vec<Vec<u8>>) {
    let json = content.to_string();
    let call = label["call"].as_u64().unwrap();
    let bytes = [json.as_bytes(), attachment].concat();
    let manifest = json!({
        "label": label,
        "json_bytes": json.len(),
        "attachment_bytes": attachment.len(),
        "sha256": sha256_hex(&bytes),
        "age_ms": 0,
    });
    let mut chunks = Vec::new();
    for (index, payload) in bytes.chunks(16 << 10).enumerate() {
        chunks.push([&call.to_be_bytes()[..], &(index as u32).to_be_bytes(), payload].concat());
    }
    (manifest, chunks)
}

impl<S: Read + Write> Wire<S> {
    /// Sends a control message. The other end may have closed the connection, which the next read shows.
    pub fn send_control(&mut self, message: Value) {
        let _ = self.0.send(Message::text(json!({"say": message}).to_string()));
    }

    /// Sends a manifest and its chunks. Here too, the other end may have closed the connection.
    pub fn send_chunked(&mut self, (manifest, chunks): (Value, Vec<Vec<u8>>)) {
        let _ = self.0.send(Message::text(json!({"parcel": manifest}).to_string()));
        for chunk in chunks {
            let _ = self.0.send(Message::binary(chunk));
        }
    }

    /// Reads one frame: a text frame as it is, or a binary one as `{"chunk": [bytes]}`. Returns `None` once it is closed.
    pub fn read_frame(&mut self) -> Option<Received> {
        match self.0.read().ok()? {
            Message::Text(text) => Some(serde_json::from_str(&text).unwrap()),
            Message::Binary(chunk) => Some(json!({"chunk": chunk[12..]})),
            _ => None,
        }
    }

    /// Reads the next control message, or the next whole chunked one.
    ///
    /// `on_control` gets the control messages that arrive between its chunks.
    pub fn read_message(&mut self, mut on_control: impl FnMut(&mut Self, &Value)) -> Option<Received> {
        let mut first = self.read_frame()?;
        let Some(manifest) = first.get("parcel") else { return Some(first["say"].take()) };
        let [json_bytes, attachment] =
            ["json_bytes", "attachment_bytes"].map(|size| manifest[size].as_u64().unwrap() as usize);
        let mut bytes = Vec::new();
        while bytes.len() < json_bytes + attachment {
            match self.read_frame()? {
                frame if frame == "abandon" => {
                    return Some(json!({"abandoned_at": bytes.len(), "of": attachment}));
                }
                frame if frame.get("say").is_some() => on_control(self, &frame["say"]),
                mut frame => bytes.extend(serde_json::from_value::<Vec<u8>>(frame["chunk"].take()).unwrap()),
            }
        }
        let content: Value = serde_json::from_slice(&bytes[..json_bytes]).unwrap();
        Some(json!({"label": manifest["label"], "json": content, "attachment": attachment}))
    }
}
