//! On a hub: the records of sessions on joined machines.
//!
//! The lender knows a session's true state, and only its proof of cleanup closes the hub's record.

use std::collections::BTreeSet;

use handrail_contract::{
    ActRequest, Cleanup, Grant, Reason, Refusal, Resolution, SessionState, SessionSummary,
};

use crate::record::{is_final_stop, unproven};
use crate::{Caller, Lender, ObservationId, Rules, SessionId, SessionRecord, Time};

/// Something that has happened on a hub. [`Rules::handle_hub_event`] applies it.
///
/// A `registration` names one machine from its invite to its revocation.
#[derive(Clone, Debug, PartialEq)]
pub enum HubEvent {
    /// A lender has reported on a session. With no summary, the session never started there.
    Reported { registration: String, session: SessionId, summary: Option<Box<SessionSummary>> },
    /// The request to start a new session got no answer.
    StartUnanswered(SessionId, Reason),
    /// An observation from the lender is going to the agent.
    ObservationDelivered(SessionId, ObservationId),
    /// An act is going to the lender, so the hub can no longer tell that a later one is not a duplicate.
    ActSent(SessionId),
    /// The operator has changed what a machine may be used for. Sessions on desktops that it leaves out end.
    LevelChanged { registration: String, level: Grant },
    /// A lender's connection is lost. It pauses its sessions by itself, and those that were ending have no proof.
    Disconnected { registration: String },
    /// A machine has been revoked, which proves nothing about its sessions.
    Revoked { registration: String },
    /// A pool's worker has stated how many sessions it takes at once, or has turned out to take none.
    WorkerCapacity { lender: Lender, capacity: usize },
    /// A pool's worker is gone for good: it has left, was revoked, or was away for too long.
    WorkerGone { registration: String },
    /// A pool has been revoked.
    PoolRevoked { pool: String },
}

impl Rules {
    /// Applies an event on a hub. Returns the sessions that a changed level has barred, or that a removed machine had.
    pub fn handle_hub_event(&mut self, now: Time, event: HubEvent) -> Vec<SessionId> {
        let mut affected = Vec::new();
        match event {
            HubEvent::Reported { registration, session, summary } => {
                if self.borrowed_sessions(&registration).contains(&session) {
                    match summary {
                        Some(summary) => self.apply_report(&session, *summary),
                        None => self.apply_absence(&session),
                    }
                }
                if !self.record(&session).is_some_and(SessionRecord::is_open) {
                    self.unspent_observations.remove(&session);
                    self.offer_room(now, &registration);
                }
            }
            HubEvent::StartUnanswered(id, reason) => self.handle_end(&id, reason),
            HubEvent::ObservationDelivered(id, observation) => {
                self.unspent_observations.insert(id, observation);
            }
            HubEvent::ActSent(id) => {
                self.unspent_observations.remove(&id);
            }
            HubEvent::LevelChanged { registration, level } => {
                for id in self.borrowed_sessions(&registration) {
                    if self.end_unless_granted(&id, level).is_none() {
                        affected.push(id);
                    }
                }
            }
            HubEvent::Disconnected { registration } => {
                self.remove_worker(&registration);
                for id in self.borrowed_sessions(&registration) {
                    self.on_disconnect(&id);
                }
            }
            HubEvent::Revoked { registration } => {
                affected = self.borrowed_sessions(&registration);
                for id in &affected {
                    self.quarantine(id);
                }
            }
            HubEvent::WorkerCapacity { lender, capacity } => self.set_worker_capacity(now, lender, capacity),
            HubEvent::WorkerGone { registration } => affected = self.close_lost_sessions(&registration),
            HubEvent::PoolRevoked { pool } => self.refuse_starts_on(&pool),
        }
        affected
    }

