//! Keeps each session's latest picture, so that a lender need not send an unchanged one again.

use std::collections::VecDeque;
use std::sync::Arc;

use handrail_contract::Refusal;
use handrail_core::SessionId;
use parking_lot::Mutex;

use crate::protocol::chunked::sha256_hex;
use crate::protocol::errors::unavailable;

/// How many bytes of pictures are kept. A lender sends one again that has been dropped.
const MAX_CACHED_BYTES: usize = 100_000_000;
/// How many pictures are kept, however small they are.
const MAX_CACHED_PICTURES: usize = 2_048;

/// A PNG from a lender, with its verified digest.
pub(super) struct Picture {
    pub sha256: String,
    pub png: Vec<u8>,
}

/// The latest picture that each borrowed session's agent was given, for the sessions that were observed last.
#[derive(Default)]
pub(super) struct PictureCache(Mutex<CachedPictures>);

/// The content of a [`PictureCache`].
#[derive(Default)]
struct CachedPictures {
    /// Oldest first.
    entries: VecDeque<(SessionId, Arc<Picture>)>,
    bytes: usize,
}

impl PictureCache {
    /// Returns a session's latest picture.
    pub fn get(&self, session: &SessionId) -> Option<Arc<Picture>> {
        self.0.lock().entries.iter().rfind(|(id, _)| id == session).map(|(_, picture)| picture.clone())
    }

    /// Replaces a session's latest picture, and drops the oldest ones that no longer fit.
    pub fn insert(&self, session: SessionId, picture: Arc<Picture>) {
        let mut cached = self.0.lock();
        cached.remove(&session);
        cached.bytes += picture.png.len();
        cached.entries.push_back((session, picture));
        while (cached.bytes > MAX_CACHED_BYTES || cached.entries.len() > MAX_CACHED_PICTURES)
            && let Some((_, oldest)) = cached.entries.pop_front()
        {
            cached.bytes -= oldest.png.len();
        }
    }

    /// Drops a session's picture.
    pub fn remove(&self, session: &SessionId) {
        self.0.lock().remove(session);
    }
}

impl CachedPictures {
    /// Drops a session's picture.
    fn remove(&mut self, session: &SessionId) {
        let index = self.entries.iter().rposition(|(id, _)| id == session);
        if let Some((_, picture)) = index.and_then(|index| self.entries.remove(index)) {
            self.bytes -= picture.png.len();
        }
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
