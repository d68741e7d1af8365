//! One lender's connection, on the hub.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::protocol::channel::{self, Inbox, Outbox, Received};
use crate::protocol::chunked::{ChunkedMessage, Label};
use crate::protocol::dial::Socket;
use crate::protocol::messages::{Answer, Request, ToHub, ToLender};
use handrail_contract::{Grant, Reason, Refusal, SessionSummary, limits};
use handrail_core::{Lender, SessionId};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::Hub;

/// A blocked thread cannot be woken by its call's cancellation, so it looks this often.
const LOOK_AGAIN: Duration = Duration::from_millis(20);
/// Longer than the longest batch, with its turn and its observation.
const ANSWER_TIME: Duration = limits::BATCH_MAX.saturating_mul(3);

pub(super) struct Link {
    outbox: Outbox<ToLender>,
    calls_made: AtomicU64,
    last_ask: AtomicU64,
    /// Or else why the connection has ended.
    waiting: Mutex<Result<HashMap<u64, Waiter>, Refusal>>,
}

type Task = Box<dyn FnOnce(&Hub, &Lender, &Arc<Link>) + Send>;

enum Waiter {
    Done(mpsc::Sender<()>),
    Answer(mpsc::Sender<ChunkedMessage>),
}

pub(super) struct Answered {
    pub call: u64,
    pub answer: Answer,
    pub attachment: Vec<u8>,
}

impl Link {
    pub fn order(&self, message: impl FnOnce(u64) -> ToLender) -> mpsc::Receiver<()> {
        let (done, receiver) = mpsc::channel();
        self.outbox.say(message(self.expect(Waiter::Done(done))));
        receiver
    }

    /// After an error, the lender may or may not have done it.
    pub fn ask(
        &self,
        session: &SessionId,
        request: &Request,
        attachment: Vec<u8>,
        cancelled: &CancellationToken,
    ) -> Result<Answered, Refusal> {
        let ((answered, answer), began) = (mpsc::channel(), Instant::now());
        let call = self.expect(Waiter::Answer(answered));
        let label =
            Label { call, session: session.clone(), conversation: request.caller.conversation.clone() };
        self.outbox.send(ChunkedMessage::new(label.clone(), request, attachment), None);
        let parcel = loop {
            match answer.recv_timeout(LOOK_AGAIN) {
                Ok(parcel) => break parcel,
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(self.loss()),
                Err(_) if began.elapsed() > ANSWER_TIME => self.outbox.closed.cancel(),
                // Again and again, since it can overtake the request.
                Err(_) if cancelled.is_cancelled() => self.cancel(call),
                Err(_) => {}
            }
        };
        if parcel.label != label {
            return Err(unavailable("the answer is for another session or conversation"));
        }
        let answer = serde_json::from_slice(&parcel.json).map_err(|_| unreadable())?;
        Ok(Answered { call, answer, attachment: parcel.attachment })
    }

    pub fn cancel(&self, call: u64) {
        self.outbox.say(ToLender::Cancel { call });
    }

    pub fn tell_policy(&self, level: Grant) {
        self.outbox.say(ToLender::Policy { ask: self.last_ask.load(Ordering::Relaxed), level });
    }

    /// The connection itself ends at the lender's next word.
    pub fn dismiss(&self) {
        self.outbox.say(ToLender::Revoked {});
        *self.waiting.lock() = Err(unavailable("the machine has been revoked"));
    }

    fn expect(&self, waiter: Waiter) -> u64 {
        let call = self.calls_made.fetch_add(1, Ordering::Relaxed);
        self.waiting.lock().iter_mut().next().map(|waiting| waiting.insert(call, waiter));
        call
    }

    fn waiter_of(&self, call: u64) -> Option<Waiter> {
        self.waiting.lock().as_mut().ok()?.remove(&call)
    }

    fn loss(&self) -> Refusal {
        self.waiting
            .lock()
            .as_ref()
            .err()
            .cloned()
            .unwrap_or_else(|| unavailable("the answer is of the wrong kind"))
    }
}

pub(super) fn unavailable(detail: &str) -> Refusal {
    Reason::MachineUnavailable.because(detail)
}