    /// Admits a start on a joined machine, and records the session before the lender is asked.
    ///
    /// Returns the session to ask for. For a screen, that may be one that this conversation already has.
    pub fn handle_borrow(
        &mut self,
        now: Time,
        arrived: Time,
        mut record: SessionRecord,
    ) -> Result<SessionId, Refusal> {
        self.admit(arrived, &record.started_by)?;
        if record.is_attached() {
            if let Some(holder) = self.screen_holder(record.machine()) {
                if holder.state == SessionState::Quarantined {
                    return Err(
                        Reason::Quarantined.because("an earlier session on that screen is not proven clean")
                    );
                }
                if holder.is_open() && holder.started_by.is_same_conversation(&record.started_by) {
                    return Ok(holder.id.clone());
                }
                return Err(Reason::DesktopBusy.because("a lent screen has one session at a time"));
            }
            record.state = SessionState::AwaitingConsent;
            record.state_reason = Some(Reason::ConsentRequired);
        }
        self.check_session_cap(&record.started_by)?;
        let id = record.id.clone();
        self.add_session(now, record);
        Ok(id)
    }

    /// Checks that a session is the caller's own, and notes the caller, so that a Stop reaches the turn that uses it.
    pub fn handle_borrowed_call(
        &mut self,
        now: Time,
        caller: &Caller,
        id: &SessionId,
    ) -> Result<(), Refusal> {
        self.record_for(&caller.principal, id)?;
        if let Some(session) = self.sessions.get_mut(id) {
            session.note_use(now, caller);
        }
        Ok(())
    }

    /// Refuses an act that the hub knows cannot run. `level` is the machine's, or why it cannot be reached.
    ///
    /// Only an act on an unspent observation is refused here. Any other may be a duplicate, which the lender must
    /// answer with the first receipt.
    pub fn check_borrowed_act(
        &self,
        id: &SessionId,
        request: &ActRequest,
        level: Result<Grant, Refusal>,
    ) -> Result<(), Refusal> {
        let is_unspent =
            self.unspent_observations.get(id).is_some_and(|unspent| unspent.0 == request.observation);
        if !is_unspent {
            return Ok(());
        }
        let level = level?;
        let record = self.active_record(id)?;
        let most = level.max_start_access(record.desktop);
        if most >= Some(record.access) {
            // The lender has applied the level. It refuses by itself, and sends a fresh observation too.
            return Ok(());
        }
        match request.actions.iter().find(|step| Some(step.action.least_access()) > most) {
            Some(step) => Err(Reason::AccessDenied.because(format!("{} needs more access", step.action))),
            None => Ok(()),
        }
    }

    /// Checks that what was read from a desktop in this generation may still be passed on. Both ends check it.
    pub fn check_delivery(&self, id: &SessionId, generation: u64) -> Result<(), Refusal> {
        if self.active_record(id)?.generation != generation {
            return Err(Reason::StaleObservation.into());
        }
        Ok(())
    }

    /// Returns the names of the machines that have a session that is not closed.
    ///
    /// It goes by name, so that what a revoked machine left unproven counts against the next of that name.
    pub fn machines_in_use(&self) -> BTreeSet<&str> {
        let records = self.sessions.values().map(|session| &session.record);
        records.filter(|record| record.state != SessionState::Closed).map(SessionRecord::machine).collect()
    }

    /// Quarantines a session that is ending and whose lender has not answered, so that it keeps its lease.
    pub fn handle_cleanup_unproven(&mut self, id: &SessionId) {
        if self.record(id).is_some_and(|record| record.state == SessionState::Stopping) {
            self.quarantine(id);
        }
    }

    /// Returns the ids of a machine's sessions that are not closed.
    pub fn borrowed_sessions(&self, registration: &str) -> Vec<SessionId> {
        self.borrowed_records(registration).map(|record| record.id.clone()).collect()
    }

    /// Returns the records of a machine's sessions that are not closed.
    pub fn borrowed_records(&self, registration: &str) -> impl Iterator<Item = &SessionRecord> {
        let ids = self.borrowed.get(registration).into_iter().flatten();
        ids.map(|id| &self.sessions[id].record).filter(|record| record.state != SessionState::Closed)
    }

    /// Returns a machine's isolated desktops that are paused only by a lost channel or stale policy.
    ///
    /// The hub resumes these once the lender has fresh policy. The lender refuses if its own owner has paused one too.
    pub fn sessions_to_resume(&self, registration: &str) -> Vec<SessionId> {
        let mut sessions = self.borrowed_sessions(registration);
        sessions.retain(|id| {
            let record = &self.sessions[id].record;
            !self.shutting_down && !record.is_attached() && record.is_paused_by_lost_channel()
        });
        sessions
    }

