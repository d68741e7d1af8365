//! Watching an isolated desktop live, and taking it over from its agent.

use handrail_contract::{Reason, Refusal, SessionState};

use crate::lease::LeasePurpose;
use crate::session::no_such_session;
use crate::{LeaseId, Rules, SessionId, SessionRecord, Token};

impl Rules {
    /// Grants a lease to watch the desktop, paused or not. Watching gives the agent no observation.
    pub fn handle_watch(&mut self, by: &Token, id: &SessionId) -> Result<LeaseId, Refusal> {
        self.watchable_record(by, id)?;
        Ok(self.new_lease(id, &by.principal, LeasePurpose::Read))
    }

    /// Pauses the agent so that a person can use its desktop. A Resume hands the desktop back.
    pub fn handle_take_over(&mut self, by: &Token, id: &SessionId) -> Result<(), Refusal> {
        if !is_taken_over(self.watchable_record(by, id)?) {
            if let Some(session) = self.sessions.get_mut(id) {
                session.is_paused_by_owner = true;
            }
            self.fence(id, Reason::UserIntervened);
            self.set_state(id, SessionState::Paused, Some(Reason::UserIntervened));
        }
        Ok(())
    }

    /// Grants a lease for the input of the person who took over in this generation. That input is not an act and has no
    /// receipt.
    pub fn handle_takeover_input(
        &mut self,
        by: &Token,
        id: &SessionId,
        generation: u64,
    ) -> Result<LeaseId, Refusal> {
        let record = self.watchable_record(by, id)?;
        if !is_taken_over(record) {
            return Err(Reason::DesktopBusy.because("take the desktop over first"));
        }
        record.check_generation(generation)?;
        let lease = self.new_lease(id, &by.principal, LeasePurpose::Input);
        self.handle_intent_recorded(lease);
        Ok(lease)
    }

    /// Returns the record of an open, local, isolated session that this token may watch.
    fn watchable_record(&self, by: &Token, id: &SessionId) -> Result<&SessionRecord, Refusal> {
        let record = self.record(id).ok_or_else(no_such_session)?;
        by.check_may_watch(record)?;
        if record.is_attached() {
            return Err(
                Reason::UnsupportedOperation.because("only an isolated desktop is watched or taken over")
            );
        }
        if record.lender.is_some() {
            return Err(Reason::UnsupportedOperation
                .because("a joined machine's desktop is watched from that machine's console"));
        }
        if !record.is_open()
            && let Some(reason) = record.state_reason
        {
            return Err(reason.into());
        }
        Ok(record)
    }
}

/// Whether the session is paused because a person took over.
fn is_taken_over(record: &SessionRecord) -> bool {
    record.state == SessionState::Paused && record.state_reason == Some(Reason::UserIntervened)
}
