//! Sends each of an agent's calls to the machine that its session is on: this one, or a lender.

use std::sync::Arc;

use crate::protocol::chunked::digest_of;
use crate::protocol::messages::{Request, Work};
use base64::Engine as _;
use handrail_contract::{
    ActRequest, ObserveRequest, Reason, Receipt, Refusal, Reply, SessionOp, SessionRequest, ToolRequest as _,
};
use handrail_core::LOCAL_MACHINE;
use handrail_core::plan::{only_fields, required};
use handrail_core::{Caller, ObservationId, SessionId, SessionRecord, not_lent};
use handrail_host::{Call, CallOutcome, PicturePolicy, VendorCall};
use serde_json::{Value, json};

use super::link::{Answered, Link, unavailable};
use super::{Hub, lender_of};
use crate::lender::run_tool;
use handrail_ipc::wire::refusal_reply;

/// The latest that a session's agent was given.
#[derive(Default)]
pub(super) struct Delivered {
    /// With its digest.
    picture: Option<Arc<(String, Vec<u8>)>>,
    /// An observation that no act has been sent on, so that an act on it can be no duplicate.
    unspent: Option<String>,
}

impl Hub {
    pub fn run_tool(&self, call: &Call, name: &str, arguments: Value) -> Result<Reply, Refusal> {
        let session = arguments["session"].as_str().map(|id| SessionId(id.into()));
        let borrowed = session.and_then(|id| self.borrowed_by(call, &id));
        match (name, borrowed) {
            (SessionRequest::NAME, borrowed) => {
                let request = SessionRequest::from_arguments(arguments)?;
                match (request.op, request.machine.as_deref(), borrowed) {
                    (SessionOp::Start, Some(machine), _) if machine != LOCAL_MACHINE => {
                        self.start(call, machine, &request)
                    }
                    (SessionOp::Export, _, Some(record)) => {
                        only_fields(&request, "export", &["op", "session", "path"])?;
                        let exported = self.export(call, &record, required(request.path.as_ref(), "path")?);
                        Ok(self.host.with_state(call, Some(&record.id), exported.unwrap_or_else(Reply::from)))
                    }
                    // The hub's own record answers while the machine is away.
                    (SessionOp::Status, _, Some(record)) if self.link_to(&record).is_ok() => {
                        let status = self.forward(call, &record, Work::Status(json!(request)));
                        let at_once =
                            || SessionRequest::from_arguments(json!({"op": "status", "session": record.id}));
                        status.map(|(reply, _)| reply).or_else(|_| Ok(self.host.session(call, &at_once()?)))
                    }
                    _ => Ok(self.host.session(call, &request)),
                }
            }
            (ObserveRequest::NAME, Some(record)) => Ok(self.reply(call, &record, Work::Observe(arguments))),
            (ActRequest::NAME, Some(record)) => Ok(self.act(call, &record, arguments)),
            _ => run_tool(&self.host, call, name, arguments),
        }
    }

    pub fn receipt(
        &self,
        call: &Call,
        session: &SessionId,
        observation: ObservationId,
    ) -> Result<Reply, Refusal> {
        match self.borrowed_by(call, session) {
            Some(record) => Ok(self.reply(call, &record, Work::Receipt(observation))),
            None => self.host.receipt(call, session, &observation),
        }
    }

    pub fn run_vendor_calls(
        &self,
        call: &Call,
        session: &SessionId,
        calls: &[VendorCall],
        pictures: PicturePolicy,
    ) -> (Reply, Vec<CallOutcome>) {
        let Some(record) = self.borrowed_by(call, session) else {
            return self.host.run_vendor_calls(call, session, calls, pictures);
        };
        self.spend(session);
        let run = self.forward(call, &record, Work::Script(json!([calls, pictures])));
        let (reply, outcomes) = run.unwrap_or_else(|lost| (self.in_doubt(call, session, lost), Value::Null));
        reply.receipt.as_ref().inspect(|receipt| self.host.audit_borrowed(session, receipt));
        let outcomes = serde_json::from_value::<Vec<_>>(outcomes).ok().filter(|it| it.len() == calls.len());
        let failure = reply
            .reason
            .unwrap_or(Reason::MachineUnavailable)
            .because("it may have run; check before you repeat it");
        (reply, outcomes.unwrap_or_else(|| vec![CallOutcome::Failed(failure); calls.len()]))
    }

