//! Requests and answers, in bounded chunks. One parcel travels at a time, and other messages pass between its chunks.

use std::time::Duration;

use handrail_contract::{LimitKind, Refusal, limits};
use handrail_core::SessionId;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::broken;

pub const CHUNK_BYTES: usize = 16 << 10;
const JSON_BYTES: usize = 16 << 20;
/// From when it was ready to when it is whole.
const OLDEST: Duration = Duration::from_secs(20);

/// What a parcel belongs to. An answer repeats its request's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub call: u64,
    pub session: SessionId,
    pub conversation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkedMessage {
    pub label: Label,
    pub json: Vec<u8>,
    pub attachment: Vec<u8>,
}

/// Goes before the chunks. Each of those is the call in 8 bytes, its own index in 4, and then its share of the JSON and
/// the attachment, which follow one another.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    label: Label,
    json_bytes: usize,
    attachment_bytes: usize,
    sha256: String,
    /// How long it has waited to be sent.
    age_ms: u32,
}

#[derive(Default)]
pub struct Assembly(Option<Partial>);

struct Partial {
    manifest: Manifest,
    too_late: Duration,
    chunks: u32,
    bytes: Vec<u8>,
}

pub fn check_size(json_bytes: usize, attachment_bytes: usize) -> Result<(), Refusal> {
    handrail_core::plan::at_most(
        LimitKind::Value,
        json_bytes,
        JSON_BYTES,
        "bytes of JSON on the join channel",
    )?;
    handrail_core::plan::at_most(
        LimitKind::Value,
        attachment_bytes,
        limits::JOIN_PICTURE_BYTES,
        "bytes in a picture from a joined machine",
    )
}

pub fn digest_of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl ChunkedMessage {
    pub fn new(label: Label, content: &impl Serialize, attachment: Vec<u8>) -> Self {
        Self { label, json: serde_json::to_vec(content).expect("messages are plain data"), attachment }
    }

    pub fn into_chunks(self, age: Duration) -> (Manifest, impl Iterator<Item = Vec<u8>>) {
        let (call, json_bytes, attachment_bytes) = (self.label.call, self.json.len(), self.attachment.len());
        let bytes = [self.json, self.attachment].concat();
        let age_ms = age.as_millis().try_into().unwrap_or(u32::MAX);
        let manifest =
            Manifest { label: self.label, json_bytes, attachment_bytes, sha256: digest_of(&bytes), age_ms };
        let chunks = (0u32..).map_while(move |index| {
            let share = bytes.chunks(CHUNK_BYTES).nth(index as usize)?;
            Some([&call.to_be_bytes()[..], &index.to_be_bytes(), share].concat())
        });
        (manifest, chunks)
    }
}

impl Assembly {
    /// `now` is on any steady clock.
    pub fn begin(&mut self, manifest: Manifest, now: Duration) -> Result<(), Refusal> {
        if self.0.is_some() {
            return Err(broken("a chunk is missing"));
        }
        check_size(manifest.json_bytes, manifest.attachment_bytes)?;
        let time_left = OLDEST.checked_sub(Duration::from_millis(manifest.age_ms.into())).ok_or_else(late)?;
        self.0 = Some(Partial { manifest, too_late: now + time_left, chunks: 0, bytes: Vec::new() });
        Ok(())
    }

    /// The sender has taken it back.
    pub fn abandon(&mut self) {
        self.0 = None;
    }

    pub fn check_time(&self, now: Duration) -> Result<(), Refusal> {
        if self.0.as_ref().is_some_and(|partial| now > partial.too_late) { Err(late()) } else { Ok(()) }
    }

    /// Gives the parcel with its last chunk. After an error, what had come is gone.
    pub fn add(&mut self, chunk: &[u8], now: Duration) -> Result<Option<ChunkedMessage>, Refusal> {
        let in_time = self.check_time(now);
        let mut partial = self.0.take().ok_or_else(|| broken("a chunk belongs to nothing"))?;
        in_time?;
        let Manifest { label, json_bytes, attachment_bytes, sha256, .. } = &partial.manifest;
        let in_turn = chunk
            .strip_prefix(&label.call.to_be_bytes())
            .and_then(|it| it.strip_prefix(&partial.chunks.to_be_bytes()));
        let share = in_turn.ok_or_else(|| broken("a chunk is missing or repeated"))?;
        let left = json_bytes + attachment_bytes - partial.bytes.len();
        if share.len() != left.min(CHUNK_BYTES) {
            return Err(broken("a chunk has the wrong size"));
        }
        partial.bytes.extend(share);
        partial.chunks += 1;
        if share.len() < left {
            self.0 = Some(partial);
            return Ok(None);
        }
        if digest_of(&partial.bytes) != *sha256 {
            return Err(broken("a chunk is corrupt"));
        }
        let attachment = partial.bytes.split_off(*json_bytes);
        Ok(Some(ChunkedMessage { label: partial.manifest.label, json: partial.bytes, attachment }))
    }
}

fn late() -> Refusal {
    broken(format!("a chunk is more than {} s late", OLDEST.as_secs()))
}
