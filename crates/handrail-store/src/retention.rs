//! Finding and deleting the sessions that were closed long ago.
//!
//! An act that names a deleted session is refused, since no id is given twice. So deleting receipts lets nothing run again.

use std::time::{Duration, SystemTime};

use handrail_core::SessionId;
use rusqlite::params;

use crate::{Result, Store, audit};

/// The most sessions that are deleted at once, so that the store is not kept from other work for long.
const BATCH_SIZE: u32 = 500;

/// Finds the closed sessions that ended before a time. Those that leave a question open are left out: an act with no
/// known outcome, or a cleanup that only an operator vouched for.
const EXPIRED_SESSIONS: &str = "
    SELECT id FROM sessions
    WHERE closed = 1
      AND coalesce(
            record ->> 'closed_at',
            (SELECT entry ->> 'at' FROM audit WHERE ?2 AND session = id ORDER BY rowid DESC LIMIT 1)
          ) < ?1
      AND record ->> '$.cleanup.resolution' IS NOT 'operator_acknowledged_unverified'
      AND NOT EXISTS (SELECT 1 FROM acts WHERE session = id AND coalesce(receipt ->> 'status', 'unknown') = 'unknown')
    ORDER BY rowid LIMIT ?3";

impl Store {
    /// Returns the oldest of the sessions that have been closed for longer than `max_age`.
    ///
    /// The first release noted no time of closing. Its sessions are left out, unless `include_undated` is set.
    pub fn expired_sessions(&self, max_age: Duration, include_undated: bool) -> Result<Vec<SessionId>> {
        let cutoff =
            SystemTime::now().checked_sub(max_age).and_then(|time| jiff::Timestamp::try_from(time).ok());
        let Some(cutoff) = cutoff else { return Ok(Vec::new()) };
        let mut query = self.database.prepare(EXPIRED_SESSIONS)?;
        let values = params![audit::format_time(cutoff), include_undated, BATCH_SIZE];
        let rows = query.query_map(values, |row| Ok(SessionId(row.get(0)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Deletes these sessions, with their receipts and their entries in the audit.
    pub fn delete_sessions(&mut self, sessions: &[SessionId]) -> Result<()> {
        if sessions.is_empty() {
            return Ok(());
        }
        let transaction = self.database.transaction()?;
        // This entry also keeps the audit's numbers rising, which SQLite would otherwise use again.
        audit::append(&transaction, &SessionId(String::new()), "pruned", |_| {})?;
        transaction.execute(
            "DELETE FROM audit WHERE session = '' AND entry ->> 'event' = 'pruned' AND rowid < last_insert_rowid()",
            [],
        )?;
        for id in sessions {
            for table in ["acts", "vendor_calls", "audit"] {
                transaction.execute(&format!("DELETE FROM {table} WHERE session = ?1"), [&id.0])?;
            }
            transaction.execute("DELETE FROM sessions WHERE id = ?1", [&id.0])?;
        }
        Ok(transaction.commit()?)
    }
}
