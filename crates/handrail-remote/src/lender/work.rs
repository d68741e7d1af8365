//! Runs the hub's requests on this machine's host, as any other client's.

use std::sync::Arc;

use crate::protocol::chunked::{ChunkedMessage, Label, check_size};
use crate::protocol::messages::{Answer, Request, Work};
use base64::Engine as _;
use handrail_contract::{
    ActRequest, LimitKind, ObserveRequest, Reason, Refusal, Reply, SessionRequest, ToolRequest as _, limits,
};
use handrail_core::Policy;
use handrail_core::plan::at_most;
use handrail_core::{Caller, Origin, Principal, SessionId};
use handrail_core::{LOCAL_MACHINE, Token, TokenRole};
use handrail_host::{Call, CallOutcome, Client, FileReader, FileWriter, Peer, PicturePolicy, VendorCall};
use serde_json::{Value, json};

use super::link::Link;
use handrail_ipc::wire::{Scope, refusal_reply};

/// Of a file, for each round trip.
pub(crate) const PIECE_BYTES: usize = 1 << 20;
const FILES_OPEN: usize = 16;

pub(super) struct OpenFile {
    /// The call that opened it.
    pub handle: u64,
    session: SessionId,
    transfer: Transfer,
}

enum Transfer {
    Out(Box<dyn FileReader>),
    In(Box<dyn FileWriter>),
}

/// A call's place among those at work, which it keeps until its answer has left.
struct Place(Arc<Link>, u64);

impl Link {
    /// An error ends the connection.
    pub fn take_request(
        self: &Arc<Self>,
        ChunkedMessage { label, json, attachment }: ChunkedMessage,
    ) -> Result<(), Refusal> {
        let unknown =
            || Reason::MachineUnavailable.because("the hub asked for what the protocol does not have");
        let request: Request = serde_json::from_slice(&json).map_err(|_| unknown())?;
        let Caller { principal, origin, conversation, turn } = request.caller;
        Scope { conversation: conversation.clone(), turn: turn.clone() }.check()?;
        at_most(
            LimitKind::Value,
            json!([principal, origin]).to_string().len(),
            limits::NAME_BYTES,
            "bytes in a caller's name",
        )?;
        let (principal, origin) =
            (Principal(format!("{}{}", self.prefix, principal.0)), Origin::Hub(origin.into()));
        let Client { peer: Peer::Process(pid), login, .. } = &*self.run.client else { return Err(unknown()) };
        let hub = self.run.standing.lock().registration.hub.host()?;
        let policy: Policy =
            request.policy.map_or(Ok(Policy::default()), serde_json::from_value).map_err(|_| unknown())?;
        self.run.host.decide(|rules, _| rules.handle_hub_ceiling(policy.access));
        let peer = Peer::Hub { hub, pid: *pid, session: label.session.clone(), policy };
        let client = Client { peer, login: login.clone(), reach: Default::default() };
        let call =
            Arc::new(self.run.host.receive(Caller { principal, origin, conversation, turn }, client.into()));

        let is_act = matches!(request.work, Work::Act(_) | Work::Script(_));
        let refuse = move |refusal| Answer { reply: refusal_reply(is_act, refusal), more: Value::Null };
        let mut calls = self.calls.lock();
        if let Err(refusal) =
            at_most(LimitKind::Concurrency, calls.len() + 1, limits::CALLS_AT_ONCE, "calls at once")
        {
            self.outbox.send(ChunkedMessage::new(label, &refuse(refusal), Vec::new()), None);
            return Ok(());
        }
        if calls.insert(label.call, call.clone()).is_some() {
            return Err(unknown());
        }
        let place = Place(self.clone(), label.call);
        std::thread::spawn(move || {
            let outcome = place.0.run_request(&call, &label, request.work, attachment);
            let (answer, attachment) = outcome.unwrap_or_else(|refusal| (refuse(refusal), Vec::new()));
            place.answer(label, answer, attachment, request.has_picture);
        });
        Ok(())
    }

