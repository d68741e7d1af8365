//! The limits on sessions: the `[policy]` table of the owner's `config.toml`, and a hub's grant.

use handrail_contract::{Access, Grant};
use serde::{Deserialize, Serialize};

use crate::Time;

/// The limits that the owner sets on every session.
#[derive(Clone, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Policy {
    /// The most access that any session gets.
    pub access: Access,
    /// Patterns of the URLs that end a session.
    #[serde(rename = "blocked-urls", alias = "blocked_urls")]
    pub blocked_urls: Vec<String>,
    /// Phrases that mark a control or a field as one that only the person may use, in addition to the built-in ones.
    #[serde(rename = "person-only", alias = "person_only")]
    pub person_only: Vec<String>,
    /// Whether such controls are refused on isolated desktops too.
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

/// On a lender: what the hub and the owner both allow, and until when that is known to hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HubGrant {
    pub grant: Grant,
    pub good_until: Time,
}
