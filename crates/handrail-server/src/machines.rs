//! Routing: picks the machine that serves each of an agent's calls.

use std::sync::Arc;

use handrail_contract::{
    ActRequest, ObserveRequest, Reason, Refusal, Reply, SessionOp, SessionRequest, ToolRequest as _,
};
use handrail_core::{LOCAL_MACHINE, SessionId};
use handrail_host::{Call, Machine, check_ids};
use handrail_remote::hub::Hub;
use serde_json::Value;

use crate::paging;
use crate::vendors::{VendorFormat, VendorResults};

/// This machine and those that have joined it.
pub(crate) struct Machines {
    local: Arc<dyn Machine>,
    hub: Arc<Hub>,
}

impl Machines {
    /// Combines the local machine with those that have joined `hub`.
    pub fn new(local: Arc<dyn Machine>, hub: Arc<Hub>) -> Self {
        Self { local, hub }
    }

    /// Returns the machine that a session is on. The local machine answers for a session that is unknown.
    pub fn for_session(&self, session: &SessionId) -> Arc<dyn Machine> {
        match self.hub.machine_of(session) {
            Some(joined) => Arc::new(joined),
            None => self.local.clone(),
        }
    }

    /// Runs the computer-tool calls of one model response, and returns the results in the same vendor's format.
    pub fn run_vendor_calls<V: VendorFormat>(
        &self,
        call: &Call,
        session: &SessionId,
        body: Value,
    ) -> Result<VendorResults, Refusal> {
        let request = V::parse(body)?;
        let calls = request.translate_calls();
        check_ids(&calls)?;
        let (reply, outcomes) =
            self.for_session(session).run_vendor_calls(call, session, &calls, V::PICTURE_POLICY);
        Ok(request.format_results(reply, &outcomes))
    }

    /// Reads a tool's arguments, and runs the tool on the machine that they name.
    pub fn run_tool(&self, call: &Call, name: &str, mut arguments: Value) -> Result<Reply, Refusal> {
        let session = SessionId(arguments["session"].as_str().unwrap_or_default().into());
        match name {
            SessionRequest::NAME => {
                let request = SessionRequest::from_arguments(arguments)?;
                let machine = match (request.op, request.machine.as_deref()) {
                    (SessionOp::Start, None | Some(LOCAL_MACHINE)) => self.local.clone(),
                    (SessionOp::Start, Some(name)) => return self.hub.start(call, name, &request),
                    _ => self.for_session(&session),
                };
                Ok(machine.session(call, &request))
            }
            ObserveRequest::NAME => {
                let offset = paging::take_offset(name, &mut arguments)?;
                let request = ObserveRequest::from_arguments(arguments)?;
                let mut reply = self.for_session(&SessionId(request.session.clone())).observe(call, &request);
                if let Some(offset) = offset {
                    paging::keep_page(&mut reply, offset);
                }
                Ok(reply)
            }
            ActRequest::NAME => {
                // These are kept first, so that an act with unreadable arguments is still refused by its machine.
                let mut ids = ActRequest::default();
                ids.session = session.0.clone();
                ids.observation = arguments["observation"].as_str().unwrap_or_default().into();
                ids.image = arguments["image"].as_bool();
                let machine = self.for_session(&session);
                match ActRequest::from_arguments(arguments) {
                    Ok(request) => Ok(machine.act(call, &request)),
                    Err(refusal) => Ok(machine.refuse_act(call, &ids, refusal)),
                }
            }
            _ => Err(Reason::NotFound.because("no such tool")),
        }
    }
}
