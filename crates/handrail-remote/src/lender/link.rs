//! The connection to the hub, on the lender: policy, the hub's orders, and reports.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use crate::protocol::channel::{self, Inbox, Outbox, Received};
use crate::protocol::dial::Socket;
use crate::protocol::messages::{ToHub, ToLender};
use handrail_contract::{Reason, Refusal, SessionSummary, limits};
use handrail_core::{Rules, SessionId, Time};
use handrail_host::Call;
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use super::Run;
use super::work::OpenFile;

const ASK_EVERY: Duration = Duration::from_millis(500);
/// The policy's age is looked at this often, besides at every event.
pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(100);
/// Asks older than these are stale in any case.
const ASKS_KEPT: usize = 8;

pub(super) struct Link {
    pub run: Arc<Run>,
    pub outbox: Outbox<ToHub>,
    pub prefix: String,
    pub calls: Mutex<HashMap<u64, Arc<Call>>>,
    pub files: Mutex<VecDeque<OpenFile>>,
    /// Their numbers and times, oldest first.
    asks: Mutex<VecDeque<(u64, Time)>>,
    reported: Mutex<Vec<SessionSummary>>,
}

impl Run {
    pub(super) fn is_joiner_awake(&self) -> bool {
        self.standing.lock().heard.elapsed() < ASK_EVERY
    }

    pub(super) async fn converse(self: &Arc<Self>, socket: Socket) -> Result<(), Refusal> {
        let (outbox, mut inbox) = channel::open(socket);
        let prefix = self.standing.lock().registration.prefix.clone();
        let link = Arc::new(Link {
            run: self.clone(),
            outbox,
            prefix,
            calls: Mutex::default(),
            files: Mutex::default(),
            asks: Mutex::default(),
            reported: Mutex::default(),
        });
        link.ask_for_policy();
        let watcher = link.clone();
        std::thread::spawn(move || watcher.watch());
        let outcome = tokio::select! {
            Err(loss) = link.listen(&mut inbox) => Err(loss),
            () = link.keep_asking() => Ok(()),
        };
        let reason = if outcome.as_ref().is_err_and(|loss| loss.reason == Reason::Unauthorized) {
            Reason::Unauthorized
        } else {
            Reason::MachineUnavailable
        };
        self.host.decide(|rules, _| {
            (reason == Reason::Unauthorized).then(|| rules.handle_lending_end(reason));
            rules.handle_policy_loss(reason);
        });
        link.calls.lock().values().for_each(|call| self.host.cancel(call));
        let has_said_its_last = self.ending.is_cancelled() && self.standing.lock().level.is_some();
        if has_said_its_last { Ok(()) } else { outcome }
    }
}

impl Link {
    /// Tells the hub of every change since the last time.
    pub fn report(&self) {
        let mut reported = self.reported.lock();
        let now = self.run.host.lent_sessions(&self.prefix, &[], Duration::ZERO);
        now.iter()
            .filter(|it| !reported.contains(it))
            .for_each(|it| self.report_one(SessionId(it.session.clone()), Some(it.clone())));
        *reported = now;
    }

    fn report_one(&self, session: SessionId, summary: Option<SessionSummary>) {
        self.outbox.say(ToHub::Report { session, summary: summary.map(Box::new) });
    }

    /// On a thread of its own, so that nothing that the hub sends can keep the policy from going stale.
    fn watch(&self) {
        while !self.outbox.closed.is_cancelled() {
            self.run.host.decide(|_, _| ());
            self.report();
            let known = self.reported.lock().clone();
            let is_in_use = known.iter().any(|session| session.cleanup.is_none());
            self.run.host.lent_sessions(
                &self.prefix,
                &known,
                if is_in_use { LOOK_AGAIN } else { limits::POLICY_AGE },
            );
        }
    }

    fn ask_for_policy(&self) {
        let mut asks = self.asks.lock();
        let ask = asks.back().map_or(1, |(number, _)| number + 1);
        asks.push_back((ask, self.run.host.now()));
        asks.retain(|(number, _)| number + ASKS_KEPT as u64 > ask);
        self.outbox.say(ToHub::AskPolicy { ask, ceiling: self.run.standing.lock().registration.ceiling });
    }

