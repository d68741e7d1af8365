//! Keyed digests of acts, by which a repeated act is recognised.

use std::io::{self, Write as _};
use std::path::Path;

use handrail_contract::Action;
use handrail_core::{Digest, ObservationId};
use hmac::{Hmac, KeyInit as _, Mac as _};

use crate::Result;
use crate::file_names::DIGEST_KEY;

/// The secret key for the digests that detect duplicate acts.
///
/// It lives outside the database, so that a copy of the database gives no way to guess a short secret that was typed.
pub struct DigestKey(Hmac<sha2::Sha256>);

impl DigestKey {
    /// Reads the key from `folder`, after creating a random one if there is none.
    pub fn load_or_create(folder: &Path) -> Result<Self> {
        let path = folder.join(DIGEST_KEY);
        if !path.exists() {
            let mut key = [0; 32];
            getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&key)?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path).map_err(io::Error::from)?;
        }
        Ok(Self(Hmac::new_from_slice(&std::fs::read(path)?).expect("HMAC takes a key of any length")))
    }

    /// Returns the digest of an act. It covers the observation, so that the same text typed twice does not show as such.
    pub fn digest(&self, observation: &ObservationId, actions: &[Action]) -> Digest {
        self.digest_of(&(observation, actions))
    }

    /// Returns the digest of any value's JSON.
    ///
    /// Absent fields are left out and the rest sorted, so that a later version with more fields gets the same digest.
    pub fn digest_of(&self, content: &impl serde::Serialize) -> Digest {
        let mut content = serde_json::json!(content);
        drop_absent_fields(&mut content);
        content.sort_all_objects();
        Digest(self.0.clone().chain_update(content.to_string()).finalize().into_bytes().into())
    }
}

/// Removes every field that is `null`, at any depth.
fn drop_absent_fields(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::Array(items) => {
            for item in items {
                drop_absent_fields(item);
            }
        }
        serde_json::Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for field in fields.values_mut() {
                drop_absent_fields(field);
            }
        }
        _ => {}
    }
}
