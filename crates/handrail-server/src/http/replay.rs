//! Keeps an admin's request from running twice.
//!
//! A browser sends a request again by itself when a kept-alive connection closes without an answer.

use std::collections::VecDeque;

use axum::http::HeaderMap;
use handrail_contract::{Reason, Refusal};
use handrail_ipc::secrets::digest_of_secret;
use parking_lot::Mutex;

const REMEMBERED_NONCES: usize = 1_024;

/// Remembers the latest values of the `Handrail-Once` header, newest first.
#[derive(Default)]
pub(super) struct ReplayGuard {
    digests: Mutex<VecDeque<[u8; 32]>>,
}

impl ReplayGuard {
    /// Refuses a request whose `Handrail-Once` value has arrived before. One without that header passes.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let Some(nonce) = headers.get("handrail-once") else { return Ok(()) };
        let digest = digest_of_secret(nonce.to_str().unwrap_or_default());
        let mut digests = self.digests.lock();
        if digests.contains(&digest) {
            return Err(
                Reason::OutcomeUnknown.because("this request has arrived before, and is not run again")
            );
        }
        digests.truncate(REMEMBERED_NONCES);
        digests.push_front(digest);
        Ok(())
    }
}
