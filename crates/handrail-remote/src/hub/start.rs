//! Starts a session on one joined machine.

use handrail_contract::{Reason, Refusal, Reply, SessionRequest};
use handrail_core::{HubEvent, SessionId, borrowed_access};
use handrail_host::Call;

use super::machine::JoinedMachine;
use crate::protocol::request::Work;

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
        let mut request = request.clone();
        request.machine = None;
        request.access = access.requested;

        let (id, is_new) = self.sessions.borrow(call, entry.lender(), &request, access.recorded)?;
        let mut reply = self.send_start(call, &id, is_new, request)?.unwrap_or_else(|refusal| {
            self.sessions.close_unstarted(&self.lender, &id);
            refusal.into()
        });
        if reply.reason == Some(Reason::UserStopped) && reply.session.is_none() {
            reply.detail =
                Some("it was stopped on the lending machine, and `handrail resume` must run there".into());
        }
        Ok(reply)
    }

    /// Asks the lender to start a session that the hub has recorded.
    ///
    /// The outer error means that no answer came. With the inner one the lender has started nothing, and the caller
    /// must close the record.
    pub(super) fn send_start(
        &self,
        call: &Call,
        id: &SessionId,
        is_new: bool,
        request: SessionRequest,
    ) -> Result<Result<Reply, Refusal>, Refusal> {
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
            return Ok(Err(reply
                .refusal()
                .unwrap_or(Refusal::from(Reason::MachineUnavailable).with(reply.detail))));
        }
        Ok(Ok(reply))
    }
}
