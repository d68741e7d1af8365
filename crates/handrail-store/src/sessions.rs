//! The tables that the rules' state is restored from: sessions, tombstones, and the switch that disables Handrail.

use handrail_contract::SessionState;
use handrail_core::{SessionId, SessionRecord, Tombstone};
use rusqlite::{OptionalExtension as _, params};

use crate::json::{from_json, to_json};
use crate::{Result, Store, audit};

/// Finds the closed sessions that started before a given one, and whose description holds each of some words, in any ASCII case.
const CLOSED_SESSIONS: &str = "
    SELECT record FROM sessions
    WHERE closed = 1
      AND (?2 IS NULL OR rowid < (SELECT rowid FROM sessions WHERE id = ?2))
      AND NOT EXISTS (SELECT 1 FROM json_each(?1) AS word WHERE NOT instr(lower(concat_ws(
            ' ', sessions.id, record ->> '$.description.client', record ->> '$.description.app', record ->> '$.lender.name',
            substr(record ->> '$.started_by.principal', 1, instr((record ->> '$.started_by.principal') || ':', ':') - 1),
            substr(record ->> '$.description.started_at', 1, 10), record ->> 'state_reason'
          )), lower(word.value)))
    ORDER BY rowid DESC LIMIT ?3";

/// A session's record as it is stored. Readers ignore the extra field.
#[derive(serde::Serialize)]
struct StoredSession<'a> {
    #[serde(flatten)]
    record: &'a SessionRecord,
    /// When the session was closed, from which its retention counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    closed_at: Option<String>,
}

impl Store {
    /// Adds or updates a session's record. A change of state or generation is audited too.
    pub fn save_session(&mut self, record: &SessionRecord) -> Result<()> {
        let before = self.session(&record.id)?.map(|before| (before.state, before.generation));
        let is_closed = record.state == SessionState::Closed;
        let closed_at = is_closed.then(audit::current_time);
        let transaction = self.database.savepoint()?;
        transaction.execute(
            "INSERT INTO sessions VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET closed = ?2, record = ?3",
            params![record.id.0, is_closed, to_json(&StoredSession { record, closed_at })],
        )?;
        if before != Some((record.state, record.generation)) {
            audit::append(&transaction, &record.id, &record.state.to_string(), |entry| {
                entry.generation = Some(record.generation);
                entry.reason = record.state_reason;
                entry.resolution = record.cleanup.as_ref().and_then(|cleanup| cleanup.resolution);
            })?;
        }
        Ok(transaction.commit()?)
    }

    /// Returns a session's record, if there is one.
    pub fn session(&self, id: &SessionId) -> Result<Option<SessionRecord>> {
        let query = "SELECT record FROM sessions WHERE id = ?1";
        Ok(self.database.query_row(query, [&id.0], |row| from_json(row, 0)).optional()?)
    }

    /// Returns every session that is not closed, and the latest `closed` that are, oldest first.
    pub fn recent_sessions(&self, closed: u32) -> Result<Vec<SessionRecord>> {
        let mut query = self.database.prepare(
            "SELECT record FROM sessions WHERE closed = 0
             OR rowid IN (SELECT rowid FROM sessions WHERE closed = 1 ORDER BY rowid DESC LIMIT ?1) ORDER BY rowid",
        )?;
        let rows = query.query_map([closed], |row| from_json(row, 0))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Returns up to `limit` closed sessions that match `search`, newest first, starting after the session `before`.
    pub fn closed_sessions(
        &self,
        search: &str,
        before: Option<&SessionId>,
        limit: u32,
    ) -> Result<Vec<SessionRecord>> {
        // Punctuation that stands alone, as in a session's title, is no word.
        let words: Vec<&str> =
            search.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).collect();
        let mut query = self.database.prepare_cached(CLOSED_SESSIONS)?;
        let rows = query
            .query_map(params![to_json(&words), before.map(|id| &id.0), limit], |row| from_json(row, 0))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Returns the saved position of the owner's switch.
    pub fn is_enabled(&self) -> Result<bool> {
        Ok(self.database.query_row("SELECT enabled FROM switch", [], |row| row.get(0))?)
    }

    /// Saves the owner's switch, and audits it if it changed.
    pub fn save_enabled(&mut self, enabled: bool) -> Result<()> {
        let transaction = self.database.savepoint()?;
        if transaction.execute("UPDATE switch SET enabled = ?1 WHERE enabled != ?1", [enabled])? > 0 {
            audit::append(
                &transaction,
                &SessionId(String::new()),
                if enabled { "enabled" } else { "disabled" },
                |_| {},
            )?;
        }
        Ok(transaction.commit()?)
    }

    /// Returns every tombstone.
    pub fn tombstones(&self) -> Result<Vec<Tombstone>> {
        let mut query = self.database.prepare("SELECT tombstone FROM tombstones")?;
        let rows = query.query_map([], |row| from_json(row, 0))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Adds a tombstone, unless it is there already.
    pub fn save_tombstone(&self, tombstone: &Tombstone) -> Result<()> {
        self.database.execute("INSERT OR IGNORE INTO tombstones VALUES (?1)", [to_json(tombstone)])?;
        Ok(())
    }

    /// Deletes a tombstone.
    pub fn lift_tombstone(&self, tombstone: &Tombstone) -> Result<()> {
        self.database.execute("DELETE FROM tombstones WHERE tombstone = ?1", [to_json(tombstone)])?;
        Ok(())
    }
}
