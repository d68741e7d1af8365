//! What the owner can do to any session, and how the service itself ends.

use std::time::Duration;

use handrail_contract::{AuditLog, OwnerStatus, Reason, SessionState, limits};
use handrail_core::{Origin, Rules, SessionId, SessionRecord, Time};
use handrail_desktop::Deadline;

use crate::coordinator::State;
use crate::recovery::DYING_TIME;
use crate::{Host, LenderCommand, Result};
use handrail_core::{LOCAL_MACHINE, Token};

impl Host {
    /// Every session that is not closed, and the latest that are.
    pub fn owner_status(&self) -> OwnerStatus {
        let mut status = self.status_of(|_| true);
        status.machines =
            self.coordinator.lenders().map(|lenders| lenders.machines()).filter(|it| !it.is_empty());
        status
    }

    /// Returns once nothing more will be sent.
    pub fn pause(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        let paused = self.apply(by, only, |rules, _, ids| {
            ids.iter().for_each(|id| rules.handle_pause(id, Reason::UserPaused))
        })?;
        self.coordinator.direct(&paused, LenderCommand::Pause);
        self.wait_until_ended(&paused);
        Ok(self.status_of(|id| paused.contains(id)))
    }

    pub fn resume(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        let resumed =
            self.apply(by, only, |rules, now, ids| match only.is_none() && by.reaches(LOCAL_MACHINE) {
                true => rules.handle_resume(now, None),
                false => ids.iter().for_each(|id| rules.handle_resume(now, Some(id))),
            })?;
        self.coordinator.direct(&resumed, LenderCommand::Resume);
        Ok(self.status_of(|id| resumed.contains(id)))
    }

    /// Fences every chosen session before it waits for any.
    pub fn stop(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        let stopped = self.apply(by, only, |rules, now, ids| {
            let is_all = rules.records().iter().all(|record| !record.is_open() || ids.contains(&record.id));
            match only.is_none() && is_all && by.reaches(LOCAL_MACHINE) {
                true => rules.handle_owner_stop_of_all(now),
                false => ids.iter().for_each(|id| rules.handle_final_stop(id, Reason::UserStopped)),
            }
        })?;
        self.wait_until_ended(&stopped);
        Ok(self.status_of(|id| stopped.contains(id)))
    }

    /// Off, it reports what was revoked and cleaned, and purges the evidence if all of that was clean.
    pub fn set_enabled(&self, enabled: bool) -> Result<OwnerStatus> {
        let mut was_enabled = false;
        let sessions = self.apply(&Token::owner(), None, |rules, _, _| {
            was_enabled = rules.is_enabled();
            rules.handle_enabled(enabled);
        })?;
        self.wait_until_ended(&sessions);
        self.coordinator.save()?;
        if was_enabled && !enabled {
            self.purge_evidence_if_clean();
        }
        Ok(self.status_of(|id| sessions.contains(id)))
    }

    pub fn audit(&self, only: Option<&SessionId>, limit: u32) -> Result<AuditLog> {
        only.map(|id| self.coordinator.recall(id)).transpose()?;
        let mut log = AuditLog::default();
        log.entries = self.coordinator.store.lock().audit(only, limit)?;
        Ok(log)
    }

    /// The audit's entries after the one numbered `last`, each with its number. Without `last`, only the latest.
    pub fn audit_after(&self, last: Option<i64>) -> Result<Vec<(i64, handrail_contract::AuditEntry)>> {
        Ok(self.coordinator.store.lock().audit_after(last)?)
    }

    /// Ends a turn's sessions, and keeps it from starting more.
    pub fn clear(
        &self,
        principal: &handrail_core::Principal,
        conversation: String,
        turn: String,
    ) -> Result<OwnerStatus> {
        let ended =
            self.coordinator.decide(|rules, _| rules.handle_clear(principal.clone(), conversation, turn));
        self.wait_until_ended(&ended);
        self.coordinator.save()?;
        Ok(self.status_of(|id| ended.contains(id)))
    }

    pub fn disconnect(&self, origin: &Origin) {
        self.coordinator.decide(|rules, _| rules.handle_disconnect(origin));
    }

    pub fn has_desktops(&self) -> bool {
        self.coordinator.look(|state| !state.desktops.is_empty())
    }

    /// Ends every session, and admits no more.
    pub fn shut_down(&self) {
        let ending = self.coordinator.update(|state, _| {
            state.rules.handle_shutdown();
            state.rules.records().iter().map(|record| record.id.clone()).collect::<Vec<_>>()
        });
        self.wait_until_ended(&ending);
        if self.coordinator.look(|state| state.rules.is_enabled()) {
            self.purge_evidence_if_clean();
        }
    }

    pub(crate) fn purge_evidence(&self) {
        if let Err(error) = self.coordinator.evidence.lock().purge() {
            tracing::warn!(%error, "the evidence folder was left as it is");
        }
    }

    fn purge_evidence_if_clean(&self) {
        if self
            .coordinator
            .look(|state| state.rules.records().iter().all(|record| record.state == SessionState::Closed))
        {
            self.purge_evidence();
        }
    }

    /// Waits until these sessions' revoked work and cleanup are over, and on record.
    pub fn wait_until_ended(&self, sessions: &[SessionId]) {
        self.wait_for_sessions(sessions, limits::CLEANUP + DYING_TIME, State::is_sending);
    }

    pub(crate) fn wait_for_sessions(
        &self,
        sessions: &[SessionId],
        time: Duration,
        is_busy: fn(&State, &SessionId) -> bool,
    ) {
        self.coordinator.wait_for(&Deadline::after(time), |state| {
            let is_stopping = |id: &SessionId| {
                state.rules.record(id).is_some_and(|record| record.state == SessionState::Stopping)
            };

            (!sessions.iter().any(|id| is_stopping(id) || is_busy(state, id))).then_some(())
        });
        // A failure was logged when it happened, and must not hide that the sessions have ended.
        let _ = self.coordinator.save();
    }

    /// Applies `event` to the named session, or to all on the token's machines that are not closed, and gives their ids.
    fn apply(
        &self,
        by: &Token,
        only: Option<&SessionId>,
        event: impl FnOnce(&mut Rules, Time, &[SessionId]),
    ) -> Result<Vec<SessionId>> {
        if let Some(id) = only {
            by.check_reaches(self.record(id)?.machine())?;
        }
        Ok(self.coordinator.decide(|rules, now| {
            let chosen = |record: &&SessionRecord| {
                only.map_or(record.state != SessionState::Closed && by.reaches(record.machine()), |id| {
                    *id == record.id
                })
            };
            let ids: Vec<_> =
                rules.records().into_iter().filter(chosen).map(|record| record.id.clone()).collect();
            event(rules, now, &ids);
            ids
        }))
    }

    pub fn status_of(&self, listed: impl Fn(&SessionId) -> bool) -> OwnerStatus {
        let mut status = OwnerStatus::default();
        self.coordinator.look(|state| {
            status.sessions = state
                .rules
                .records()
                .into_iter()
                .filter(|it| listed(&it.id))
                .map(SessionRecord::summary)
                .collect();
            status.enabled = state.rules.is_enabled();
            // A lender that has given no proof may still be letting go.
            let is_in_doubt = |it: &&SessionRecord| it.lender.is_some() && it.state != SessionState::Closed;
            status.revoked = !status.enabled
                && state.work.is_empty()
                && state.desktops.is_empty()
                && !state.rules.records().iter().any(is_in_doubt);
            status.stopped_clients = state.rules.stopped_origins();
        });
        status
    }
}
