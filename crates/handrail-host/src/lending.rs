//! What a lender needs of its host.

use std::time::Duration;

use handrail_contract::{Reason, SessionState, SessionSummary, limits};
use handrail_core::{SessionId, SessionRecord};
use handrail_desktop::Deadline;

use crate::coordinator::State;
use crate::{Call, Host, Result};
use handrail_os::random_id;

impl Host {
    /// The hub's sessions whose principals start with `prefix`. It waits up to `time` for them to differ
    /// from `known`.
    pub fn lent_sessions(
        &self,
        prefix: &str,
        known: &[SessionSummary],
        time: Duration,
    ) -> Vec<SessionSummary> {
        let mut lent = Vec::new();
        self.coordinator.wait_for(&Deadline::after(time), |state| {
            let is_theirs =
                |it: &&SessionRecord| it.is_for_hub() && it.started_by.principal.0.starts_with(prefix);
            lent = state.rules.records().into_iter().filter(is_theirs).map(SessionRecord::summary).collect();
            lent.sort_by(|one, other| one.session.cmp(&other.session));
            (lent != known).then_some(())
        });
        lent
    }

    /// Waits for the cleanup of the hub's sessions that are ending, whatever ended them.
    pub fn wait_until_lent_ended(&self) {
        let lent = self.lent_sessions("", &[], Duration::ZERO);
        self.wait_until_ended(&lent.into_iter().map(|it| SessionId(it.session)).collect::<Vec<_>>());
    }

    /// As `wait_until_ended`, but input that may go on is not waited for.
    pub fn wait_until_fenced(&self, sessions: &[SessionId]) {
        self.wait_for_sessions(sessions, 2 * limits::CLEANUP, State::is_letting_go);
    }

    /// Whether a session of this client's could find a screen.
    pub fn knows_a_display(&self, login: &handrail_ipc::LoginEnvironment) -> Result<bool> {
        let configured = &self.reload_config()?.attached.display;
        Ok([
            &self.serving.display,
            configured,
            &login.display,
            &handrail_ipc::LoginEnvironment::of_this_process().display,
        ]
        .iter()
        .any(|it| it.is_some()))
    }

    pub fn check_offers_isolated(&self) -> Result<()> {
        handrail_sandbox::IS_SUPPORTED.then_some(()).ok_or_else(handrail_sandbox::unsupported)
    }

    /// Whether its screen can be lent at all.
    pub fn is_attended(&self) -> bool {
        !self.serving.unattended
    }

    /// The hub names its sessions, so that it holds their leases from before they start.
    pub(crate) fn new_session_id(&self, call: &Call) -> Result<SessionId> {
        let crate::Peer::Hub { session, .. } = &call.client.peer else {
            return Ok(SessionId(random_id("s", 16)));
        };
        let digits = session
            .0
            .strip_prefix("s_")
            .filter(|it| it.len() == 32 && it.bytes().all(|it| it.is_ascii_hexdigit()));
        match self.record(session) {
            _ if digits.is_none() => Err(Reason::InvalidRequest.because("that is no session's id")),
            Ok(record) if record.state == SessionState::Closed => {
                Err(Reason::DesktopBusy.because("start again"))
            }
            Ok(_) => Err(Reason::DesktopBusy.because("a lent screen has one session at a time")),
            Err(unknown) if unknown.reason == Reason::NotFound => Ok(session.clone()),
            Err(other) => Err(other),
        }
    }
}
