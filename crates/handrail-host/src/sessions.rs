//! Looking sessions up, describing them in replies, and waiting for them to end.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{OwnerStatus, Refusal, Reply, SessionState, SessionSummary, limits};
use handrail_core::{Rules, SessionId, SessionRecord, Token, no_such_session};
use handrail_desktop::{Deadline, Result};

use crate::call::Call;
use crate::coordinator::Coordinator;
use crate::processes::EXIT_TIMEOUT;

/// Changes that have waited for this long to be saved are reported. Younger ones may be those of another call.
const SLOW_SAVE: Duration = Duration::from_millis(900);
/// What it means for the owner that changes are not saved.
const UNSAVED_CHANGES: &str = "They hold while this service runs, and it keeps trying to save them. If it ends first, \
    a Stop or a Disable is forgotten, and its clients can start again.";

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
    /// It waits for that state to be written, unless the disk is slow, so that a crash does not undo what a caller is told.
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
        self.coordinator.wait_briefly_for_save();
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
        let wanted: HashSet<&SessionId> = sessions.iter().collect();
        let mut status = self.status_where(|id| wanted.contains(id));
        let listed: HashSet<&str> = status.sessions.iter().map(|session| &*session.session).collect();
        let missing: Vec<_> = sessions.iter().filter(|id| !listed.contains(&*id.0)).cloned().collect();
        if !missing.is_empty() {
            status.sessions.extend(self.stored_summaries(missing));
        }
        status
    }

    /// Reads the summaries of sessions that have closed and left memory, as many do at once in a large Stop.
    ///
    /// They need nothing from the owner, so with a slow or failing disk they are left out.
    fn stored_summaries(&self, ids: Vec<SessionId>) -> Vec<SessionSummary> {
        let read = self.coordinator.store.submit(move |store| {
            let mut summaries = Vec::new();
            for id in &ids {
                let closed = store.session(id)?.filter(|record| record.state == SessionState::Closed);
                summaries.extend(closed.map(|record| record.described_summary()));
            }
            Ok(summaries)
        });
        read.wait_until(&Deadline::after(SLOW_SAVE)).unwrap_or_default()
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
                .map(|record| rules.summary_for_owner(record))
                .collect();
            status.enabled = rules.is_enabled();
            status.revoked =
                !status.enabled && !rules.has_leases() && state.desktops.is_empty() && !awaits_a_lender;
            status.stopped_clients = rules.stopped_client_count();
            status.stopped = Some(rules.stopped_clients()).filter(|clients| !clients.is_empty());
        });
        status.save_error = self.coordinator.store.save_error();
        if let Some(error) = status.save_error.clone() {
            add_warning(
                &mut status,
                format!("The latest changes could not be saved ({error}). {UNSAVED_CHANGES}"),
            );
        }
        status
    }

    /// Returns [`Self::status_of`] after a command that changed something, with a warning if that is not saved yet.
    pub(crate) fn status_after_change(&self, sessions: &[SessionId]) -> OwnerStatus {
        let is_saving = self.coordinator.store.is_behind(SLOW_SAVE);
        let mut status = self.status_of(sessions);
        if is_saving && status.save_error.is_none() {
            let cause = "because the database is locked or its disk is slow";
            add_warning(
                &mut status,
                format!("The latest changes are not saved yet, {cause}. {UNSAVED_CHANGES}"),
            );
        }
        status
    }

    /// Waits until these sessions send no more input, and their cleanup is over. Then waits briefly for that to be saved.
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
        self.coordinator.wait_briefly_for_save();
    }
}

/// Adds a sentence to a status's warnings.
pub(crate) fn add_warning(status: &mut OwnerStatus, warning: String) {
    status.warnings.get_or_insert_default().push(warning);
}
