//! The methods of the host and the coordinator that only lending uses.

use std::sync::Arc;
use std::time::Instant;

use handrail_contract::{Reason, SessionState, limits};
use handrail_core::{SessionId, Time};
use handrail_ipc::LoginEnvironment;
use handrail_os::random_id;

use crate::coordinator::Coordinator;
use crate::{Call, Host, HubSessions, JoinedMachines, LenderCommand, LenderSessions, Result};

impl Coordinator {
    /// Returns the machines that have joined this hub.
    pub fn lenders(&self) -> Option<Arc<dyn JoinedMachines>> {
        self.lenders.get()?.upgrade()
    }

    /// Sends a command to the lender of each borrowed session, and only then waits for them.
    pub fn direct(&self, sessions: &[SessionId], command: LenderCommand) {
        let deadline = Instant::now() + limits::CLEANUP;
        let send = |id: &SessionId| {
            let lender = self.look(|state| state.rules.record(id)?.lender.clone())?;
            Some(self.lenders()?.send_command(&lender, id, command))
        };
        for done in sessions.iter().filter_map(send).collect::<Vec<_>>() {
            // The outcome is in the lender's reports, or in their absence.
            let _ = done.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        }
    }
}

impl Host {
    /// Returns what a hub needs of this host.
    pub fn hub_sessions(&self) -> HubSessions {
        HubSessions::new(self.coordinator.clone())
    }

    /// Returns what a lender needs of this host.
    pub fn lender_sessions(&self) -> LenderSessions {
        LenderSessions::new(self.coordinator.clone())
    }

    /// Returns the time on the clock that the rules use.
    pub(crate) fn now(&self) -> Time {
        self.coordinator.now()
    }

    /// Whether a session of this client's could find a screen.
    pub fn knows_a_display(&self, login: &LoginEnvironment) -> Result<bool> {
        let config = self.coordinator.reload_config()?;
        Ok(self.serving.display.is_some()
            || config.attached.display.is_some()
            || login.display.is_some()
            || LoginEnvironment::of_this_process().display.is_some())
    }

    /// Refuses on a platform that has no isolated desktops.
    pub fn check_offers_isolated(&self) -> Result<()> {
        if !handrail_sandbox::IS_SUPPORTED {
            return Err(handrail_sandbox::unsupported());
        }
        Ok(())
    }

    /// Whether a person is at this machine's screen. Only such a screen can be lent.
    pub fn is_attended(&self) -> bool {
        !self.serving.unattended
    }

    /// Returns the id for a new session. A hub chooses its own, so that it holds the lease before the session starts.
    pub(crate) fn new_session_id(&self, call: &Call) -> Result<SessionId> {
        let crate::Peer::Hub { session, .. } = &call.client.peer else {
            return Ok(SessionId(random_id("s", 16)));
        };
        let digits = session.0.strip_prefix("s_").unwrap_or_default();
        if digits.len() != 32 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(Reason::InvalidRequest.because("that is no session's id"));
        }
        match self.record(session) {
            Ok(record) if record.state == SessionState::Closed => {
                Err(Reason::DesktopBusy.because("start again"))
            }
            Ok(_) => Err(Reason::DesktopBusy.because("a lent screen has one session at a time")),
            Err(unknown) if unknown.reason == Reason::NotFound => Ok(session.clone()),
            Err(other) => Err(other),
        }
    }
}