impl Hub {
    /// Returns when the connection has ended. A later one of the same machine takes its place.
    pub async fn attend(self: Arc<Self>, lender: Lender, socket: Socket) {
        let (outbox, mut inbox) = channel::open(socket);
        let link = Arc::new(Link {
            outbox,
            calls_made: 0.into(),
            last_ask: 0.into(),
            waiting: Ok(HashMap::new()).into(),
        });
        let Err(loss) = self.listen(&lender, &link, &mut inbox).await;
        drop(inbox);
        tracing::info!(machine = lender.name, "disconnected: {}", loss.detail.as_deref().unwrap_or_default());
        let _ = spawn_blocking(move || {
            let changing = self.changing.lock();
            let was_current = self
                .machines
                .lock()
                .get_mut(&lender.name)
                .and_then(|it| it.link.take_if(|it| Arc::ptr_eq(it, &link)));
            if was_current.is_some() {
                self.host.decide(|rules, _| rules.handle_link_loss(&lender.registration));
            }
            drop(changing);
            *link.waiting.lock() = Err(unavailable(loss.detail.as_deref().unwrap_or_default()));
        })
        .await;
    }

    async fn listen(
        self: &Arc<Self>,
        lender: &Lender,
        link: &Arc<Link>,
        inbox: &mut Inbox<ToHub>,
    ) -> Result<std::convert::Infallible, Refusal> {
        // Awaited, so that what the lender says takes effect in its order.
        let in_order = async |work: Task| {
            let (hub, lender, link) = (self.clone(), lender.clone(), link.clone());
            let _ = spawn_blocking(move || work(&hub, &lender, &link)).await;
        };
        let mut is_welcome = false;
        loop {
            let received = inbox.next().await?;
            let joined = self.joined(lender).ok_or_else(|| unavailable("the machine has been revoked"))?;
            match received {
                Received::Message(ToHub::AskPolicy { ask, ceiling }) => {
                    link.last_ask.store(ask, Ordering::Relaxed);
                    if joined.member.ceiling != Some(ceiling) {
                        in_order(Box::new(move |hub, lender, _| hub.note_ceiling(lender, ceiling))).await;
                    }
                    match std::mem::replace(&mut is_welcome, true) {
                        false => in_order(Box::new(Self::welcome)).await,
                        true => self.tell_policy(lender),
                    }
                }
                Received::Message(ToHub::Report { session, summary }) => {
                    in_order(Box::new(|hub, lender, link| {
                        hub.take_report(lender, link, session, summary.map(|it| *it))
                    }))
                    .await;
                }
                Received::Message(ToHub::Done { call }) => {
                    if let Some(Waiter::Done(done)) = link.waiter_of(call) {
                        let _ = done.send(());
                    }
                }
                Received::Chunked(parcel) => {
                    if let Some(Waiter::Answer(answered)) = link.waiter_of(parcel.label.call) {
                        let _ = answered.send(parcel);
                    }
                }
                Received::Message(ToHub::Leave {}) => {
                    in_order(Box::new(|hub, lender, _| drop(hub.revoke(&lender.name)))).await;
                    return Err(unavailable("the machine has left"));
                }
            }
        }
    }

    /// Catches the lender up on what was decided while it was away, before it gets any policy or call.
    fn welcome(&self, lender: &Lender, link: &Arc<Link>) {
        let (_changing, mut machines) = (self.changing.lock(), self.machines.lock());
        let Some(joined) =
            machines.get_mut(&lender.name).filter(|it| it.member.registration == lender.registration)
        else {
            return;
        };
        joined.link.replace(link.clone()).inspect(|earlier| earlier.outbox.closed.cancel());
        let held = self.host.consult(|rules| {
            let ids = rules.borrowed(&lender.registration);
            ids.iter().filter_map(|id| rules.record(id).cloned()).collect::<Vec<_>>()
        });
        for record in held {
            let (session, reason) = (record.id.clone(), record.state_reason.unwrap_or(Reason::Cancelled));
            match record.is_open() {
                true => link.outbox.say(ToLender::Inquire { session }),
                false => drop(link.order(|call| ToLender::End { call, session, reason })),
            }
        }
        link.tell_policy(joined.member.level.within(self.configured_grant()));
        tracing::info!(machine = lender.name, "connected");
    }

    fn take_report(&self, lender: &Lender, link: &Link, session: SessionId, summary: Option<SessionSummary>) {
        let runs_there = summary
            .as_ref()
            .is_some_and(|it| it.cleanup.is_none() && it.state != handrail_contract::SessionState::Stopping);
        let is_held = self.host.decide(|rules, _| {
            rules.handle_report(&lender.registration, &session, summary);
            rules.borrowed(&lender.registration).contains(&session)
        });
        if runs_there && !is_held {
            link.order(|call| ToLender::End { call, session, reason: Reason::ControllerLost });
        }
        let open = self.host.consult(|rules| {
            rules.records().into_iter().filter(|it| it.is_open()).map(|it| it.id.clone()).collect::<Vec<_>>()
        });
        self.delivered.lock().retain(|id, _| open.contains(id));
    }
}

pub(super) fn unreadable() -> Refusal {
    unavailable("the answer cannot be read")
}
