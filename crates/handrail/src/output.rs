//! Printing a result, for a person or for a program, and the exit status that goes with it.

use std::io::Write as _;
use std::process::ExitCode;

use handrail_contract::{InputOutcome, OwnerStatus, Reason, Refusal, Reply, SessionState};
use serde::de::DeserializeOwned;
use serde::{Deserialize as _, Serialize};
use serde_json::Value;

use crate::show;

pub const INPUT_MAY_BE_HELD: u8 = 3;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print(self, result: &impl Serialize, for_people: impl FnOnce() -> String) {
        let text = if self.json {
            serde_json::to_string(result).expect("results are plain data")
        } else {
            for_people()
        };
        if !text.is_empty() {
            // A reader that has gone, such as `head`, is no failure of the command.
            let _ = writeln!(std::io::stdout(), "{}", text.trim_end());
        }
    }

    pub fn complain(self, problem: &str) -> ExitCode {
        let _ = writeln!(std::io::stderr(), "handrail: {}", show::harmless(problem));
        ExitCode::FAILURE
    }

    pub fn refusal(self, refusal: Refusal) -> ExitCode {
        self.reply(&refusal.into())
    }

    pub fn reply(self, reply: &Reply) -> ExitCode {
        self.print(reply, || show::reply(reply));
        if let Some(failure) = show::failure(reply).filter(|_| !self.json) {
            self.complain(&failure);
        }
        let is_unproven =
            reply.receipt.as_ref().is_some_and(|it| it.input_outcome == InputOutcome::ReleaseUnknown);
        // An isolated desktop that is closed holds nothing, whatever its last act left.
        if reply.state == Some(SessionState::Quarantined)
            || (is_unproven && reply.state != Some(SessionState::Closed))
        {
            return INPUT_MAY_BE_HELD.into();
        }
        if reply.reason.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }

    /// After a command that `ends_input`, a session that is still not clean shows in the exit status.
    pub fn status(self, reply: Value, ends_input: bool) -> ExitCode {
        self.owner_result(reply, |status: OwnerStatus| {
            self.print(&status, || show::status(&status));
            if ends_input && is_any_unclean(&status.sessions) {
                INPUT_MAY_BE_HELD.into()
            } else {
                ExitCode::SUCCESS
            }
        })
    }

    pub fn result<T: Serialize + DeserializeOwned>(
        self,
        reply: Value,
        for_people: impl FnOnce(&T) -> String,
    ) -> ExitCode {
        self.owner_result(reply, |result: T| {
            self.print(&result, || for_people(&result));
            ExitCode::SUCCESS
        })
    }

    /// An owner's command that fails is answered as a tool's would be.
    fn owner_result<T: DeserializeOwned>(self, reply: Value, print: impl FnOnce(T) -> ExitCode) -> ExitCode {
        match T::deserialize(&reply) {
            Ok(result) => print(result),
            Err(_) => match Reply::deserialize(&reply) {
                Ok(failure) if failure.reason.is_some() => self.reply(&failure),
                _ => self.refusal(Reason::MachineUnavailable.because("the service's answer cannot be read")),
            },
        }
    }
}

pub fn is_any_unclean(sessions: &[handrail_contract::SessionSummary]) -> bool {
    sessions.iter().any(|it| matches!(it.state, SessionState::Quarantined | SessionState::Stopping))
}
