//! Secrets, and ids that must not be guessed.

use std::path::Path;

use handrail_contract::{Reason, Refusal};
use handrail_core::ConnectionId;
use handrail_os::random_id;
use sha2::{Digest as _, Sha256};

/// The fewest characters in a secret that the owner has chosen.
const MIN_GIVEN_LENGTH: usize = 32;

/// Checks a secret that the owner gives, and returns it without the spaces and line ends around it.
///
/// `source` names where it came from. The refusal never quotes it.
pub fn check_given_secret(text: &str, source: &str) -> Result<String, Refusal> {
    let secret = text.trim_start_matches('\u{feff}').trim();
    if !(MIN_GIVEN_LENGTH..=512).contains(&secret.len())
        || !secret.bytes().all(|byte| byte.is_ascii_graphic())
    {
        return Err(Reason::InvalidRequest.because(format!(
            "{source} must hold {MIN_GIVEN_LENGTH} to 512 random ASCII characters with no spaces, as `openssl rand -hex 32` prints"
        )));
    }
    Ok(secret.into())
}

/// Reads a secret that the owner has put in a file.
pub fn read_secret(file: &Path) -> Result<String, Refusal> {
    let source = file.display().to_string();
    let text = std::fs::read_to_string(file)
        .map_err(|error| Reason::InvalidRequest.because(format!("{source}: {error}")))?;
    check_given_secret(&text, &source)
}

/// Makes a 256-bit secret. The prefix tells people what it is for.
pub fn new_secret(prefix: &str) -> String {
    random_id(prefix, 32)
}

/// Returns the digest under which a secret is stored. Secrets are long and random, so it needs no salt.
pub fn digest_of_secret(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

/// Makes an id for one client's connection.
pub fn new_connection_id() -> ConnectionId {
    ConnectionId(random_id("c", 12))
}
