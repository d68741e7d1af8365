//! A person's view of an isolated desktop, their taking it over, and the evidence.

use std::sync::Arc;

use handrail_contract::{Action, Observation, OwnerStatus, Reason};
use handrail_core::{ObservationId, SessionId, Token};
use handrail_desktop::Result;
use handrail_executor::live_view;

use crate::call::Call;
use crate::coordinator::Coordinator;
use crate::lease::CallLease;
use crate::sessions::Sessions;
use crate::storage::check_evidence_folder;

/// What the console needs to show a desktop to a person, and to pass their input on.
pub struct LiveView {
    coordinator: Arc<Coordinator>,
    sessions: Sessions,
}

impl LiveView {
    /// Shows the desktops of the coordinator's sessions.
    pub(crate) fn new(coordinator: Arc<Coordinator>) -> Self {
        Self { sessions: Sessions::new(coordinator.clone()), coordinator }
    }

    /// Returns the screen's revision, and its picture unless that is still the revision `seen`.
    ///
    /// A frame is not kept as evidence, since the person may be signing in, and no agent can act on it.
    pub fn frame(
        &self,
        call: &Call,
        token: &Token,
        id: &SessionId,
        seen: Option<u64>,
    ) -> Result<(u64, Option<Observation>)> {
        let lease = CallLease::to_watch(&self.coordinator, call, token, id)?;
        live_view::capture_frame(&lease.desktop()?.executor, &lease, seen)
    }

    /// Pauses the agent so that the person can use the desktop. It returns once the agent sends nothing more.
    pub fn take_over(&self, token: &Token, id: &SessionId) -> Result<OwnerStatus> {
        self.coordinator.load_session(id)?;
        self.coordinator.decide(|rules, _| rules.handle_take_over(token, id))?;
        let sessions = std::slice::from_ref(id);
        self.sessions.wait_until_ended(sessions);
        Ok(self.sessions.status_of(sessions))
    }

    /// Sends the input of the person who took the desktop over in this generation.
    pub fn send_input(
        &self,
        call: &Call,
        token: &Token,
        id: &SessionId,
        generation: u64,
        actions: &[Action],
    ) -> Result<()> {
        let lease = CallLease::acquire(&self.coordinator, call, id, |rules, _| {
            rules.handle_takeover_input(token, id, generation)
        })?;
        live_view::send_input(&lease.desktop()?.executor, &lease, actions)
    }

    /// Returns the picture that an agent was given as this observation.
    pub fn evidence(&self, token: &Token, observation: &ObservationId) -> Result<Vec<u8>> {
        let not_kept = || Reason::NotFound.because("no such picture: it had none, or it is no longer kept");
        let (session, path) = self.coordinator.evidence.lock().find(observation).ok_or_else(not_kept)?;
        self.sessions.watchable_record(token, &session)?;
        check_evidence_folder(&self.coordinator.home)?;
        std::fs::read(path).map_err(|error| not_kept().caused_by(error))
    }
}