    /// The caller's own session, if it is on a joined machine.
    pub(super) fn borrowed_by(&self, call: &Call, id: &SessionId) -> Option<SessionRecord> {
        let record = self.host.record(id).ok().filter(|record| record.lender.is_some())?;
        self.host
            .decide(|rules, now| rules.handle_borrowed_call(now, call.caller(), id))
            .ok()
            .map(|()| record)
    }

    pub(super) fn link_to(&self, record: &SessionRecord) -> Result<Arc<Link>, Refusal> {
        let joined = record.lender.as_ref().and_then(|lender| self.joined(lender));
        let joined = joined
            .ok_or(Reason::MachineUnknown.because("the machine has been revoked, and will not come back"))?;
        joined.link.ok_or_else(|| unavailable("the machine is not connected"))
    }

    fn start(&self, call: &Call, machine: &str, request: &SessionRequest) -> Result<Reply, Refusal> {
        let joined = self.named(machine)?;
        if !call.reaches(machine) {
            return Err(Reason::AccessDenied.because("this token is not for that machine"));
        }
        joined.link.as_ref().ok_or_else(|| unavailable("the machine is not connected"))?;
        let (desktop, configured) =
            (request.desktop.unwrap_or_default(), self.host.reload_config()?.policy.access);
        let allowed =
            joined.member.level.within(joined.member.ceiling.unwrap_or_default()).most_access(desktop);
        let most = allowed.ok_or_else(|| not_lent(desktop))?.min(configured);
        if request.access > Some(most) {
            return Err(Reason::AccessDenied.because(format!("that machine allows {most} access at most")));
        }
        let mut request = request.clone();
        // Otherwise the lender chooses, since its own configuration may allow less.
        (request.machine, request.access) =
            (None, request.access.or((Some(most) != allowed).then_some(most)));
        let lender = lender_of(&joined.member);
        let (id, is_new) = self.host.borrow(call, lender.clone(), desktop, request.access.unwrap_or(most))?;
        let record = self.host.record(&id)?;
        let (mut reply, _) = match self.forward(call, &record, Work::Start(json!(request))) {
            Ok(answered) => answered,
            Err(lost) => {
                self.host.decide(|rules, _| is_new.then(|| rules.handle_end(&id, lost.reason)));
                return Err(lost);
            }
        };
        if is_new && self.host.record(&id)?.lender.is_some_and(|it| !it.has_reported) {
            self.host.decide(|rules, _| rules.handle_report(&lender.registration, &id, None));
            reply =
                Refusal::from(reply.reason.unwrap_or(Reason::MachineUnavailable)).with(reply.detail).into();
        }
        if reply.reason == Some(Reason::UserStopped) && reply.session.is_none() {
            reply.detail =
                Some("it was stopped on the lending machine, and `handrail resume` must run there".into());
        }
        Ok(reply)
    }

