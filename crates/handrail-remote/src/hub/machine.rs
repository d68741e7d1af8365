//! A joined machine, as the server uses it: each call becomes a request on the join channel.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use handrail_contract::{
    ActRequest, Observation, ObserveRequest, Reason, Receipt, Refusal, Reply, SessionOp, SessionRequest,
    SessionState,
};
use handrail_core::{HubEvent, Lender, ObservationId, SessionId, SessionRecord, Token};
use handrail_host::{
    Call, CallOutcome, Content, FileReader, FileWriter, Host, HubSessions, Machine, PicturePolicy, VendorCall,
};
use handrail_ipc::wire::refusal_reply;

use super::connection::{CompletedCall, LenderConnection};
use super::files::RemoteFiles;
use super::pictures::{Picture, find_picture};
use super::registry::{MachineEntry, Registry};
use crate::protocol::request::{Work, WorkRequest};
use crate::protocol::response::{WorkResponse, withhold_fenced_output};

/// How long a call waits for a pool's worker that is away.
const RECONNECT_WAIT: Duration = Duration::from_secs(5);

/// A machine that has joined this hub. Calls to it cross the join channel.
///
/// A call about another principal's session never crosses it. That call is passed to the hub's own host, which answers
/// for every unknown session, so that the two cannot be told apart.
pub struct JoinedMachine {
    pub(super) host: Arc<Host>,
    pub(super) sessions: HubSessions,
    registry: Arc<Registry>,
    pub(super) lender: Lender,
}

impl Machine for JoinedMachine {
    fn session(&self, call: &Call, request: &SessionRequest) -> Reply {
        if request.op == SessionOp::Start {
            return self.start(call, request).unwrap_or_else(Reply::from);
        }
        let id = SessionId(request.session.clone().unwrap_or_default());
        let record = match request.op {
            SessionOp::Stop => return self.stop(call, &id, request),
            SessionOp::Status => self.note_use(call, &id),
            _ => self.own_session(call, &id),
        };
        match (request.op, record) {
            (SessionOp::Export, Some(record)) => {
                let exported = self.host.local.export_from(self, call, &record.id, request);
                self.host.sessions.reply(call, Some(&record.id), exported)
            }
            (SessionOp::Put, Some(record)) => self.host.sessions.reply(
                call,
                Some(&record.id),
                handrail_host::put(self, call, &record.id, request),
            ),
            (SessionOp::Logs, Some(record)) => self.forward_read(call, &record, Work::Logs(request.clone())),
            (SessionOp::Status, Some(record)) if self.connection().is_ok() => {
                self.status(call, &record, request)
            }
            // The hub's own record serves a status while the machine is away.
            _ => Machine::session(&*self.host.local, call, request),
        }
    }

    fn observe(&self, call: &Call, request: &ObserveRequest) -> Reply {
        match self.own_session(call, &SessionId(request.session.clone())) {
            Some(record) => self.forward_read(call, &record, Work::Observe(request.clone())),
            None => Machine::observe(&*self.host.local, call, request),
        }
    }

    fn act(&self, call: &Call, request: &ActRequest) -> Reply {
        let Some(record) = self.own_session(call, &SessionId(request.session.clone())) else {
            return Machine::act(&*self.host.local, call, request);
        };
        let id = &record.id;
        let level = self.connection_for(&record).and_then(|_| Ok(self.entry()?.record.level));
        if let Err(refusal) = self.sessions.check_act(id, request, level) {
            return self.host.sessions.with_state(call, Some(id), refusal_reply(true, refusal));
        }
        if let Err(away) = self.connection_for(&record) {
            // Only the lender knows whether this repeats an act that ran.
            let refusal = away.reason.because("the machine is away, and this call sent nothing");
            return self.unknown_outcome(call, id, refusal);
        }
        self.sessions.handle(HubEvent::ActSent(id.clone()));
        let mut reply = match self.forward(call, &record, Work::Act(request.clone())) {
            Ok(response) => response.reply,
            Err(failure) => self.unknown_outcome(call, id, failure),
        };
        self.sessions.audit_act(id, Some(request), reply.receipt.get_or_insert_with(Receipt::unknown));
        reply
    }

    fn refuse_act(&self, call: &Call, request: &ActRequest, refusal: Refusal) -> Reply {
        match self.own_session(call, &SessionId(request.session.clone())) {
            Some(record) => {
                self.host.sessions.with_state(call, Some(&record.id), refusal_reply(true, refusal))
            }
            None => Machine::refuse_act(&*self.host.local, call, request, refusal),
        }
    }

    fn receipt(
        &self,
        call: &Call,
        session: &SessionId,
        observation: &ObservationId,
    ) -> Result<Reply, Refusal> {
        match self.own_session(call, session) {
            Some(record) => Ok(self.forward_read(call, &record, Work::Receipt(observation.clone()))),
            None => Machine::receipt(&*self.host.local, call, session, observation),
        }
    }

