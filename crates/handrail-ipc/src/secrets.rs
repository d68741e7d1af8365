//! Secrets, and ids that must not be guessed.

use handrail_core::ConnectionId;
use handrail_os::random_id;
use sha2::{Digest as _, Sha256};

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