    fn run_request(
        &self,
        call: &Call,
        label: &Label,
        work: Work,
        attachment: Vec<u8>,
    ) -> Result<(Answer, Vec<u8>), Refusal> {
        let (host, session) = (&*self.run.host, &label.session);
        let principal = call.caller().principal.clone();
        let token = Token {
            name: "hub".into(),
            principal,
            role: TokenRole::Agent,
            machines: vec![LOCAL_MACHINE.into()],
            watch: false,
        };
        let tool = |name, arguments: Value, fixed: Value| {
            at_most(
                LimitKind::Size,
                arguments.to_string().len(),
                limits::REQUEST_BYTES,
                "bytes in a request",
            )?;
            let (Value::Object(mut arguments), Value::Object(fixed)) = (arguments, fixed) else {
                return Err(Reason::InvalidRequest.into());
            };
            arguments.extend(fixed);
            run_tool(host, call, name, arguments.into())
        };
        let keep = |transfer| {
            let mut files = self.files.lock();
            files.truncate(FILES_OPEN - 1);
            files.push_front(OpenFile { handle: label.call, session: session.clone(), transfer });
        };
        let (mut answer, mut piece) = (Answer::default(), Vec::new());
        match work {
            Work::Start(arguments) => {
                answer.reply = tool(SessionRequest::NAME, arguments, json!({"op": "start", "machine": null}))?
            }
            Work::Status(arguments) => {
                answer.reply =
                    tool(SessionRequest::NAME, arguments, json!({"op": "status", "session": session}))?
            }
            Work::Observe(arguments) => {
                answer.reply = tool(ObserveRequest::NAME, arguments, json!({"session": session}))?
            }
            Work::Act(arguments) => {
                answer.reply = tool(ActRequest::NAME, arguments, json!({"session": session}))?
            }
            Work::Script(script) => {
                let (calls, pictures): (Vec<VendorCall>, PicturePolicy) =
                    serde_json::from_value(script).map_err(|_| Reason::InvalidRequest)?;
                handrail_host::check_ids(&calls)?;
                let (reply, outcomes) = host.run_vendor_calls(call, session, &calls, pictures);
                answer = Answer { reply, more: json!(outcomes) };
            }
            Work::Receipt(observation) => answer.reply = host.receipt(call, session, &observation)?,
            Work::ListFiles => {
                let files = host.list_files(call, &token, session)?.into_iter();
                answer.more =
                    files.filter_map(|(path, bytes)| Some(json!([path.to_str()?, bytes]))).collect();
            }
            Work::OpenFile(path) => {
                let download = host.download(call, &token, session, path.as_ref())?;
                answer.more = download.bytes_left().into();
                keep(Transfer::Out(Box::new(download)));
            }
            Work::CreateFile(path) => {
                keep(Transfer::In(Box::new(host.upload(call, &token, session, path.as_ref())?)))
            }
            Work::ReadFile(handle) | Work::WriteFile(handle) | Work::FinishFile(handle) => {
                let mut file = self.take_file(handle, session)?;
                match (work, file.transfer) {
                    (Work::ReadFile(_), Transfer::Out(mut source)) => {
                        while piece.len() < PIECE_BYTES && source.bytes_left() > 0 {
                            piece.extend(source.next_chunk()?);
                        }
                        file.transfer = Transfer::Out(source);
                    }
                    (Work::WriteFile(_), Transfer::In(mut sink)) => {
                        file.transfer = sink.write(&attachment).map(|()| Transfer::In(sink))?
                    }
                    (Work::FinishFile(_), Transfer::In(sink)) => {
                        return Ok((Answer { reply: sink.finish()?, ..answer }, piece));
                    }
                    _ => return Err(Reason::InvalidRequest.into()),
                }
                self.files.lock().push_front(file);
            }
        }
        Ok((answer, piece))
    }