    fn run_vendor_calls(
        &self,
        call: &Call,
        session: &SessionId,
        calls: &[VendorCall],
        pictures: PicturePolicy,
    ) -> (Reply, Vec<CallOutcome>) {
        let Some(record) = self.own_session(call, session) else {
            return Machine::run_vendor_calls(&*self.host.local, call, session, calls, pictures);
        };
        self.sessions.handle(HubEvent::ActSent(session.clone()));
        let WorkResponse { reply, data } = self
            .forward(call, &record, Work::VendorCalls(calls.to_vec(), pictures))
            .unwrap_or_else(|failure| self.unknown_outcome(call, session, failure).into());
        if let Some(receipt) = &reply.receipt {
            self.sessions.audit_act(session, None, receipt);
        }
        if data.outcomes().len() == calls.len() {
            return (reply, data.outcomes().to_vec());
        }
        let failure = reply.refusal().unwrap_or_else(|| Reason::MachineUnavailable.into());
        let failure = failure.with(Some("it may have run; check before you repeat it".into()));
        (reply, vec![CallOutcome::Failed(failure); calls.len()])
    }

    fn list_files(
        &self,
        _: &Call,
        token: &Token,
        session: &SessionId,
    ) -> Result<Vec<(PathBuf, u64)>, Refusal> {
        self.files(token, session)?.list()
    }

    fn download(
        &self,
        _: &Call,
        token: &Token,
        session: &SessionId,
        path: &str,
        content: Content,
    ) -> Result<Box<dyn FileReader>, Refusal> {
        self.files(token, session)?.open(path, content)
    }

    fn upload(
        &self,
        call: &Call,
        token: &Token,
        session: &SessionId,
        path: &str,
        content: Content,
    ) -> Result<Box<dyn FileWriter>, Refusal> {
        match self.own_session(call, session) {
            Some(_) => Ok(Box::new(self.files(token, session)?.create(path, content)?)),
            None => Machine::upload(&*self.host.local, call, token, session, path, content),
        }
    }
}

impl JoinedMachine {
    /// Creates the machine for one registration.
    pub(super) fn new(host: Arc<Host>, registry: Arc<Registry>, lender: Lender) -> Self {
        Self { sessions: host.hub_sessions(), host, registry, lender }
    }

    /// Does as [`Self::note_use`] does, after giving a pool's worker that is away a moment to come back.
    ///
    /// Every worker is away just after its hub has restarted, which an agent then need not notice.
    fn own_session(&self, call: &Call, id: &SessionId) -> Option<SessionRecord> {
        let record = self.note_use(call, id)?;
        if self.lender.pool().is_none() || !record.is_paused_by_lost_channel() {
            return Some(record);
        }
        self.sessions.wait_while(call, id, RECONNECT_WAIT, SessionRecord::is_paused_by_lost_channel);
        self.note_use(call, id)
    }

    /// Returns a session's record if it is the caller's own, and notes that the caller uses it.
    fn note_use(&self, call: &Call, id: &SessionId) -> Option<SessionRecord> {
        // On either failure the call goes to the host, which meets the same one and reports it.
        let record = self.host.sessions.record(id).ok()?;
        self.sessions.note_call(call, id).ok()?;
        Some(record)
    }

    /// Returns this machine's entry in the registry, or refuses if it has been revoked.
    pub(super) fn entry(&self) -> Result<MachineEntry, Refusal> {
        self.registry.find(&self.lender).ok_or_else(|| match self.lender.pool() {
            Some(_) => Reason::WorkerLost.into(),
            None => Reason::MachineUnknown.because("the machine has been revoked, and will not come back"),
        })
    }

    /// Returns the connection for a call about a session. One that had ended before its worker left says why it did.
    fn connection_for(&self, record: &SessionRecord) -> Result<Arc<LenderConnection>, Refusal> {
        self.connection().map_err(|refusal| match record.state_reason {
            Some(ended) if refusal.reason == Reason::WorkerLost && !record.is_open() => ended.into(),
            _ => refusal,
        })
    }

    /// Returns this machine's connection, or why it has none.
    pub(super) fn connection(&self) -> Result<Arc<LenderConnection>, Refusal> {
        self.entry()?.connection()
    }

    /// Returns the files of a session, which must be active unless the token may watch it.
    pub(super) fn files(&self, token: &Token, id: &SessionId) -> Result<RemoteFiles, Refusal> {
        let record = self.host.sessions.watchable_record(token, id)?;
        let mut watcher = None;
        if token.watch && record.is_open() && !record.is_attached() {
            watcher = Some(token.principal.clone());
        } else if let Some(reason) = record.state_reason {
            return Err(reason.into());
        }
        Ok(RemoteFiles { sessions: self.sessions.clone(), connection: self.connection()?, record, watcher })
    }

