//! What the owner or an admin can do to any session.

use std::sync::Arc;

use handrail_contract::{AuditEntry, AuditLog, OwnerStatus};
use handrail_core::{Principal, SessionId, Token};
use handrail_desktop::Result;

use crate::coordinator::Coordinator;
use crate::joined_machines::LenderCommand;
use crate::sessions::Sessions;

/// Status, Pause, Resume, Stop, the switch and the audit.
///
/// Where a method takes `only`, it applies to that session, or with `None` to all on the token's machines.
pub struct OwnerControls {
    coordinator: Arc<Coordinator>,
    sessions: Sessions,
}

impl OwnerControls {
    /// Controls the coordinator's sessions.
    pub(crate) fn new(coordinator: Arc<Coordinator>) -> Self {
        Self { sessions: Sessions::new(coordinator.clone()), coordinator }
    }

    /// Lists every session that is not closed, the latest that are, and the joined machines.
    pub fn status(&self) -> OwnerStatus {
        let mut status = self.sessions.status_where(|_| true);
        let machines = self.coordinator.joined_machines().map(|lenders| lenders.machines());
        status.machines = machines.filter(|machines| !machines.is_empty());
        status
    }

    /// Pauses sessions, and returns once they send nothing more.
    pub fn pause(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        self.load(only)?;
        let paused = self.coordinator.decide(|rules, _| rules.handle_owner_pause(by, only))?;
        self.coordinator.tell_lenders(&paused, LenderCommand::Pause);
        self.sessions.wait_until_ended(&paused);
        Ok(self.sessions.status_of(&paused))
    }

    /// Resumes sessions, and lets their stopped clients start again.
    pub fn resume(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        self.load(only)?;
        let resumed = self.coordinator.decide(|rules, now| rules.handle_owner_resume(now, by, only))?;
        self.coordinator.tell_lenders(&resumed, LenderCommand::Resume);
        self.coordinator.store.wait_for_changes();
        Ok(self.sessions.status_of(&resumed))
    }

    /// Stops sessions for good. It fences all of them before it waits for the cleanup of any.
    pub fn stop(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        self.load(only)?;
        let stopped = self.coordinator.decide(|rules, now| rules.handle_owner_stop(now, by, only))?;
        self.sessions.wait_until_ended(&stopped);
        Ok(self.sessions.status_of(&stopped))
    }

    /// Switches Handrail on or off. Off, it ends every session, and purges the evidence if all of them were clean.
    pub fn set_enabled(&self, enabled: bool) -> Result<OwnerStatus> {
        let mut was_enabled = false;
        let affected = self.coordinator.decide(|rules, _| {
            let affected = rules.choose_sessions(&Token::owner(), None);
            was_enabled = rules.is_enabled();
            rules.handle_enabled(enabled);
            affected
        })?;
        self.sessions.wait_until_ended(&affected);
        self.coordinator.store.flush()?;
        if was_enabled && !enabled {
            self.coordinator.purge_evidence_if_all_closed();
        }
        Ok(self.sessions.status_of(&affected))
    }

    /// Ends a turn's sessions, and keeps that turn from starting more.
    pub fn clear_turn(
        &self,
        principal: &Principal,
        conversation: String,
        turn: String,
    ) -> Result<OwnerStatus> {
        let ended = self
            .coordinator
            .decide(|rules, _| rules.handle_clear_turn(principal.clone(), conversation, turn));
        self.sessions.wait_until_ended(&ended);
        self.coordinator.store.flush()?;
        Ok(self.sessions.status_of(&ended))
    }

    /// Returns the latest `limit` entries of the audit.
    pub fn audit(&self, only: Option<&SessionId>, limit: u32) -> Result<AuditLog> {
        self.load(only)?;
        let only = only.cloned();
        let mut log = AuditLog::default();
        log.entries = self.coordinator.store.run(move |store| store.audit(only.as_ref(), limit))?;
        Ok(log)
    }

    /// Returns the audit's entries after the one numbered `last`, each with its number. Without `last`, only the latest.
    pub fn audit_after(&self, last: Option<i64>) -> Result<Vec<(i64, AuditEntry)>> {
        self.coordinator.store.run(move |store| store.audit_after(last))
    }

    /// Brings the named session into memory, if one is named.
    fn load(&self, only: Option<&SessionId>) -> Result<()> {
        match only {
            Some(id) => self.coordinator.load_session(id),
            None => Ok(()),
        }
    }
}
