//! On a hub: records of sessions on joined machines. The lender holds the truth, and only its proof closes one.

use handrail_contract::{Cleanup, Reason, Refusal, Resolution, SessionState, SessionSummary};

use crate::session::Session;
use crate::{Caller, HostCommand, Rules, SessionId, SessionRecord, Time};

impl Rules {
    /// Takes the lease before the lender is asked. Gives the session to ask for, which for a screen may be one that
    /// this conversation is already waiting on.
    pub fn handle_borrow(
        &mut self,
        now: Time,
        arrived: Time,
        mut record: SessionRecord,
    ) -> Result<SessionId, Refusal> {
        self.admit(arrived, &record.started_by)?;
        let holds_the_screen = |other: &&SessionRecord| {
            other.is_attached() && other.machine() == record.machine() && other.state != SessionState::Closed
        };
        match self.records().into_iter().find(holds_the_screen).filter(|_| record.is_attached()) {
            Some(holder) if holder.state == SessionState::Quarantined => {
                return Err(
                    Reason::Quarantined.because("an earlier session on that screen is not proven clean")
                );
            }
            Some(holder)
                if holder.is_open() && holder.started_by.is_same_conversation(&record.started_by) =>
            {
                return Ok(holder.id.clone());
            }
            Some(_) => return Err(Reason::DesktopBusy.because("a lent screen has one session at a time")),
            None => {}
        }
        if record.is_attached() {
            (record.state, record.state_reason) =
                (SessionState::AwaitingConsent, Some(Reason::ConsentRequired));
        }
        let id = record.id.clone();
        self.commands.push_back(HostCommand::Save(record.clone().into()));
        self.sessions.insert(id.clone(), Session::new(record, now));
        Ok(id)
    }

    /// So that a Stop reaches the turn that now uses it.
    pub fn handle_borrowed_call(
        &mut self,
        now: Time,
        caller: &Caller,
        id: &SessionId,
    ) -> Result<(), Refusal> {
        self.record_for(&caller.principal, id)?;
        self.sessions.entry(id.clone()).and_modify(|session| session.note_use(now, caller));
        Ok(())
    }

    /// Whether what the lender read in this generation may still leave the hub.
    pub fn check_borrowed_delivery(&self, id: &SessionId, generation: u64) -> Result<(), Refusal> {
        let record = self.record(id).ok_or(Reason::NotFound)?;
        record.state_reason.map_or(Ok(()), Err)?;
        if record.generation == generation { Ok(()) } else { Err(Reason::StaleObservation.into()) }
    }

    /// The lender's word on one session. `None` says that it never started there.
    pub fn handle_report(&mut self, registration: &str, id: &SessionId, report: Option<SessionSummary>) {
        let Some(before) = self.borrowed(registration).contains(id).then(|| self.sessions[id].record.clone())
        else {
            return;
        };
        let mut record = before.clone();
        let Some(report) = report else {
            // A lender that has forgotten a session has proven nothing about it.
            return if record.lender.is_some_and(|lender| lender.has_reported) {
                self.quarantine(id)
            } else {
                self.close_unstarted(id)
            };
        };
        let is_final = |reason| matches!(reason, Some(Reason::UserStopped | Reason::BlockedUrl));
        let is_proven =
            report.cleanup.as_ref().is_some_and(|it| it.complete == Some(true) || it.resolution.is_some());
        let state = match report.state {
            SessionState::Closed if is_proven => SessionState::Closed,
            SessionState::Closed | SessionState::Quarantined | SessionState::Unrecognized => {
                SessionState::Quarantined
            }
            state if before.is_open() => state,
            _ => before.state,
        };
        if before.is_open() || (is_final(report.state_reason) && !is_final(before.state_reason)) {
            record.state_reason = report
                .state_reason
                .or(Some(Reason::MachineUnavailable))
                .filter(|_| state != SessionState::Active);
        }
        (record.state, record.access, record.generation) = (state, report.access, report.generation);
        record.cleanup = report.cleanup.or(record.cleanup);
        record.lender.iter_mut().for_each(|lender| lender.has_reported = true);
        if record != before {
            self.update(id, |stored| *stored = record);
            self.forget_old_sessions();
        }
    }

    /// The lender pauses its sessions by itself, and nothing that was ending can now be proven.
    pub fn handle_link_loss(&mut self, registration: &str) {
        self.borrowed(registration).iter().for_each(|id| self.on_disconnect(id));
    }

    pub(crate) fn on_disconnect(&mut self, id: &SessionId) {
        self.pause(id, Reason::MachineUnavailable);
        self.handle_no_proof(id);
    }

    /// By name, so that what a revoked machine left unproven counts against the next of that name.
    pub fn is_quiescent(&self, machine: &str) -> bool {
        self.sessions
            .values()
            .all(|it| it.record.state == SessionState::Closed || it.record.machine() != machine)
    }

    /// A session that is ending, and whose lender has not answered, keeps its lease.
    pub fn handle_no_proof(&mut self, id: &SessionId) {
        if self.record(id).is_some_and(|record| record.state == SessionState::Stopping) {
            self.quarantine(id);
        }
    }

    /// Revoking a machine proves nothing. Gives the sessions that it had.
    pub fn handle_retirement(&mut self, registration: &str) -> Vec<SessionId> {
        let held = self.borrowed(registration);
        held.iter().for_each(|id| self.quarantine(id));
        held
    }

    /// That machine's sessions that are not closed.
    pub fn borrowed(&self, registration: &str) -> Vec<SessionId> {
        self.ids(|session| {
            session.record.state != SessionState::Closed
                && session.record.lender.as_ref().is_some_and(|lender| lender.registration == registration)
        })
    }

    fn quarantine(&mut self, id: &SessionId) {
        let cleanup = crate::recovery::unproven("the lending machine has given no proof");
        self.conclude(id, SessionState::Quarantined, cleanup);
    }

    fn close_unstarted(&mut self, id: &SessionId) {
        let mut cleanup = Cleanup::default();
        (cleanup.complete, cleanup.resolution) = (Some(true), Some(Resolution::AbsenceVerified));
        self.conclude(id, SessionState::Closed, cleanup);
        self.forget_old_sessions();
    }

    fn conclude(&mut self, id: &SessionId, state: SessionState, cleanup: Cleanup) {
        if self.record(id).is_some_and(SessionRecord::is_open) {
            self.fence(id, Reason::MachineUnavailable);
            let reason =
                if state == SessionState::Closed { Reason::Cancelled } else { Reason::MachineUnavailable };
            self.sessions.entry(id.clone()).and_modify(|session| session.record.state_reason = Some(reason));
        }
        if self.record(id).is_some_and(|record| record.state != state) {
            self.update(id, |record| (record.state, record.cleanup) = (state, Some(cleanup)));
        }
    }
}
