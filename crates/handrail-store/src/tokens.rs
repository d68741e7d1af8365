use handrail_core::{Principal, SessionRecord};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Result, Store, from_json, to_json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenRole {
    Agent,
    Admin,
}

/// What the bearer of a secret may do. This is a stored format: new fields need defaults.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    /// A later token of the same name is another principal.
    pub principal: Principal,
    pub role: TokenRole,
    pub machines: Vec<String>,
    pub watch: bool,
}

impl Token {
    /// The local owner, signed in to the console.
    pub fn owner() -> Self {
        let principal = Principal::local();
        Self {
            name: principal.name().into(),
            principal,
            role: TokenRole::Admin,
            machines: Vec::new(),
            watch: true,
        }
    }

    pub fn is_owner(&self) -> bool {
        self.principal == Principal::local()
    }

    pub fn reaches(&self, machine: &str) -> bool {
        self.is_owner() || self.machines.iter().any(|listed| listed == machine)
    }

    pub fn check_reaches(&self, machine: &str) -> std::result::Result<(), handrail_contract::Refusal> {
        let refusal =
            || handrail_contract::Reason::AccessDenied.because("this token is not for that machine");
        self.reaches(machine).then_some(()).ok_or_else(refusal)
    }

    pub fn has_started(&self, record: &SessionRecord) -> bool {
        self.principal == record.started_by.principal
    }
}

impl Store {
    /// False if the name is taken.
    pub fn add_token(&self, digest: [u8; 32], token: &Token) -> Result<bool> {
        let insert = "INSERT OR IGNORE INTO tokens VALUES (?1, ?2, ?3)";
        Ok(self.database.execute(insert, params![token.name, digest, to_json(token)])? > 0)
    }

    pub fn remove_token(&self, name: &str) -> Result<()> {
        self.database.execute("DELETE FROM tokens WHERE name = ?1", [name])?;
        Ok(())
    }

    /// Each with the digest of its secret, by name.
    pub fn tokens(&self) -> Result<Vec<([u8; 32], Token)>> {
        let mut query = self.database.prepare("SELECT digest, token FROM tokens ORDER BY name")?;
        Ok(query
            .query_map([], |row| Ok((row.get(0)?, from_json(row, 1)?)))?
            .collect::<rusqlite::Result<_>>()?)
    }
}
