//! The hub's end of one lender's connection: sends requests and commands, and matches up their answers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use handrail_contract::{Grant, Refusal, limits};
use handrail_core::SessionId;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::protocol::channel::Outbox;
use crate::protocol::chunked::{CallLabel, ChunkedMessage};
use crate::protocol::control::{PolicyAnswer, ToLender};
use crate::protocol::errors::unavailable;
use crate::protocol::request::WorkRequest;
use crate::protocol::response::WorkResponse;

/// How often a waiting thread checks whether its call is cancelled, since a cancellation cannot wake it.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a response may take. It exceeds the longest batch, with its wait for an earlier act and its observation.
const RESPONSE_TIMEOUT: Duration = limits::BATCH_MAX.saturating_mul(3);

/// The hub's connection to one lender.
pub(super) struct LenderConnection {
    outbox: Outbox<ToLender>,
    next_call: AtomicU64,
    /// The number of the lender's latest request for policy.
    last_ask: AtomicU64,
    /// The calls that wait for an answer, or else why the connection has ended.
    pending: Mutex<Result<HashMap<u64, PendingCall>, Refusal>>,
}

/// Where the answer to a call is to be sent.
enum PendingCall {
    Command(mpsc::Sender<()>),
    Request(mpsc::Sender<ChunkedMessage>),
}

/// A lender's response, with the number of its call and its attachment.
pub(super) struct CompletedCall {
    pub call: u64,
    pub response: WorkResponse,
    pub attachment: Vec<u8>,
}

impl LenderConnection {
    /// Wraps the sending half of a new connection.
    pub fn new(outbox: Outbox<ToLender>) -> Self {
        Self { outbox, next_call: 0.into(), last_ask: 0.into(), pending: Mutex::new(Ok(HashMap::new())) }
    }

    /// Sends the command that `build` makes from a call's number. The receiver wakes when it is done or lost.
    pub fn send_command(&self, build: impl FnOnce(u64) -> ToLender) -> mpsc::Receiver<()> {
        let (done, receiver) = mpsc::channel();
        let call = self.register(PendingCall::Command(done));
        self.outbox.send_control(build(call));
        receiver
    }

    /// Sends a request and waits for its response. After an error, the lender may or may not have done the work.
    pub fn request(
        &self,
        session: &SessionId,
        request: &WorkRequest,
        attachment: Vec<u8>,
        cancelled: &CancellationToken,
    ) -> Result<CompletedCall, Refusal> {
        let (sender, receiver) = mpsc::channel();
        let began = Instant::now();
        let call = self.register(PendingCall::Request(sender));
        let label =
            CallLabel { call, session: session.clone(), conversation: request.caller.conversation.clone() };
        self.outbox.send_chunked(ChunkedMessage::new(label.clone(), request, attachment), None);
        let message = loop {
            match receiver.recv_timeout(CANCEL_POLL_INTERVAL) {
                Ok(message) => break message,
                Err(RecvTimeoutError::Disconnected) => return Err(self.failure()),
                Err(_) if began.elapsed() > RESPONSE_TIMEOUT => self.close("a request got no response"),
                // It is sent repeatedly, since it can overtake the request.
                Err(_) if cancelled.is_cancelled() => self.cancel(call),
                Err(_) => {}
            }
        };
        if message.label != label {
            return Err(unavailable("the answer is for another session or conversation"));
        }
        Ok(CompletedCall {
            call,
            response: WorkResponse::parse(&message.json)?,
            attachment: message.attachment,
        })
    }

    /// Cancels a request, or closes the file that it opened.
    pub fn cancel(&self, call: u64) {
        self.outbox.send_control(ToLender::Cancel { call });
    }

    /// Asks for a report on a session from an earlier connection.
    pub fn request_report(&self, session: SessionId) {
        self.outbox.send_control(ToLender::Inquire { session });
    }

    /// Records the number of the lender's latest request for policy.
    pub fn set_last_ask(&self, ask: u64) {
        self.last_ask.store(ask, Ordering::Relaxed);
    }

    /// Answers the lender's latest request for policy.
    pub fn send_policy(&self, level: Grant) {
        let ask = self.last_ask.load(Ordering::Relaxed);
        self.outbox.send_control(ToLender::Policy(PolicyAnswer { ask, level }));
    }

    /// Tells the lender that it is revoked, and fails all calls. The connection ends at the lender's next message.
    pub fn send_revoked(&self) {
        self.outbox.send_control(ToLender::Revoked {});
        self.fail_calls(machine_revoked());
    }

    /// Wakes whoever waits for a command to be carried out.
    pub fn complete_command(&self, call: u64) {
        if let Some(PendingCall::Command(done)) = self.take_pending(call) {
            // Nobody may be waiting.
            let _ = done.send(());
        }
    }

    /// Passes a response to the thread that waits for it.
    pub fn complete_request(&self, response: ChunkedMessage) {
        if let Some(PendingCall::Request(sender)) = self.take_pending(response.label.call) {
            // The thread may have stopped waiting.
            let _ = sender.send(response);
        }
    }

    /// Fails all pending and later calls with this refusal.
    pub fn fail_calls(&self, refusal: Refusal) {
        *self.pending.lock() = Err(refusal);
    }

    /// Closes the connection, and logs why.
    pub fn close(&self, why: &str) {
        self.outbox.close(why);
    }

    /// Numbers a new call and records it. If the connection has ended, `pending` is dropped, which wakes its receiver.
    fn register(&self, pending: PendingCall) -> u64 {
        let call = self.next_call.fetch_add(1, Ordering::Relaxed);
        if let Ok(calls) = &mut *self.pending.lock() {
            calls.insert(call, pending);
        }
        call
    }

    /// Removes and returns a pending call.
    fn take_pending(&self, call: u64) -> Option<PendingCall> {
        self.pending.lock().as_mut().ok()?.remove(&call)
    }

    /// Returns why a request was dropped without a response.
    fn failure(&self) -> Refusal {
        match &*self.pending.lock() {
            Err(refusal) => refusal.clone(),
            Ok(_) => unavailable("the answer is of the wrong kind"),
        }
    }
}

/// Builds the refusal that ends a revoked machine's connection and calls.
pub(super) fn machine_revoked() -> Refusal {
    unavailable("the machine has been revoked")
}
