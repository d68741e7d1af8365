//! Routing: picks the machine that serves each of an agent's calls.

use std::sync::Arc;

use handrail_contract::{
    ActRequest, ObserveRequest, Reason, Refusal, Reply, SessionOp, SessionRequest, ToolRequest as _,
};
use handrail_core::{LOCAL_MACHINE, SessionId};
use handrail_host::{Call, Machine};
use handrail_remote::hub::Hub;
use serde_json::Value;

/// This machine and those that have joined it.
#[derive(Clone)]
pub(crate) struct Machines {
    pub local: Arc<dyn Machine>,
    pub hub: Arc<Hub>,
}

impl Machines {
    /// Returns the machine that a session is on. The local machine answers for a session that is unknown.
    pub fn of_session(&self, session: &SessionId) -> Arc<dyn Machine> {
        match self.hub.machine_of(session) {
            Some(joined) => Arc::new(joined),
            None => self.local.clone(),
        }
    }

    /// Reads a tool's arguments, and runs the tool on the machine that they name.
    pub fn run_tool(&self, call: &Call, name: &str, arguments: Value) -> Result<Reply, Refusal> {
        let session = SessionId(arguments["session"].as_str().unwrap_or_default().into());
        match name {
            SessionRequest::NAME => {
                let request = SessionRequest::from_arguments(arguments)?;
                let machine = match (request.op, request.machine.as_deref()) {
                    (SessionOp::Start, None | Some(LOCAL_MACHINE)) => self.local.clone(),
                    (SessionOp::Start, Some(name)) => Arc::new(self.hub.machine_named(name)?),
                    _ => self.of_session(&session),
                };
                Ok(machine.session(call, &request))
            }
            ObserveRequest::NAME => {
                let request = ObserveRequest::from_arguments(arguments)?;
                Ok(self.of_session(&SessionId(request.session.clone())).observe(call, &request))
            }
            ActRequest::NAME => {
                let mut ids = ActRequest::default();
                ids.session = session.0.clone();
                ids.observation = arguments["observation"].as_str().unwrap_or_default().into();
                ids.image = arguments["image"].as_bool();
                let machine = self.of_session(&session);
                match ActRequest::from_arguments(arguments) {
                    Ok(request) => Ok(machine.act(call, &request)),
                    Err(refusal) => Ok(machine.refuse_act(call, &ids, refusal)),
                }
            }
            _ => Err(Reason::NotFound.because("no such tool")),
        }
    }
}
