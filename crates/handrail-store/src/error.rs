//! The store's error type.

use handrail_contract::{Reason, Refusal};

use crate::file_names::{DATABASE, DIGEST_KEY};

/// A failure to read or write the database or the digest key.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{DATABASE} is from a newer Handrail (format {found}; this one reads up to {known}) and was left untouched. Upgrade Handrail"
    )]
    Newer { found: usize, known: usize },
    #[error("{DATABASE}: {0}")]
    Database(#[from] rusqlite::Error),
    #[error("{DATABASE}: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("{DATABASE} is damaged: {0}")]
    Damaged(String),
    #[error("{DATABASE}: {0}")]
    File(#[source] std::io::Error),
    #[error("no copy was written to {}: {source}", path.display())]
    Backup { path: std::path::PathBuf, source: std::io::Error },
    #[error("{DIGEST_KEY}: {0}")]
    Key(#[from] std::io::Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Reason::StorageUnavailable.because(error.to_string())
    }
}

/// The result of a call to the store.
pub type Result<T> = std::result::Result<T, Error>;
