//! A joined machine, as the server uses it.

use std::path::PathBuf;
use std::sync::Arc;

use handrail_contract::ToolRequest;
use handrail_contract::{ActRequest, ObserveRequest, Refusal, Reply, SessionRequest};
use handrail_core::{ObservationId, SessionId, Token};
use handrail_host::{Call, CallOutcome, FileReader, FileWriter, Machine, PicturePolicy, VendorCall};
use handrail_ipc::wire::{refusal_reply, to_json};

use super::Hub;

/// A machine that has joined this hub. Calls to it cross the join channel.
pub struct JoinedMachine {
    hub: Arc<Hub>,
}

impl Hub {
    /// Returns the joined machine of this name, for starting a session on it.
    pub fn machine_named(self: &Arc<Self>, name: &str) -> Result<JoinedMachine, Refusal> {
        self.named(name)?;
        Ok(JoinedMachine { hub: self.clone() })
    }

    /// Returns the joined machine that a session is on, or `None` for a local or unknown session.
    pub fn machine_of(self: &Arc<Self>, session: &SessionId) -> Option<JoinedMachine> {
        self.host.record(session).ok()?.lender?;
        Some(JoinedMachine { hub: self.clone() })
    }
}

impl JoinedMachine {
    fn run_tool<T: ToolRequest + serde::Serialize>(&self, call: &Call, request: &T) -> Reply {
        self.hub.run_tool(call, T::NAME, to_json(request)).unwrap_or_else(Reply::from)
    }
}

impl Machine for JoinedMachine {
    fn session(&self, call: &Call, request: &SessionRequest) -> Reply {
        self.run_tool(call, request)
    }

    fn observe(&self, call: &Call, request: &ObserveRequest) -> Reply {
        self.run_tool(call, request)
    }

    fn act(&self, call: &Call, request: &ActRequest) -> Reply {
        self.run_tool(call, request)
    }

    fn refuse_act(&self, call: &Call, request: &ActRequest, refusal: Refusal) -> Reply {
        self.hub.host.with_state(
            call,
            Some(&SessionId(request.session.clone())),
            refusal_reply(true, refusal),
        )
    }

    fn receipt(
        &self,
        call: &Call,
        session: &SessionId,
        observation: &ObservationId,
    ) -> Result<Reply, Refusal> {
        self.hub.receipt(call, session, observation.clone())
    }

    fn run_vendor_calls(
        &self,
        call: &Call,
        session: &SessionId,
        calls: &[VendorCall],
        pictures: PicturePolicy,
    ) -> (Reply, Vec<CallOutcome>) {
        self.hub.run_vendor_calls(call, session, calls, pictures)
    }

    fn list_files(
        &self,
        call: &Call,
        token: &Token,
        session: &SessionId,
    ) -> Result<Vec<(PathBuf, u64)>, Refusal> {
        self.hub.list_files(call, token, session)
    }

    fn download(
        &self,
        call: &Call,
        token: &Token,
        session: &SessionId,
        path: &str,
    ) -> Result<Box<dyn FileReader>, Refusal> {
        self.hub.download(call, token, session, path)
    }

    fn upload(
        &self,
        call: &Call,
        token: &Token,
        session: &SessionId,
        path: &str,
    ) -> Result<Box<dyn FileWriter>, Refusal> {
        self.hub.upload(call, token, session, path)
    }
}
