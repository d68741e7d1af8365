//! The owner's policy: the `[policy]` table of `config.toml`.

use handrail_contract::Access;
use serde::{Deserialize, Serialize};

/// The limits that the owner sets on every session.
#[derive(Clone, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Policy {
    /// The most that any session gets.
    pub access: Access,
    #[serde(rename = "blocked-urls", alias = "blocked_urls")]
    pub blocked_urls: Vec<String>,
    /// Phrases that make a control or a field the person's, beside the built-in ones.
    #[serde(rename = "person-only", alias = "person_only")]
    pub person_only: Vec<String>,
    #[serde(rename = "person-only-on-isolated", alias = "person_only_on_isolated")]
    pub person_only_on_isolated: bool,
}

impl Policy {
    /// Combines two policies into one that allows only what both allow.
    pub fn intersect(mut self, other: &Self) -> Self {
        self.access = self.access.min(other.access);
        self.blocked_urls.extend_from_slice(&other.blocked_urls);
        self.person_only.extend_from_slice(&other.person_only);
        self.person_only_on_isolated |= other.person_only_on_isolated;
        self
    }
}
