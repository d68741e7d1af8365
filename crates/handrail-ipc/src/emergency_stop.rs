//! Stopping all input without the service's help, for when it does not answer.
//!
//! It marks the guardians' ledgers. Each guardian then sends nothing more and releases what it holds, and the service
//! takes the mark for the owner's Stop as soon as it runs again.

use std::path::PathBuf;

use handrail_core::SessionId;
use handrail_guardian::ledger::Ledger;

use crate::home::{Home, LEDGERS};

/// Marks the ledger of this session's isolated desktop, or else every ledger. Returns how many it marked.
///
/// Only the service knows which ledger a session on the owner's screen has, so naming such a session stops them all.
pub(crate) fn mark_ledgers(home: &Home, only: Option<&SessionId>) -> usize {
    // A home that has never had a session has no such folder.
    let Ok(entries) = std::fs::read_dir(home.state.join(LEDGERS)) else { return 0 };
    let mut ledgers: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    let is_named = |ledger: &PathBuf| only.is_some_and(|id| ledger.file_name() == Some(id.0.as_ref()));
    if ledgers.iter().any(is_named) {
        ledgers.retain(is_named);
    }
    let mut marked = 0;
    for path in ledgers {
        // A ledger that has just been removed belongs to a desktop that has ended.
        if Ledger::open(&path).and_then(|ledger| ledger.mark_stopped()).is_ok() {
            marked += 1;
        }
    }
    marked
}
