//! The names of the store's files in the state folder.

/// The SQLite database.
pub const DATABASE: &str = "handrail.db";
/// The secret key for digests.
pub(crate) const DIGEST_KEY: &str = "digest.key";
