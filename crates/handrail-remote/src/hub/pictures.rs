//! Keeps each session's latest picture, so that a lender need not send an unchanged one again.

use std::collections::HashMap;
use std::sync::Arc;

use handrail_contract::Refusal;
use handrail_core::SessionId;
use parking_lot::Mutex;

use crate::protocol::chunked::sha256_hex;
use crate::protocol::errors::unavailable;

/// A PNG from a lender, with its verified digest.
pub(super) struct Picture {
    pub sha256: String,
    pub png: Vec<u8>,
}

/// The latest picture that each borrowed session's agent was given.
#[derive(Default)]
pub(super) struct PictureCache(Mutex<HashMap<SessionId, Arc<Picture>>>);

impl PictureCache {
    /// Returns a session's latest picture.
    pub fn get(&self, session: &SessionId) -> Option<Arc<Picture>> {
        self.0.lock().get(session).cloned()
    }

    /// Replaces a session's latest picture.
    pub fn insert(&self, session: SessionId, picture: Arc<Picture>) {
        self.0.lock().insert(session, picture);
    }

    /// Drops the pictures of all sessions but those for which `keep` is true.
    pub fn retain(&self, keep: impl Fn(&SessionId) -> bool) {
        self.0.lock().retain(|session, _| keep(session));
    }
}

/// Returns the picture that has this digest: the response's attachment, or else the cached one.
pub(super) fn find_picture(
    sha256: &str,
    attachment: Vec<u8>,
    cached: Option<Arc<Picture>>,
) -> Result<Arc<Picture>, Refusal> {
    if sha256_hex(&attachment) == sha256 {
        return Ok(Arc::new(Picture { sha256: sha256.into(), png: attachment }));
    }
    match cached {
        Some(picture) if picture.sha256 == sha256 => Ok(picture),
        _ => Err(unavailable("the picture does not have its digest")),
    }
}
