//! Splits requests and responses into bounded chunks, and reassembles them.
//!
//! One chunked message travels at a time, and control messages pass between its chunks.

use std::time::Duration;

use handrail_contract::{LimitKind, Refusal, limits};
use handrail_core::SessionId;
use handrail_core::plan::check_limit;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::errors::unavailable;

/// The most content in one chunk.
pub const CHUNK_BYTES: usize = 16 << 10;
/// The most JSON in one message.
const JSON_BYTES: usize = 16 << 20;
/// The longest that a message may take, from when it is queued to when it is reassembled.
const MAX_AGE: Duration = Duration::from_secs(20);

/// The call and session that a chunked message belongs to. A response repeats its request's label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallLabel {
    pub call: u64,
    pub session: SessionId,
    pub conversation: Option<String>,
}

/// A request or a response: JSON, and optionally a picture or a piece of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkedMessage {
    pub label: CallLabel,
    pub json: Vec<u8>,
    pub attachment: Vec<u8>,
}

/// The header that announces a chunked message.
///
/// Each chunk that follows is the call in 8 bytes, its own index in 4, and then its share of the JSON and
/// the attachment, which follow one another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    label: CallLabel,
    json_bytes: usize,
    attachment_bytes: usize,
    sha256: String,
    /// How long it has waited to be sent.
    age_ms: u32,
}

/// Collects the chunks of the message that is arriving.
#[derive(Default)]
pub struct Reassembler(Option<PartialMessage>);

/// A message of which some chunks have arrived.
struct PartialMessage {
    manifest: Manifest,
    deadline: Duration,
    chunks: u32,
    bytes: Vec<u8>,
}

/// Refuses a message that is too large for the channel.
pub fn check_size(json_bytes: usize, attachment_bytes: usize) -> Result<(), Refusal> {
    check_limit(LimitKind::Value, json_bytes, JSON_BYTES, "bytes of JSON on the join channel")?;
    check_limit(
        LimitKind::Value,
        attachment_bytes,
        limits::JOIN_PICTURE_BYTES,
        "bytes in a picture from a joined machine",
    )
}

/// Returns the SHA-256 of the bytes, in hexadecimal.
pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl ChunkedMessage {
    /// Builds a message whose JSON is `content`.
    pub fn new(label: CallLabel, content: &impl Serialize, attachment: Vec<u8>) -> Self {
        Self { label, json: serde_json::to_vec(content).expect("messages are plain data"), attachment }
    }

    /// Splits the message into its manifest and chunks. `age` is how long it has waited to be sent.
    pub fn into_chunks(self, age: Duration) -> (Manifest, impl Iterator<Item = Vec<u8>>) {
        let call = self.label.call;
        let json_bytes = self.json.len();
        let attachment_bytes = self.attachment.len();
        let bytes = [self.json, self.attachment].concat();
        let age_ms = age.as_millis().try_into().unwrap_or(u32::MAX);
        let manifest =
            Manifest { label: self.label, json_bytes, attachment_bytes, sha256: sha256_hex(&bytes), age_ms };
        let chunks = (0u32..).map_while(move |index| {
            let share = bytes.chunks(CHUNK_BYTES).nth(index as usize)?;
            Some([&call.to_be_bytes()[..], &index.to_be_bytes(), share].concat())
        });
        (manifest, chunks)
    }
}

impl Reassembler {
    /// Begins the message that a manifest announces. `now` is on any steady clock.
    pub fn begin(&mut self, manifest: Manifest, now: Duration) -> Result<(), Refusal> {
        if self.0.is_some() {
            return Err(unavailable("a chunk is missing"));
        }
        check_size(manifest.json_bytes, manifest.attachment_bytes)?;
        let time_left =
            MAX_AGE.checked_sub(Duration::from_millis(manifest.age_ms.into())).ok_or_else(too_late)?;
        self.0 = Some(PartialMessage { manifest, deadline: now + time_left, chunks: 0, bytes: Vec::new() });
        Ok(())
    }

    /// Discards the unfinished message, which its sender has withdrawn.
    pub fn abandon(&mut self) {
        self.0 = None;
    }

    /// Fails if the unfinished message has taken too long.
    pub fn check_deadline(&self, now: Duration) -> Result<(), Refusal> {
        if self.0.as_ref().is_some_and(|partial| now > partial.deadline) { Err(too_late()) } else { Ok(()) }
    }

    /// Adds a chunk, and returns the message if that was its last. An error discards the unfinished message.
    pub fn add(&mut self, chunk: &[u8], now: Duration) -> Result<Option<ChunkedMessage>, Refusal> {
        let in_time = self.check_deadline(now);
        let mut partial = self.0.take().ok_or_else(|| unavailable("a chunk belongs to nothing"))?;
        in_time?;
        let Manifest { label, json_bytes, attachment_bytes, sha256, .. } = &partial.manifest;
        let content = chunk
            .strip_prefix(&label.call.to_be_bytes())
            .and_then(|rest| rest.strip_prefix(&partial.chunks.to_be_bytes()));
        let share = content.ok_or_else(|| unavailable("a chunk is missing or repeated"))?;
        let left = json_bytes + attachment_bytes - partial.bytes.len();
        if share.len() != left.min(CHUNK_BYTES) {
            return Err(unavailable("a chunk has the wrong size"));
        }
        partial.bytes.extend(share);
        partial.chunks += 1;
        if share.len() < left {
            self.0 = Some(partial);
            return Ok(None);
        }
        if sha256_hex(&partial.bytes) != *sha256 {
            return Err(unavailable("a chunk is corrupt"));
        }
        let attachment = partial.bytes.split_off(*json_bytes);
        Ok(Some(ChunkedMessage { label: partial.manifest.label, json: partial.bytes, attachment }))
    }
}

/// Builds the refusal for a message that has taken too long.
fn too_late() -> Refusal {
    unavailable(format!("a chunk is more than {} s late", MAX_AGE.as_secs()))
}