    /// Returns a moment after the run has ended, when its last reports are out.
    async fn keep_asking(&self) {
        while self.run.ending.run_until_cancelled(tokio::time::sleep(ASK_EVERY)).await.is_some() {
            if self.run.is_joiner_awake() {
                self.ask_for_policy();
            }
        }
        // The first policy follows the hub's questions about earlier sessions.
        while self.run.standing.lock().level.is_none() {
            tokio::time::sleep(LOOK_AGAIN).await;
        }
        self.report();
        if self.run.standing.lock().is_leaving {
            self.outbox.say(ToHub::Leave {});
        }
        tokio::time::sleep(ASK_EVERY).await;
    }

    async fn listen(
        self: &Arc<Self>,
        inbox: &mut Inbox<ToLender>,
    ) -> Result<std::convert::Infallible, Refusal> {
        loop {
            match inbox.next().await? {
                Received::Chunked(parcel) => self.take_request(parcel)?,
                Received::Message(ToLender::Revoked {}) => {
                    return Err(Reason::Unauthorized.because("the hub has revoked this machine"));
                }
                Received::Message(message) => {
                    let link = self.clone();
                    // Awaited, so that what the hub says takes effect in its order.
                    let _ = spawn_blocking(move || link.obey(message)).await;
                }
            }
        }
    }

    fn obey(self: Arc<Self>, message: ToLender) {
        let host = &self.run.host;
        match message {
            ToLender::Policy { ask, level } => {
                let mut asks = self.asks.lock();
                let Some(&(_, asked)) = asks.iter().find(|(number, _)| *number == ask) else { return };
                // An answer to an earlier ask must not follow this one.
                asks.retain(|(number, _)| *number >= ask);
                drop(asks);
                host.decide(|rules, _| {
                    let mut standing = self.run.standing.lock();
                    (standing.level, standing.problem) = (Some(level), None);
                    rules.handle_policy(asked, level, standing.registration.ceiling);
                });
            }
            ToLender::End { call, session, reason } => {
                let reason = if reason == Reason::Unrecognized { Reason::ControllerLost } else { reason };
                self.carry_out(Some(call), session, move |rules, _, id| rules.handle_hub_end(id, reason));
            }
            ToLender::Pause { call, session } => {
                self.carry_out(Some(call), session, |rules, _, id| rules.handle_hub_pause(id))
            }
            ToLender::Resume { call, session } => {
                self.carry_out(Some(call), session, Rules::handle_hub_resume)
            }
            ToLender::Inquire { session } => self.carry_out(None, session, |_, _, _| ()),
            ToLender::CatchUp { call } => {
                let known = host.lent_sessions(&self.prefix, &[], Duration::ZERO);
                self.confirm(call, known.into_iter().map(|it| SessionId(it.session)).collect());
            }
            ToLender::Cancel { call } => {
                self.files.lock().retain(|file| file.handle != call);
                let running = self.calls.lock().get(&call).cloned();
                running.inspect(|call| host.cancel(call));
            }
            ToLender::Revoked {} => {}
        }
    }

    /// Applies the hub's order to one of its own sessions, and reports on it.
    fn carry_out(
        self: Arc<Self>,
        call: Option<u64>,
        id: SessionId,
        order: impl FnOnce(&mut Rules, Time, &SessionId),
    ) {
        let host = &self.run.host;
        // A session that cannot be looked up is not one that never started.
        if host.record(&id).is_err_and(|refusal| refusal.reason != Reason::NotFound) {
            return;
        }
        let reported = self.reported.lock();
        let summary = host.decide(|rules, now| {
            match rules.record(&id).map(|it| it.started_by.principal.0.starts_with(&self.prefix)) {
                Some(false) => None,
                Some(true) => {
                    order(rules, now, &id);
                    rules.record(&id).map(|record| record.summary())
                }
                None => {
                    rules.handle_hub_end(&id, Reason::Cancelled);
                    None
                }
            }
        });
        self.report_one(id.clone(), summary);
        drop(reported);
        call.inspect(|call| self.clone().confirm(*call, vec![id]));
    }

    /// Says `done` once their fenced input is over and their cleanup reported.
    fn confirm(self: Arc<Self>, call: u64, sessions: Vec<SessionId>) {
        if Arc::strong_count(&self) > 4 * limits::CALLS_AT_ONCE {
            return self.outbox.closed.cancel();
        }
        std::thread::spawn(move || {
            self.run.host.wait_until_fenced(&sessions);
            self.report();
            self.outbox.say(ToHub::Done { call });
        });
    }
}
