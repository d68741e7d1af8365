//! What the owner or an admin can do to any session.

use std::sync::Arc;

use handrail_contract::{AuditEntry, AuditLog, OwnerStatus, Reason, limits};
use handrail_core::{Principal, SessionId, Token};
use handrail_desktop::{Deadline, Result};

use crate::coordinator::Coordinator;
use crate::joined_machines::LenderCommand;
use crate::sessions::{Sessions, add_warning};

/// Status, Pause, Resume, Stop, the switch and the audit.
///
/// Where a method takes `only`, it applies to that session, or with `None` to all on the token's machines.
#[derive(Clone)]
pub struct OwnerControls {
    coordinator: Arc<Coordinator>,
    sessions: Sessions,
    start_up_warnings: Vec<String>,
}

/// A Stop that has fenced its sessions, and has still to wait for their cleanup.
pub struct PendingStop {
    controls: OwnerControls,
    by: Token,
    only: Option<SessionId>,
    /// The sessions that were stopped, or why none was.
    fenced: Result<Vec<SessionId>>,
}

impl PendingStop {
    /// Waits for the cleanup, and returns the status of the stopped sessions.
    pub fn finish(self) -> Result<OwnerStatus> {
        let Self { controls, by, only, mut fenced } = self;
        // A session that is not in memory was closed long ago, if it exists at all.
        if fenced.as_ref().is_err_and(|refusal| refusal.reason == Reason::NotFound) {
            controls.load(only.as_ref())?;
            fenced = controls.begin_stop(&by, only.as_ref()).fenced;
        }
        let stopped = fenced?;
        controls.sessions.wait_until_ended(&stopped);
        Ok(controls.sessions.status_after_change(&stopped))
    }
}

impl OwnerControls {
    /// Controls the coordinator's sessions.
    pub(crate) fn new(coordinator: Arc<Coordinator>, start_up_warnings: Vec<String>) -> Self {
        Self { sessions: Sessions::new(coordinator.clone()), coordinator, start_up_warnings }
    }

    /// Lists every session that is not closed, the latest that are, and the joined machines.
    pub fn status(&self) -> OwnerStatus {
        self.coordinator.apply_stop_marks();
        // An owner who checks the status after saving a limit expects that limit to hold from then on.
        self.coordinator.refresh_config();
        let mut status = self.sessions.status_where(|_| true);
        let machines = self.coordinator.joined_machines().map(|lenders| lenders.machines());
        status.machines = machines.filter(|machines| !machines.is_empty());
        for warning in self.start_up_warnings.iter().cloned().chain(self.coordinator.settings.warnings()) {
            add_warning(&mut status, warning);
        }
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
        // A Stop that this service missed came before this Resume.
        self.coordinator.apply_stop_marks();
        let resumed = self.coordinator.decide(|rules, now| rules.handle_owner_resume(now, by, only))?;
        self.coordinator.tell_lenders(&resumed, LenderCommand::Resume);
        self.coordinator.wait_briefly_for_save();
        Ok(self.sessions.status_after_change(&resumed))
    }

    /// Stops sessions for good. It fences all of them before it waits for the cleanup of any.
    pub fn stop(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        self.begin_stop(by, only).finish()
    }

    /// Fences sessions for a Stop. It needs no thread, disk or descriptor, and never blocks.
    pub fn begin_stop(&self, by: &Token, only: Option<&SessionId>) -> PendingStop {
        let fenced = self.coordinator.decide(|rules, now| rules.handle_owner_stop(now, by, only));
        PendingStop { controls: self.clone(), by: by.clone(), only: only.cloned(), fenced }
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
        self.require_saved(if enabled { "Handrail is enabled" } else { "Handrail is disabled" })?;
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
        self.require_saved("The turn is cleared")?;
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

    /// Fails unless every change so far is on the disk. `change` says what holds all the same.
    fn require_saved(&self, change: &str) -> Result<()> {
        self.coordinator.store.flush().wait_until(&Deadline::after(limits::CLEANUP)).map_err(|refusal| {
            refusal.reason.because(format!(
                "{change}, but that could not be saved ({}). It holds while this service runs, which keeps trying to save it",
                refusal.detail.unwrap_or_default()
            ))
        })
    }

    /// Brings the named session into memory, if one is named.
    fn load(&self, only: Option<&SessionId>) -> Result<()> {
        match only {
            Some(id) => self.coordinator.load_session(id),
            None => Ok(()),
        }
    }
}