    fn act(&self, call: &Call, record: &SessionRecord, arguments: Value) -> Reply {
        let unspent = self.delivered.lock().get(&record.id).and_then(|it| it.unspent.clone());
        let is_first = unspent.is_some_and(|observation| arguments["observation"] == observation);
        let check = || {
            let request = ActRequest::from_arguments(arguments.clone())?;
            if !is_first {
                return Ok(());
            }
            self.link_to(record)?;
            record.state_reason.map_or(Ok(()), Err)?;
            let level = record
                .lender
                .as_ref()
                .and_then(|it| self.joined(it)?.member.level.most_access(record.desktop));
            // A lender that has applied the level refuses by itself, and brings a fresh observation too.
            match request.actions.iter().find(|it| Some(it.action.least_access()) > level) {
                Some(action) if level < Some(record.access) => {
                    Err(Reason::AccessDenied.because(format!("{} needs more access", action.action)))
                }
                _ => Ok(()),
            }
        };
        if let Err(refusal) = check() {
            return self.host.with_state(call, Some(&record.id), refusal_reply(true, refusal));
        }
        if let Err(away) = self.link_to(record) {
            // Only the lender knows whether this repeats an act that ran.
            return self.in_doubt(
                call,
                &record.id,
                away.reason.because("the machine is away, and this call sent nothing"),
            );
        }
        self.spend(&record.id);
        let mut reply = match self.forward(call, record, Work::Act(arguments)) {
            Ok((reply, _)) => reply,
            Err(lost) => self.in_doubt(call, &record.id, lost),
        };
        self.host.audit_borrowed(&record.id, reply.receipt.get_or_insert_with(Receipt::unknown));
        reply
    }

    fn spend(&self, session: &SessionId) {
        self.delivered.lock().entry(session.clone()).and_modify(|it| it.unspent = None);
    }

    fn in_doubt(&self, call: &Call, session: &SessionId, lost: Refusal) -> Reply {
        let cause = lost.detail.unwrap_or_default();
        let mut reply = Reply::from(
            lost.reason
                .because(format!("{cause}. Send the same act again when it is back: it never runs twice")),
        );
        reply.receipt = Some(Receipt::unknown());
        self.host.with_state(call, Some(session), reply)
    }

    fn reply(&self, call: &Call, record: &SessionRecord, work: Work) -> Reply {
        let lost = |refusal: Refusal| self.host.with_state(call, Some(&record.id), refusal.into());
        self.forward(call, record, work).map_or_else(lost, |(reply, _)| reply)
    }

    /// An error means that no answer came that can be believed.
    fn forward(&self, call: &Call, record: &SessionRecord, work: Work) -> Result<(Reply, Value), Refusal> {
        let (link, id) = (self.link_to(record)?, &record.id);
        // The lender still answers for an ended session, with a duplicate, but must have ended it first.
        self.host.wait_for_ending(record);
        let known = self.delivered.lock().get(id).and_then(|it| it.picture.clone());
        let has_picture = known.as_ref().map(|known| known.0.clone());
        let request = Request {
            caller: Caller::clone(call.caller()),
            has_picture,
            policy: Some(json!(self.host.current_policy())),
            work,
        };
        let Answered { answer, attachment, .. } = link.ask(id, &request, Vec::new(), call.cancellation())?;
        let (mut reply, mut more) = (answer.reply, answer.more);
        (reply.file, reply.sessions, reply.machines, reply.apps) = (None, None, None, None);
        reply.next = reply.reason.or(reply.next.and(reply.state_reason)).map(|reason| reason.next().into());
        let still_stands =
            self.host.consult(|rules| rules.check_borrowed_delivery(id, reply.generation.unwrap_or(0)));
        match (&mut reply.observation, still_stands) {
            (Some(seen), Ok(())) => {
                let picture = match seen.sha256.clone() {
                    None => None,
                    Some(digest) if digest_of(&attachment) == digest => Some(Arc::new((digest, attachment))),
                    Some(digest) => Some(
                        known
                            .clone()
                            .filter(|it| it.0 == digest)
                            .ok_or_else(|| unavailable("the picture does not have its digest"))?,
                    ),
                };
                seen.image =
                    picture.as_ref().map(|it| base64::engine::general_purpose::STANDARD.encode(&it.1));
                seen.image_file = None;
                self.delivered.lock().insert(
                    id.clone(),
                    Delivered { picture: picture.or(known), unspent: Some(seen.id.clone()) },
                );
            }
            (_, Ok(())) => {}
            (_, Err(fence)) => {
                more = crate::lender::without_pictures(&more, &fence);
                if reply.observation.take().is_some() && reply.reason.is_none() {
                    reply.fail(fence);
                }
            }
        }
        Ok((self.host.with_state(call, Some(id), reply), more))
    }
}
