//! A person's view of an isolated desktop, and their hand on it.

use handrail_contract::{Reason, Refusal, SessionState};

use crate::rules::LeasePurpose;
use crate::session::no_such_session;
use crate::{LeaseId, Rules, SessionId, SessionRecord, Token};

impl Rules {
    /// A lease to see the desktop, paused or not. It gives the agent no observation.
    pub fn handle_watch(&mut self, by: &Token, id: &SessionId) -> Result<LeaseId, Refusal> {
        self.watchable_record(by, id)?;
        Ok(self.new_lease(id, &by.principal, LeasePurpose::Read))
    }

    /// Pauses the agent. A Resume hands the desktop back.
    pub fn handle_take_over(&mut self, by: &Token, id: &SessionId) -> Result<(), Refusal> {
        if !is_taken_over(self.watchable_record(by, id)?) {
            self.sessions.entry(id.clone()).and_modify(|session| session.is_paused_by_owner = true);
            self.fence(id, Reason::UserIntervened);
            self.enter(id, SessionState::Paused, Some(Reason::UserIntervened));
        }
        Ok(())
    }

    /// A lease for the input of the person who took over in this generation. That input is no act and has no receipt.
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
        match record.state_reason {
            _ if record.is_attached() => {
                Err(Reason::UnsupportedOperation.because("only an isolated desktop is watched or taken over"))
            }
            _ if record.lender.is_some() => Err(Reason::UnsupportedOperation
                .because("a joined machine's desktop is watched from that machine's console")),
            Some(reason) if !record.is_open() => Err(reason.into()),
            _ => Ok(record),
        }
    }
}

fn is_taken_over(record: &SessionRecord) -> bool {
    (record.state, record.state_reason) == (SessionState::Paused, Some(Reason::UserIntervened))
}
