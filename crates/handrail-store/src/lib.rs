//! Internal to Handrail, with no stable interface: sessions, receipts, tokens and the audit, in SQLite.
//!
//! Nothing in the database holds text, pixels, titles, coordinates or error strings.

mod acts;
mod audit;
mod digest;
pub mod evidence;
mod machines;
mod schema;
mod sessions;
mod tokens;
mod vendor_calls;

use std::path::Path;

use handrail_contract::{Reason, Refusal};
use rusqlite::{Connection, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use digest::DigestKey;
pub use machines::MachineRecord;
pub use schema::check_version;

pub use vendor_calls::CallInAct;

pub const DATABASE: &str = "handrail.db";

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
    #[error("{file}: {0}", file = digest::FILE)]
    Key(#[from] std::io::Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Reason::StorageUnavailable.because(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Every write is durable when it returns.
pub struct Store {
    database: Connection,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { database: schema::open(folder)? })
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records are plain data")
}

/// SQL's `NULL` reads as JSON's `null`.
fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null")).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    })
}
