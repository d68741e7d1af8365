//! The `computer_session` tool.

use std::time::Duration;

use handrail_contract::{
    Access, ActRequest, ActionKind, DesktopKind, LimitKind, Machine, Reason, Reply, SessionOp,
    SessionRequest, SessionState, ToolRequest as _, limits,
};
use handrail_core::plan::{at_most, only_fields, required};
use handrail_core::{SessionId, SessionRecord};
use handrail_desktop::Offer;

use crate::{Call, Host, Result};
use handrail_core::LOCAL_MACHINE;

impl Host {
    pub fn session(&self, call: &Call, request: &SessionRequest) -> Reply {
        let mut id = request.session.clone().map(SessionId);
        let outcome = self.run_op(call, request, &mut id);
        self.with_state(call, id.as_ref(), outcome.unwrap_or_else(Reply::from))
    }

    /// Adds the session's id, state and generation, if the caller may know them.
    pub fn with_state(&self, call: &Call, id: Option<&SessionId>, mut reply: Reply) -> Reply {
        if let Some(record) = id.and_then(|id| self.own_record(call, id).ok()) {
            reply.session = Some(record.id.to_string());
            (reply.state, reply.state_reason) = (Some(record.state), record.state_reason);
            (reply.generation, reply.cleanup) = (Some(record.generation), record.cleanup);
        }
        reply
    }

    pub fn record(&self, id: &SessionId) -> Result<SessionRecord> {
        self.coordinator.recall(id)?;
        self.coordinator.look(|state| state.rules.record(id).cloned()).ok_or(Reason::NotFound.into())
    }

    /// The receipt of the act on this observation. It waits for one that is running.
    pub fn receipt(
        &self,
        call: &Call,
        id: &SessionId,
        observation: &handrail_core::ObservationId,
    ) -> Result<Reply> {
        let turn = self.lock_for_act(call, id)?;
        let recorded = self.coordinator.store.lock().act(id, observation);
        self.coordinator.decide(|rules, _| rules.handle_act_end(&turn, None));
        let recorded =
            recorded?.ok_or(Reason::NotFound.because("no act on this observation has sent anything"))?;
        let mut reply = Reply::default();
        reply.receipt = Some(recorded.receipt.unwrap_or_else(handrail_contract::Receipt::unknown));
        Ok(self.with_state(call, Some(id), reply))
    }

    pub(crate) fn own_record(&self, call: &Call, id: &SessionId) -> Result<SessionRecord> {
        self.coordinator.recall(id)?;
        self.coordinator.look(|state| state.rules.record_for(&call.caller.principal, id).cloned())
    }

    fn run_op(&self, call: &Call, request: &SessionRequest, id: &mut Option<SessionId>) -> Result<Reply> {
        let fields: &[&str] = match request.op {
            SessionOp::Start => &["op", "desktop", "machine", "access", "purpose", "app", "width", "height"],
            SessionOp::Export => &["op", "session", "path"],
            SessionOp::Stop => &["op", "session"],
            _ => &["op", "session", "wait_ms"],
        };
        only_fields(request, &request.op.to_string(), fields)?;
        if request.op == SessionOp::Start {
            return self.start(call, request, id);
        }
        if request.op == SessionOp::Status && id.is_none() {
            only_fields(request, "status without a session", &["op"])?;
            return Ok(self.overview(call));
        }
        let record = self.own_record(call, required(id.as_ref(), "session")?)?;
        match request.op {
            SessionOp::Export => {
                self.export(call, &record.id, required(request.path.as_ref(), "path")?.as_ref())
            }
            SessionOp::Stop => {
                self.coordinator.decide(|rules, _| rules.handle_end(&record.id, Reason::AgentStopped));
                self.wait_until_ended(std::slice::from_ref(&record.id));
                let is_closed = self.own_record(call, &record.id)?.state == SessionState::Closed;
                if is_closed { Ok(Reply::default()) } else { Err(Reason::Quarantined.into()) }
            }
            _ => self.status(call, &record, request.wait_ms.unwrap_or(0)),
        }
    }