    /// Ends a session for its agent. If a pool's worker is away, its proof gets a moment to arrive.
    fn stop(&self, call: &Call, id: &SessionId, request: &SessionRequest) -> Reply {
        let reply = Machine::session(&*self.host.local, call, request);
        if reply.reason != Some(Reason::Quarantined) || self.lender.pool().is_none() {
            return reply;
        }
        self.sessions.wait_while(call, id, RECONNECT_WAIT, |record| record.state != SessionState::Closed);
        Machine::session(&*self.host.local, call, request)
    }

    /// Asks the lender for a session's status. If it does not respond, the hub's own record answers without waiting.
    fn status(&self, call: &Call, record: &SessionRecord, request: &SessionRequest) -> Reply {
        if let Ok(response) = self.forward(call, record, Work::Status(request.clone())) {
            return response.reply;
        }
        let mut immediate = SessionRequest::default();
        immediate.op = SessionOp::Status;
        immediate.session = Some(record.id.to_string());
        Machine::session(&*self.host.local, call, &immediate)
    }

    /// Builds the reply to an act that may or may not have run.
    fn unknown_outcome(&self, call: &Call, session: &SessionId, failure: Refusal) -> Reply {
        let cause = failure.detail.as_deref().unwrap_or_default();
        let detail = if self.entry().is_ok() {
            format!("{cause}. Send the same act again when it is back: it never runs twice")
        } else {
            "the machine will not come back, and only it knew whether this act has run".into()
        };
        let mut reply = Reply::from(failure.with(Some(detail)));
        reply.receipt = Some(Receipt::unknown());
        self.host.sessions.with_state(call, Some(session), reply)
    }

    /// Forwards work that sends no input, so that a lost response is an ordinary failure.
    fn forward_read(&self, call: &Call, record: &SessionRecord, work: Work) -> Reply {
        match self.forward(call, record, work) {
            Ok(response) => response.reply,
            Err(failure) => self.host.sessions.with_state(call, Some(&record.id), failure.into()),
        }
    }

    /// Sends work to the lender, and returns its response as the agent may see it.
    ///
    /// An error means that no response came that can be trusted.
    pub(super) fn forward(
        &self,
        call: &Call,
        record: &SessionRecord,
        work: Work,
    ) -> Result<WorkResponse, Refusal> {
        let id = &record.id;
        let connection = self.connection_for(record)?;
        if record.state == SessionState::Stopping {
            // The lender still answers a duplicate act on an ended session, but must have ended it first.
            self.host.sessions.wait_until_ended(std::slice::from_ref(id));
        }
        let cached = self.registry.pictures.get(id);
        // As for a local call, the last good policy holds while the file has a mistake.
        let policy = self.sessions.reload_policy().unwrap_or_else(|_| self.sessions.last_good_policy());
        let request = WorkRequest {
            caller: call.caller().clone(),
            has_picture: cached.as_ref().map(|picture| picture.sha256.clone()),
            policy: Some(policy),
            watching: false,
            work,
        };
        let completed = connection.request(id, &request, Vec::new(), call.cancellation());
        if let Err(failure) = &completed {
            tracing::warn!(machine = self.lender.name, session = %id, "a request failed: {}", failure.log_text());
        }
        let CompletedCall { response: WorkResponse { mut reply, mut data }, attachment, .. } = completed?;
        remove_untrusted_fields(&mut reply);
        if let Err(fence) = self.sessions.check_delivery(id, reply.generation.unwrap_or(0)) {
            data = data.without_pictures(&fence);
            let had_output = withhold_fenced_output(&mut reply);
            if (reply.observation.take().is_some() || had_output) && reply.reason.is_none() {
                reply.fail(fence);
            }
        } else if let Some(observation) = &mut reply.observation {
            self.deliver_observation(record, observation, attachment, cached)?;
        }
        Ok(WorkResponse { reply: self.host.sessions.with_state(call, Some(id), reply), data })
    }

    /// Puts the verified picture into an observation, and records that the agent is given it.
    fn deliver_observation(
        &self,
        record: &SessionRecord,
        observation: &mut Observation,
        attachment: Vec<u8>,
        cached: Option<Arc<Picture>>,
    ) -> Result<(), Refusal> {
        let id = &record.id;
        observation.image = None;
        observation.image_file = None;
        if let Some(sha256) = &observation.sha256 {
            let picture = find_picture(sha256, attachment, cached)?;
            observation.image = Some(BASE64.encode(&picture.png));
            self.sessions.keep_evidence(record, &observation.id, &picture.png);
            self.registry.pictures.insert(id.clone(), picture);
        }
        self.sessions
            .handle(HubEvent::ObservationDelivered(id.clone(), ObservationId(observation.id.clone())));
        Ok(())
    }
}

/// Removes the fields of a reply that only the hub may fill, and replaces the lender's advice with the hub's own.
fn remove_untrusted_fields(reply: &mut Reply) {
    reply.file = None;
    reply.sessions = None;
    reply.machines = None;
    reply.apps = None;
    reply.profiles = None;
    let advice_for = reply.reason.or(reply.next.take().and(reply.state_reason));
    reply.next = advice_for.map(|reason| reason.next().into());
}
