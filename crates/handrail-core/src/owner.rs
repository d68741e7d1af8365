//! Pause, Resume and Stop as an owner or an admin asks for them, for one session or for all.

use handrail_contract::{Reason, Refusal, SessionState};

use crate::auth::Token;
use crate::ids::{SessionId, Time};
use crate::record::LOCAL_MACHINE;
use crate::rules::Rules;
use crate::session::no_such_session;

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
    /// Only a token for this machine lets every stopped client start again.
    pub fn handle_owner_resume(
        &mut self,
        now: Time,
        by: &Token,
        only: Option<&SessionId>,
    ) -> Result<Vec<SessionId>, Refusal> {
        let chosen = self.choose_sessions(by, only)?;
        if only.is_none() && by.reaches(LOCAL_MACHINE) {
            self.handle_resume(now, None);
        } else {
            for id in &chosen {
                self.handle_resume(now, Some(id));
            }
        }
        Ok(chosen)
    }

    /// Stops the named session, or all that the token reaches. Returns their ids.
    ///
    /// Only a token that reaches this machine and every open session also stops the starts that are still on their way.
    pub fn handle_owner_stop(
        &mut self,
        now: Time,
        by: &Token,
        only: Option<&SessionId>,
    ) -> Result<Vec<SessionId>, Refusal> {
        let chosen = self.choose_sessions(by, only)?;
        let covers_all = self.records().iter().all(|record| !record.is_open() || chosen.contains(&record.id));
        if only.is_none() && covers_all && by.reaches(LOCAL_MACHINE) {
            self.handle_stop_all(now);
        } else {
            for id in &chosen {
                self.handle_final_stop(id, Reason::UserStopped);
            }
        }
        Ok(chosen)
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
