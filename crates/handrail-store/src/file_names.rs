//! The names of the store's files in the state folder.

/// The SQLite database.
pub const DATABASE: &str = "handrail.db";
/// Begins the name of a damaged database that has been set aside.
pub(crate) const DAMAGED_PREFIX: &str = "handrail.db.damaged-";
/// The secret key for digests.
pub(crate) const DIGEST_KEY: &str = "digest.key";
