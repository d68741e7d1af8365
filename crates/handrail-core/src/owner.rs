//! Pause, Resume and Stop as an owner or an admin asks for them, for one session or for all.

use handrail_contract::{Reason, Refusal, SessionState, SessionSummary};

use crate::auth::Token;
use crate::ids::{SessionId, Time};
use crate::record::{LOCAL_MACHINE, SessionRecord};
use crate::rules::Rules;
use crate::session::no_such_session;
use crate::watching::held_by;

impl Rules {
    /// Pauses the named session, or all that the token reaches. Returns their ids.
    pub fn handle_owner_pause(
        &mut self,
        by: &Token,
        only: Option<&SessionId>,
    ) -> Result<Vec<SessionId>, Refusal> {
        let chosen = self.choose_sessions(by, only)?;
        for id in &chosen {
            self.handle_pause(id, Reason::UserPaused);
        }
        Ok(chosen)
    }

    /// Resumes the named session, or all that the token reaches. Returns their ids.
    ///
    /// Only a token for this machine lets every stopped client start again. A desktop that a person holds is handed
    /// back only by that person's token, or by the owner when they name it: all of the owner's consoles and commands
    /// are one principal, and a person may be typing in any of them.
    pub fn handle_owner_resume(
        &mut self,
        now: Time,
        by: &Token,
        only: Option<&SessionId>,
    ) -> Result<Vec<SessionId>, Refusal> {
        let mut chosen = self.choose_sessions(by, only)?;
        if let Some(id) = only {
            if let Some(holder) = self.holder(id)
                && *holder != by.principal
                && !by.is_owner()
            {
                return Err(held_by(holder));
            }
        } else {
            chosen
                .retain(|id| self.holder(id).is_none_or(|holder| *holder == by.principal && !by.is_owner()));
            if by.reaches(LOCAL_MACHINE) {
                self.allow_all_clients();
            }
        }
        for id in &chosen {
            self.handle_resume(now, Some(id));
        }
        Ok(chosen)
    }

    /// Refuses unless the session is still in the generation that a person saw, and open.
    ///
    /// A Resume that was meant for a paused session would otherwise undo a Stop that has come in between.
    pub fn check_open_in(&self, id: &SessionId, generation: u64) -> Result<(), Refusal> {
        let record = self.record(id).ok_or_else(no_such_session)?;
        match record.state_reason {
            Some(reason) if !record.is_open() => Err(reason.into()),
            _ => record.check_generation(generation),
        }
    }

    /// Stops the named session, or all that the token reaches. Returns their ids.
    ///
    /// Stopping all also stops the starts that wait for the token's pools. Only a token that reaches this machine and
    /// every open session also stops the other starts that are still on their way.
    pub fn handle_owner_stop(
        &mut self,
        now: Time,
        by: &Token,
        only: Option<&SessionId>,
    ) -> Result<Vec<SessionId>, Refusal> {
        let chosen = self.choose_sessions(by, only)?;
        if only.is_none() {
            self.stop_queued_starts(by);
        }
        let covers_all =
            || self.records().iter().all(|record| !record.is_open() || by.reaches(record.machine()));
        if only.is_none() && covers_all() && by.reaches(LOCAL_MACHINE) {
            self.handle_stop_all(now);
        } else {
            for id in &chosen {
                self.handle_final_stop(id, Reason::UserStopped);
            }
        }
        Ok(chosen)
    }

    /// Returns a session as the owner's status lists it.
    pub fn summary_for_owner(&self, record: &SessionRecord) -> SessionSummary {
        let mut summary = record.described_summary();
        summary.taken_over_by = self.holder(&record.id).map(|holder| holder.name().into());
        summary
    }

    /// Returns the named session, or else every session on the token's machines that is not closed.
    pub fn choose_sessions(&self, by: &Token, only: Option<&SessionId>) -> Result<Vec<SessionId>, Refusal> {
        if let Some(id) = only {
            let record = self.record(id).ok_or_else(no_such_session)?;
            by.check_reaches(record.machine())?;
            return Ok(vec![id.clone()]);
        }
        let reached = self
            .records()
            .into_iter()
            .filter(|record| record.state != SessionState::Closed && by.reaches(record.machine()));
        Ok(reached.map(|record| record.id.clone()).collect())
    }
}
