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

    /// Adds a token, or replaces the one of its name.
    pub fn replace_token(&self, digest: [u8; 32], token: &Token) -> Result<()> {
        let replace = "INSERT OR REPLACE INTO tokens VALUES (?1, ?2, ?3)";
        self.database.execute(replace, params![token.name, digest, to_json(token)])?;
        Ok(())
    }

    /// Deletes the token with this name, and remembers that its secret is revoked.
    pub fn remove_token(&mut self, name: &str) -> Result<()> {
        let transaction = self.database.transaction()?;
        transaction.execute(
            "INSERT OR IGNORE INTO revoked_secrets SELECT digest FROM tokens WHERE name = ?1",
            [name],
        )?;
        transaction.execute("DELETE FROM tokens WHERE name = ?1", [name])?;
        Ok(transaction.commit()?)
    }

    /// Whether the secret with this digest was that of a token or a pool that has been revoked.
    pub fn is_revoked_secret(&self, digest: [u8; 32]) -> Result<bool> {
        Ok(self.database.prepare("SELECT 1 FROM revoked_secrets WHERE digest = ?1")?.exists([digest])?)
    }

    /// Returns every token in the order of their names, each with the digest of its secret.
    pub fn tokens(&self) -> Result<Vec<([u8; 32], Token)>> {
        let mut query = self.database.prepare("SELECT digest, token FROM tokens ORDER BY name")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