    fn start(&self, call: &Call, request: &SessionRequest, started: &mut Option<SessionId>) -> Result<Reply> {
        if request.machine.as_ref().is_some_and(|machine| machine != LOCAL_MACHINE) {
            return Err(Reason::MachineUnknown.into());
        }
        if !call.client.reaches(LOCAL_MACHINE) {
            return Err(Reason::AccessDenied.because("this token is not for that machine"));
        }

        let config = self.coordinator.reload_config()?;
        if self.coordinator.look(|state| state.rules.is_enabled()) {
            crate::storage::check_evidence_folder(&self.home)?;
        }
        let mut most = config.policy.access;
        if matches!(call.client.peer, crate::Peer::Hub { .. }) {
            let desktop = request.desktop.unwrap_or_default();
            most = most.min(self.coordinator.look(|state| state.rules.lendable(self.now(), desktop))?);
        }

        // A display that cannot be asked is refused in its turn, after the rules have had their say.
        if request.desktop == Some(DesktopKind::Attached)
            && let Ok(display) = self.display_for(call, &config)
            && let Ok(Offer { no_full_access: Some(unsupported), .. }) =
                self.platform.offer(&display, &self.home)
        {
            if request.access == Some(Access::Full) {
                return Err(unsupported);
            }
            most = most.min(Access::Semantic);
        }
        let access = request.access.unwrap_or(most);
        if access > most {
            return Err(Reason::AccessDenied.because(format!("the owner allows {most} access at most")));
        }
        if request.desktop == Some(DesktopKind::Attached) {
            only_fields(request, "an attached start", &["op", "desktop", "machine", "access", "purpose"])?;
            return self.attach(
                call,
                access,
                request.purpose.as_deref().unwrap_or_default(),
                &config,
                started,
            );
        }
        #[cfg(target_os = "linux")]
        return self.start_isolated(call, request, access, &config.isolated, started);
        #[cfg(not(target_os = "linux"))]
        Err(handrail_sandbox::unsupported())
    }

    fn status(&self, call: &Call, before: &SessionRecord, wait_ms: u32) -> Result<Reply> {
        at_most(LimitKind::Value, wait_ms.into(), limits::BATCH_MAX.as_millis(), "for wait_ms")?;
        if before.state != SessionState::Closed {
            self.coordinator.wait_for(&call.deadline(Duration::from_millis(wait_ms.into())), |state| {
                state
                    .rules
                    .record(&before.id)
                    .is_none_or(|now| (now.state, now.access) != (before.state, before.access))
                    .then_some(())
            });
        }
        let record = self.own_record(call, &before.id)?;
        let mut reply = granted(&record);
        let desktop = self.coordinator.look(|state| state.desktops.get(&record.id)?.desktop().cloned());
        let offer = desktop.as_ref().and_then(|it| it.attachment()).map(|it| it.station.offer.clone());
        reply.capabilities = Some(capabilities(&record, &offer.unwrap_or_default()));
        reply.receipt = self.coordinator.store.lock().last_receipt(&before.id)?;
        Ok(reply)
    }

    pub fn machines(&self) -> Vec<Machine> {
        let mut machine = Machine::default();
        (machine.name, machine.desktops) =
            (LOCAL_MACHINE.into(), vec![DesktopKind::Isolated, DesktopKind::Attached]);
        machine.desktops.retain(|kind| handrail_sandbox::IS_SUPPORTED || *kind == DesktopKind::Attached);
        [vec![machine], self.coordinator.lenders().map(|lenders| lenders.machines()).unwrap_or_default()]
            .concat()
    }

    fn overview(&self, call: &Call) -> Reply {
        let is_own = |record: &&SessionRecord| record.started_by.principal == call.caller.principal;
        let mut reply = Reply::default();
        reply.machines =
            Some(self.machines().into_iter().filter(|machine| call.reaches(&machine.name)).collect());
        reply.apps =
            Some(call.reaches(LOCAL_MACHINE).then(handrail_sandbox::installed_apps).unwrap_or_default());
        reply.sessions = Some(self.coordinator.look(|state| {
            state.rules.records().into_iter().filter(is_own).map(SessionRecord::summary).collect()
        }));
        reply
    }
}

pub(crate) fn granted(record: &SessionRecord) -> Reply {
    let mut reply = Reply::default();
    (reply.desktop, reply.access) = (Some(record.desktop), Some(record.access));
    reply
}

fn capabilities(record: &SessionRecord, offer: &Offer) -> Vec<ActionKind> {
    let names =
        ActRequest::schema()["properties"]["actions"]["items"]["properties"]["action"]["enum"].clone();
    let every: Vec<ActionKind> = serde_json::from_value(names).expect("the schema lists every action");
    let is_offered = |action: &ActionKind| {
        offer.check(*action).is_ok() && (*action != ActionKind::Launch || !record.is_attached())
    };
    every.into_iter().filter(|action| action.least_access() <= record.access && is_offered(action)).collect()
}
