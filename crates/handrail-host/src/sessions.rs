//! Looking sessions up, describing them in replies, and waiting for them to end.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{OwnerStatus, Refusal, Reply, SessionState, limits};
use handrail_core::{Rules, SessionId, SessionRecord, Token, no_such_session};
use handrail_desktop::{Deadline, Result};

use crate::call::Call;
use crate::coordinator::Coordinator;
use crate::processes::EXIT_TIMEOUT;

/// Read access to the sessions that this service knows, on this machine or on joined ones.
#[derive(Clone)]
pub struct Sessions {
    coordinator: Arc<Coordinator>,
}

impl Sessions {
    /// Makes a view of the coordinator's sessions.
    pub(crate) fn new(coordinator: Arc<Coordinator>) -> Self {
        Self { coordinator }
    }

    /// Returns a session's record, whoever started it.
    pub fn record(&self, id: &SessionId) -> Result<SessionRecord> {
        self.coordinator.load_session(id)?;
        self.coordinator.read(|rules| rules.record(id).cloned()).ok_or_else(no_such_session)
    }

    /// Returns the record of one of the caller's own sessions.
    pub fn own_record(&self, call: &Call, id: &SessionId) -> Result<SessionRecord> {
        self.coordinator.load_session(id)?;
        self.coordinator.read(|rules| rules.record_for(&call.caller().principal, id).cloned())
    }

    /// Returns a session's record, if this token may see its pictures and files.
    pub fn watchable_record(&self, token: &Token, id: &SessionId) -> Result<SessionRecord> {
        let record = self.record(id)?;
        token.check_may_watch(&record)?;
        Ok(record)
    }

    /// Adds the session's id, state and generation to a reply, if the caller may know them.
    ///
    /// It waits for that state to be written, so that no caller is told of a change that a crash would undo.
    pub fn with_state(&self, call: &Call, id: Option<&SessionId>, mut reply: Reply) -> Reply {
        if let Some(id) = id
            && let Ok(record) = self.own_record(call, id)
        {
            reply.session = Some(record.id.to_string());
            reply.state = Some(record.state);
            reply.state_reason = record.state_reason;
            reply.generation = Some(record.generation);
            reply.cleanup = record.cleanup;
        }
        self.coordinator.store.wait_for_changes();
        reply
    }

    /// Turns the result of a call into its reply, with the session's state. A failure is logged.
    pub fn reply(&self, call: &Call, id: Option<&SessionId>, result: Result<Reply>) -> Reply {
        let reply = result.unwrap_or_else(|refusal| {
            self.log_failure(id, &refusal);
            refusal.into()
        });
        self.with_state(call, id, reply)
    }

    /// Marks a reply as failed and logs the failure, unless the reply has failed already.
    pub(crate) fn fail(&self, id: &SessionId, reply: &mut Reply, refusal: Refusal) {
        if reply.reason.is_none() {
            self.log_failure(Some(id), &refusal);
            reply.fail(refusal);
        }
    }

    /// Logs a failed call with its cause. An id that names no session is left out, because a caller made it up.
    pub(crate) fn log_failure(&self, id: Option<&SessionId>, refusal: &Refusal) {
        let known = id.filter(|id| self.coordinator.read(|rules| rules.record(id).is_some()));
        tracing::info!(session = known.map(tracing::field::display), "a call failed: {}", refusal.log_text());
    }

    /// Returns the owner's status, listing these sessions only.
    pub fn status_of(&self, sessions: &[SessionId]) -> OwnerStatus {
        self.status_where(|id| sessions.contains(id))
    }

    /// Returns the owner's status, listing the sessions that `is_listed` accepts.
    pub(crate) fn status_where(&self, is_listed: impl Fn(&SessionId) -> bool) -> OwnerStatus {
        let mut status = OwnerStatus::default();
        self.coordinator.inspect(|state| {
            let rules = &state.rules;
            let records = rules.records();
            // A lender that has given no proof may still be releasing input.
            let awaits_a_lender =
                records.iter().any(|record| record.lender.is_some() && record.state != SessionState::Closed);
            status.sessions = records
                .into_iter()
                .filter(|record| is_listed(&record.id))
                .map(SessionRecord::summary)
                .collect();
            status.enabled = rules.is_enabled();
            status.revoked =
                !status.enabled && !rules.has_leases() && state.desktops.is_empty() && !awaits_a_lender;
            status.stopped_clients = rules.stopped_client_count();
        });
        status
    }

    /// Waits until these sessions send no more input, their cleanup is over, and all of that is saved.
    pub fn wait_until_ended(&self, sessions: &[SessionId]) {
        self.wait_until_idle(sessions, limits::CLEANUP + EXIT_TIMEOUT, Rules::is_sending);
    }

    /// Waits as [`Self::wait_until_ended`] does, but not for input that has not been fenced, and so may go on.
    pub fn wait_until_fenced(&self, sessions: &[SessionId]) {
        self.wait_until_idle(sessions, 2 * limits::CLEANUP, Rules::is_releasing);
    }

    /// Waits, up to `timeout`, until none of these sessions is stopping or `is_busy`, and then saves the sessions.
    fn wait_until_idle(
        &self,
        sessions: &[SessionId],
        timeout: Duration,
        is_busy: fn(&Rules, &SessionId) -> bool,
    ) {
        self.coordinator.wait_until(&Deadline::after(timeout), |rules| {
            let is_stopping =
                |id| rules.record(id).is_some_and(|record| record.state == SessionState::Stopping);
            !sessions.iter().any(|id| is_stopping(id) || is_busy(rules, id))
        });
        // A failure is logged, and must not hide that the sessions have ended.
        let _ = self.coordinator.store.flush();
    }
}
