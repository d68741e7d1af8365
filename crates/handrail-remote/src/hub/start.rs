//! Starts a session on one joined machine.

use handrail_contract::{Access, Reason, Refusal, Reply, SessionRequest};
use handrail_core::{HubEvent, SessionId, borrowed_access};
use handrail_host::Call;

use super::machine::JoinedMachine;
use crate::protocol::request::Work;

/// A lender's answer to a start.
pub(super) enum StartAnswer {
    /// The lender has the session, whether or not all of the start succeeded.
    Started(Box<Reply>),
    /// The lender has started nothing, and the hub must close its record.
    TurnedAway(Refusal),
}

/// Returns a start as it is sent to a lender: with the access that the hub allows, and without the machine's name.
pub(super) fn request_for_lender(request: &SessionRequest, access: Option<Access>) -> SessionRequest {
    let mut request = request.clone();
    request.machine = None;
    request.access = access;
    request
}

impl JoinedMachine {
    /// Records a session on the hub, and then asks the lender to start it.
    pub(super) fn start(&self, call: &Call, request: &SessionRequest) -> Result<Reply, Refusal> {
        let entry = self.entry()?;
        call.check_reaches(&self.lender.name)?;
        entry.connection()?;
        let desktop = request.desktop.unwrap_or_default();
        let configured = self.sessions.reload_policy()?.access;
        let ceiling = entry.record.ceiling.unwrap_or_default();
        let access = borrowed_access(entry.record.level, ceiling, configured, desktop, request.access)?;
        let request = request_for_lender(request, access.requested);

        let (id, is_new) = self.sessions.borrow(call, entry.lender(), &request, access.recorded)?;
        let mut reply = match self.send_start(call, &id, is_new, request)? {
            StartAnswer::Started(reply) => *reply,
            StartAnswer::TurnedAway(refusal) => {
                self.sessions.close_unstarted(&self.lender, &id);
                refusal.into()
            }
        };
        if reply.reason == Some(Reason::UserStopped) && reply.session.is_none() {
            reply.detail =
                Some("it was stopped on the lending machine, and `handrail resume` must run there".into());
        }
        Ok(reply)
    }

    /// Asks the lender to start a session that the hub has recorded. An error means that no answer came.
    pub(super) fn send_start(
        &self,
        call: &Call,
        id: &SessionId,
        is_new: bool,
        request: SessionRequest,
    ) -> Result<StartAnswer, Refusal> {
        let reply = match self.forward(call, &self.host.sessions.record(id)?, Work::Start(request)) {
            Ok(response) => response.reply,
            Err(failure) => {
                if is_new {
                    self.sessions.handle(HubEvent::StartUnanswered(id.clone(), failure.reason));
                }
                return Err(failure);
            }
        };
        if is_new && self.host.sessions.record(id)?.lender.is_some_and(|lender| !lender.has_reported) {
            // A lender reports a session before it responds, so this one never started.
            let refusal =
                reply.refusal().unwrap_or(Refusal::from(Reason::MachineUnavailable).with(reply.detail));
            return Ok(StartAnswer::TurnedAway(refusal));
        }
        Ok(StartAnswer::Started(Box::new(reply)))
    }
}