    fn take_file(&self, handle: u64, session: &SessionId) -> Result<OpenFile, Refusal> {
        let mut files = self.files.lock();
        let place = files.iter().position(|file| file.handle == handle && file.session == *session);
        place
            .and_then(|place| files.remove(place))
            .ok_or(LimitKind::Concurrency.exceeded(format!("at most {FILES_OPEN} files at once")))
    }
}

impl Place {
    /// What was read from the desktop is taken back, even half sent, if its session is fenced meanwhile.
    fn answer(self, label: Label, mut answer: Answer, mut attachment: Vec<u8>, has_picture: Option<String>) {
        if let Some(seen) = &mut answer.reply.observation {
            let png = seen.image.take().filter(|_| seen.sha256 != has_picture);
            attachment = base64::engine::general_purpose::STANDARD
                .decode(png.unwrap_or_default())
                .expect("the host encoded it");
        }
        let (link, session) = (self.0.clone(), label.session.clone());
        let parcel = ChunkedMessage::new(label.clone(), &answer, attachment);
        let holds_content = answer.reply.observation.take().is_some()
            || !parcel.attachment.is_empty()
            || outcomes_in(&answer.more).iter().any(|it| matches!(it, CallOutcome::Zoomed(_)));
        let generation = answer
            .reply
            .generation
            .or_else(|| link.run.host.consult(|rules| Some(rules.record(&session)?.generation)));
        let size = check_size(parcel.json.len(), parcel.attachment.len());
        let recall = move || {
            let host = &self.0.run.host;
            let stands =
                || host.consult(|rules| rules.check_borrowed_delivery(&session, generation.unwrap_or(0)));
            let fence = size.clone().and_then(|()| if holds_content { stands() } else { Ok(()) }).err()?;
            let mut reply = Reply::clone(&answer.reply);
            let more = without_pictures(&answer.more, &fence);
            reply.reason.is_none().then(|| reply.fail(fence));
            Some(ChunkedMessage::new(label.clone(), &Answer { reply, more }, Vec::new()))
        };
        link.report();
        match recall() {
            Some(instead) => link.outbox.send(instead, None),
            None => link.outbox.send(parcel, Some(Box::new(recall))),
        }
    }
}

/// What may still be said of a script's calls after a fence: all but what they saw.
pub(crate) fn without_pictures(more: &Value, fence: &Refusal) -> Value {
    let withhold = |outcome| match outcome {
        CallOutcome::Zoomed(_) => CallOutcome::Failed(fence.clone()),
        other => other,
    };
    json!(outcomes_in(more).into_iter().map(withhold).collect::<Vec<_>>())
}

/// None, unless it is a script's.
fn outcomes_in(more: &Value) -> Vec<CallOutcome> {
    serde::Deserialize::deserialize(more).unwrap_or_default()
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.calls.lock().remove(&self.1);
    }
}

/// On this machine.
pub(crate) fn run_tool(
    host: &handrail_host::Host,
    call: &Call,
    name: &str,
    arguments: Value,
) -> Result<Reply, Refusal> {
    match name {
        SessionRequest::NAME => Ok(host.session(call, &SessionRequest::from_arguments(arguments)?)),
        ObserveRequest::NAME => Ok(host.observe(call, &ObserveRequest::from_arguments(arguments)?)),
        ActRequest::NAME => {
            let mut ids = ActRequest::default();
            let text_of = |field: &str| arguments[field].as_str().unwrap_or_default().to_owned();
            (ids.session, ids.observation, ids.image) =
                (text_of("session"), text_of("observation"), arguments["image"].as_bool());
            Ok(match ActRequest::from_arguments(arguments) {
                Ok(request) => host.act(call, &request),
                Err(refusal) => host.refuse_act(call, &ids, refusal),
            })
        }
        _ => Err(Reason::NotFound.because("no such tool")),
    }
}
