//! The table that maps model vendors' tool calls to the acts that ran them, so that none runs twice.

use handrail_core::{Digest, ObservationId, SessionId};
use rusqlite::{OptionalExtension as _, params};

use crate::{Result, Store};

/// The act that a model vendor's call belongs to, and the call's position in it.
pub struct CallInAct {
    pub observation: ObservationId,
    pub digest: Digest,
    /// How many of the act's steps belong to it and to the calls before it.
    pub steps_through: u32,
}

impl Store {
    /// Records which act each call belongs to. Call it before recording the intent.
    ///
    /// A call whose act then sends nothing counts as never made.
    pub fn record_vendor_calls(
        &mut self,
        session: &SessionId,
        calls: impl IntoIterator<Item = (Digest, CallInAct)>,
    ) -> Result<()> {
        let transaction = self.database.transaction()?;
        for (id, call) in calls {
            transaction.execute(
                "INSERT OR REPLACE INTO vendor_calls VALUES (?1, ?2, ?3, ?4, ?5)",
                params![session.0, id.0, call.observation.0, call.digest.0, call.steps_through],
            )?;
        }
        Ok(transaction.commit()?)
    }

    /// Looks up a call by the digest of its id. Returns `None` unless its act has an intent on record.
    pub fn vendor_call(&self, session: &SessionId, id: Digest) -> Result<Option<CallInAct>> {
        let mut query = self.database.prepare_cached(
            "SELECT observation, digest, steps_through FROM vendor_calls JOIN acts USING (session, observation, digest)
             WHERE session = ?1 AND id = ?2",
        )?;
        let read = |row: &rusqlite::Row| {
            Ok(CallInAct {
                observation: ObservationId(row.get(0)?),
                digest: Digest(row.get(1)?),
                steps_through: row.get(2)?,
            })
        };
        Ok(query.query_row(params![session.0, id.0], read).optional()?)
    }
}
