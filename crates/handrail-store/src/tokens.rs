//! The table of tokens.

use handrail_core::Token;
use rusqlite::params;

use crate::json::{from_json, to_json};
use crate::{Result, Store};

impl Store {
    /// Adds a token, with the digest of its secret. Returns false if the name is taken.
    pub fn add_token(&self, digest: [u8; 32], token: &Token) -> Result<bool> {
        let insert = "INSERT OR IGNORE INTO tokens VALUES (?1, ?2, ?3)";
        Ok(self.database.execute(insert, params![token.name, digest, to_json(token)])? > 0)
    }

    /// Deletes the token with this name.
    pub fn remove_token(&self, name: &str) -> Result<()> {
        self.database.execute("DELETE FROM tokens WHERE name = ?1", [name])?;
        Ok(())
    }

    /// Returns every token in the order of their names, each with the digest of its secret.
    pub fn tokens(&self) -> Result<Vec<([u8; 32], Token)>> {
        let mut query = self.database.prepare("SELECT digest, token FROM tokens ORDER BY name")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