    /// Pauses a session whose lender cannot be reached, or quarantines it if it was ending.
    pub(crate) fn on_disconnect(&mut self, id: &SessionId) {
        self.pause(id, Reason::MachineUnavailable);
        self.handle_cleanup_unproven(id);
    }

    /// Returns a session's record, or the reason why the session is not active.
    fn active_record(&self, id: &SessionId) -> Result<&SessionRecord, Refusal> {
        let record = self.record(id).ok_or(Reason::NotFound)?;
        match record.state_reason {
            Some(reason) => Err(reason.into()),
            None => Ok(record),
        }
    }

    /// Returns the session that holds a machine's screen.
    fn screen_holder(&self, machine: &str) -> Option<&SessionRecord> {
        self.records().into_iter().find(|record| {
            record.is_attached() && record.machine() == machine && record.state != SessionState::Closed
        })
    }

    /// Updates a record from the lender's report. No report reopens a session that has ended here.
    fn apply_report(&mut self, id: &SessionId, report: SessionSummary) {
        let before = self.sessions[id].record.clone();
        let is_proven = report
            .cleanup
            .as_ref()
            .is_some_and(|cleanup| cleanup.complete == Some(true) || cleanup.resolution.is_some());
        let mut record = before.clone();
        record.state = match report.state {
            SessionState::Closed if is_proven => SessionState::Closed,
            SessionState::Closed | SessionState::Quarantined | SessionState::Unrecognized => {
                SessionState::Quarantined
            }
            state if before.is_open() => state,
            _ => before.state,
        };
        if before.is_open() || (is_final_stop(report.state_reason) && !is_final_stop(before.state_reason)) {
            record.state_reason = match record.state {
                SessionState::Active => None,
                _ => Some(report.state_reason.unwrap_or(Reason::MachineUnavailable)),
            };
        }
        // The lender may never have heard of a pause that was made here while it was away.
        if record.is_paused_by_lost_channel() && before.state_reason == Some(Reason::UserPaused) {
            record.state_reason = before.state_reason;
        }
        record.access = report.access;
        record.generation = report.generation;
        record.cleanup = report.cleanup.or(record.cleanup);
        if let Some(lender) = &mut record.lender {
            lender.has_reported = true;
        }
        // Any other lender bars the callers by itself, but a pool would send them to another worker.
        let is_in_pool = record.lender.as_ref().is_some_and(|lender| lender.pool().is_some());
        if is_in_pool && is_final_stop(record.state_reason) && !is_final_stop(before.state_reason) {
            self.bar_callers(id);
        }
        let has_closed = record.state == SessionState::Closed;
        if record != before {
            self.update(id, |stored| *stored = record);
        }
        if has_closed {
            self.forget_old_sessions();
        }
    }

    /// Settles a session that the lender does not know. It is clean only if the lender never reported its start.
    fn apply_absence(&mut self, id: &SessionId) {
        if self.sessions[id].record.lender.as_ref().is_some_and(|lender| lender.has_reported) {
            // A lender that has forgotten a session has proven nothing about it.
            self.quarantine(id);
            return;
        }
        let mut cleanup = Cleanup::default();
        cleanup.complete = Some(true);
        cleanup.resolution = Some(Resolution::AbsenceVerified);
        self.end_borrowed(id, SessionState::Closed, Reason::Cancelled, cleanup);
        self.forget_old_sessions();
    }

    /// Marks a borrowed session as ended without proof of cleanup.
    fn quarantine(&mut self, id: &SessionId) {
        let cleanup = unproven("the lending machine has given no proof");
        self.end_borrowed(id, SessionState::Quarantined, Reason::MachineUnavailable, cleanup);
    }

    /// Puts a borrowed session in a final state. `reason` is recorded only if the session was still open.
    pub(super) fn end_borrowed(
        &mut self,
        id: &SessionId,
        state: SessionState,
        reason: Reason,
        cleanup: Cleanup,
    ) {
        if self.record(id).is_some_and(SessionRecord::is_open) {
            self.fence(id, Reason::MachineUnavailable);
            if let Some(session) = self.sessions.get_mut(id) {
                session.record.state_reason = Some(reason);
            }
        }
        if self.record(id).is_some_and(|record| record.state != state) {
            self.update(id, |record| {
                record.state = state;
                record.cleanup = Some(cleanup);
            });
        }
    }
}
