//! Prints a command's result, as text or as JSON, and chooses the exit status that goes with it.

use std::io::Write as _;
use std::process::ExitCode;

use handrail_contract::{InputOutcome, OwnerStatus, Reason, Refusal, Reply, SessionState, SessionSummary};
use serde::de::DeserializeOwned;
use serde::{Deserialize as _, Serialize};
use serde_json::Value;

use crate::show;

/// The exit status which says that a key or a button may still be held down.
pub const INPUT_MAY_BE_HELD: u8 = 3;

/// Prints results in the format that the user chose: text for people, or JSON for programs.
#[derive(Clone, Copy)]
pub struct Output {
    /// Whether `--json` was given.
    pub json: bool,
}

impl Output {
    /// Prints `result` to standard output as JSON, or else prints the text that `to_text` returns.
    pub fn print(self, result: &impl Serialize, to_text: impl FnOnce() -> String) {
        let text = if self.json {
            serde_json::to_string(result).expect("results are plain data")
        } else {
            to_text()
        };
        if !text.is_empty() {
            // The command has not failed just because its reader, such as `head`, has gone away.
            let _ = writeln!(std::io::stdout(), "{}", text.trim_end());
        }
    }

    /// Prints an error message to standard error, and returns the exit status for a failure.
    pub fn print_error(self, problem: &str) -> ExitCode {
        // If standard error is closed, there is nowhere left to report that.
        let _ = writeln!(std::io::stderr(), "handrail: {}", show::escape_control_characters(problem));
        ExitCode::FAILURE
    }

    /// Prints a refusal as a failed reply, and returns its exit status.
    pub fn print_refusal(self, refusal: Refusal) -> ExitCode {
        self.print_reply(&refusal.into())
    }

    /// Prints a tool's reply, and returns its exit status. As text, a failure goes to standard error.
    pub fn print_reply(self, reply: &Reply) -> ExitCode {
        self.print(reply, || show::format_reply(reply));
        if !self.json
            && let Some(failure) = show::format_failure(reply)
        {
            self.print_error(&failure);
        }
        if may_hold_input(reply) {
            INPUT_MAY_BE_HELD.into()
        } else if reply.reason.is_some() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        }
    }

    /// Prints the sessions' states that an owner's command returned, and returns the exit status.
    ///
    /// `ends_input` says that the command was meant to end input, as `stop` is. A session that has not been
    /// cleaned up then makes the exit status [`INPUT_MAY_BE_HELD`], and a change that could not be saved makes it a failure.
    pub fn print_status(self, reply: Value, ends_input: bool) -> ExitCode {
        let Ok(status) = OwnerStatus::deserialize(&reply) else {
            return self.print_failed_command(&reply);
        };
        self.print(&status, || show::format_status(&status));
        if ends_input && is_any_unclean(&status.sessions) {
            INPUT_MAY_BE_HELD.into()
        } else if ends_input && status.save_error.is_some() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        }
    }

    /// Prints the result of an owner's command, which is a `T` if it succeeded, and returns the exit status.
    pub fn print_result<T: Serialize + DeserializeOwned>(
        self,
        reply: Value,
        to_text: impl FnOnce(&T) -> String,
    ) -> ExitCode {
        let Ok(result) = T::deserialize(&reply) else {
            return self.print_failed_command(&reply);
        };
        self.print(&result, || to_text(&result));
        ExitCode::SUCCESS
    }

    /// Prints the reply to an owner's command that did not return its usual result.
    ///
    /// The service answers a failed command in the same form as a failed tool call.
    fn print_failed_command(self, reply: &Value) -> ExitCode {
        match Reply::deserialize(reply) {
            Ok(mut failure) if failure.reason.is_some() => {
                // Its advice is for an agent, and would have the owner wait and tell the owner.
                if failure.reason == Some(Reason::MachineUnavailable) && !self.json {
                    failure.next = None;
                }
                self.print_reply(&failure)
            }
            // The parser's own message is left out, because it can quote the reply.
            _ => {
                self.print_refusal(Reason::MachineUnavailable.because("the service's answer cannot be read"))
            }
        }
    }
}

/// Returns whether the reply leaves open that its session still holds a key or a button down.
fn may_hold_input(reply: &Reply) -> bool {
    if reply.state == Some(SessionState::Quarantined) {
        return true;
    }
    let is_release_unknown =
        reply.receipt.as_ref().is_some_and(|receipt| receipt.input_outcome == InputOutcome::ReleaseUnknown);
    // An isolated desktop that is closed holds nothing, whatever its last act left.
    is_release_unknown && reply.state != Some(SessionState::Closed)
}

/// Returns whether any of the sessions is quarantined or still stopping, and so is not proven to be cleaned up.
pub fn is_any_unclean(sessions: &[SessionSummary]) -> bool {
    sessions.iter().any(|session| matches!(session.state, SessionState::Quarantined | SessionState::Stopping))
}
