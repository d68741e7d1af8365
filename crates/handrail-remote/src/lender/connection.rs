//! The lender's end of one connection: asks for policy, and carries out the hub's control messages.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;

use handrail_contract::{Reason, Refusal, limits};
use handrail_core::{LenderEvent, SessionId, Time};
use handrail_host::LenderCommand;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::active_join::{ActiveJoin, HEARTBEAT_INTERVAL, POLL_INTERVAL};
use super::reporter::Reporter;
use super::requests::RequestRunner;
use crate::blocking::run_blocking;
use crate::protocol::channel::{self, Inbox, Outbox, Received};
use crate::protocol::control::{PolicyAnswer, ToHub, ToLender};
use crate::protocol::dial::Socket;

/// How many requests for policy are remembered. The answer to an older one is stale in any case.
const ASKS_KEPT: u64 = 8;
/// How many of a worker's applications its hub is told of. They must fit in one message.
const MAX_LISTED_APPS: usize = 300;
/// How many commands may wait to be confirmed. Each has a thread.
const MAX_UNCONFIRMED: usize = 4 * limits::CALLS_AT_ONCE;

/// A lender's connection to its hub.
struct HubConnection {
    join: Arc<ActiveJoin>,
    outbox: Arc<Outbox<ToHub>>,
    /// Begins the principals of this hub's sessions.
    prefix: String,
    reporter: Arc<Reporter>,
    requests: Arc<RequestRunner>,
    /// The number and time of each recent request for policy, oldest first.
    asks: Mutex<VecDeque<(u64, Time)>>,
    /// Limits the threads that wait to confirm a command.
    confirmations: Arc<Semaphore>,
}

/// Serves a connection until it ends. Returns `Ok` if the join has ended and its last reports were sent.
pub(super) async fn serve(join: &Arc<ActiveJoin>, socket: Socket) -> Result<(), Refusal> {
    let (outbox, mut inbox) = channel::open(socket);
    let connection = Arc::new(HubConnection::new(join.clone(), Arc::new(outbox)));
    let reporter = connection.reporter.clone();
    handrail_os::threads::spawn_essential(move || reporter.watch_sessions())
        .map_err(|error| Reason::ResourceExhausted.caused_by(error))?;
    if join.worker_state().is_some() {
        run_blocking(&connection, |this| this.send_apps()).await;
    }
    connection.ask_for_policy();
    let outcome = tokio::select! {
        Err(failure) = connection.receive(&mut inbox) => Err(failure),
        () = connection.send_heartbeats() => Ok(()),
    };
    join.sessions.handle(match &outcome {
        Err(failure) if failure.reason == Reason::Unauthorized => LenderEvent::Revoked,
        _ => LenderEvent::Disconnected,
    });
    connection.requests.cancel_all();
    let has_ended_normally = join.ending.is_cancelled() && join.state.lock().level.is_some();
    if has_ended_normally { Ok(()) } else { outcome }
}

impl HubConnection {
    /// Creates the state of a new connection.
    fn new(join: Arc<ActiveJoin>, outbox: Arc<Outbox<ToHub>>) -> Self {
        let prefix = join.state.lock().registration.prefix.clone();
        let reporter = Arc::new(Reporter::new(join.sessions.clone(), outbox.clone(), prefix.clone()));
        let requests = Arc::new(RequestRunner::new(join.clone(), outbox.clone(), reporter.clone()));
        let confirmations = Arc::new(Semaphore::new(MAX_UNCONFIRMED));
        Self { join, outbox, prefix, reporter, requests, asks: Mutex::default(), confirmations }
    }

    /// Tells the hub which applications this worker has.
    fn send_apps(&self) {
        let mut apps = self.join.host.local.installed_apps();
        apps.truncate(MAX_LISTED_APPS);
        self.outbox.send_control(ToHub::Apps { apps });
    }

    /// Sends a request for policy, and remembers when.
    fn ask_for_policy(&self) {
        let worker = self.join.worker_state();
        let mut asks = self.asks.lock();
        let ask = asks.back().map_or(1, |(number, _)| number + 1);
        asks.push_back((ask, self.join.sessions.now()));
        asks.retain(|(number, _)| number + ASKS_KEPT > ask);
        let ceiling = self.join.state.lock().registration.ceiling;
        self.outbox.send_control(ToHub::AskPolicy { ask, ceiling, worker });
    }

    /// Asks for policy regularly until the join ends. Then sends the last reports, and gives them time to leave.
    async fn send_heartbeats(&self) {
        while self.join.ending.run_until_cancelled(tokio::time::sleep(HEARTBEAT_INTERVAL)).await.is_some() {
            if self.join.is_command_alive() {
                self.ask_for_policy();
            }
        }
        // The hub asks about earlier sessions before it sends the first policy, and must get those reports.
        while self.join.state.lock().level.is_none() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        self.reporter.report_changes();
        if self.join.state.lock().is_leaving {
            self.outbox.send_control(ToHub::Leave {});
        }
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
    }

    /// Applies each of the hub's messages in turn, and returns why the connection has ended.
    async fn receive(self: &Arc<Self>, inbox: &mut Inbox<ToLender>) -> Result<Infallible, Refusal> {
        loop {
            match inbox.next().await? {
                Received::Chunked(request) => self.requests.start(request)?,
                Received::Control(ToLender::Revoked {}) => {
                    return Err(Reason::Unauthorized.because("the hub has revoked this machine"));
                }
                Received::Control(message) => run_blocking(self, |this| this.handle_control(message)).await,
            }
        }
    }

    /// Carries out one control message.
    fn handle_control(self: Arc<Self>, message: ToLender) {
        match message {
            ToLender::Policy(answer) => self.apply_policy(answer),
            ToLender::End { call, session, reason } => {
                let reason = if reason == Reason::Unrecognized { Reason::ControllerLost } else { reason };
                self.run_command(call, session, LenderCommand::End(reason));
            }
            ToLender::Pause { call, session } => self.run_command(call, session, LenderCommand::Pause),
            ToLender::Resume { call, session } => self.run_command(call, session, LenderCommand::Resume),
            ToLender::Inquire { session } => {
                if self.load_session(&session) {
                    self.reporter.apply_and_report(&session, None);
                }
            }
            ToLender::CatchUp { call } => {
                let sessions = self.join.sessions.ids(&self.prefix);
                self.confirm_when_fenced(call, sessions);
            }
            ToLender::Cancel { call } => self.requests.cancel(call),
            ToLender::Revoked {} => {}
        }
    }

    /// Applies the hub's policy, unless it answers a request that is unknown or superseded.
    fn apply_policy(&self, PolicyAnswer { ask, level }: PolicyAnswer) {
        let mut asks = self.asks.lock();
        let Some(&(_, asked)) = asks.iter().find(|(number, _)| *number == ask) else { return };
        // An answer to an earlier request must not follow this one.
        asks.retain(|(number, _)| *number >= ask);
        drop(asks);
        self.join.sessions.apply_policy(asked, level, || {
            let mut state = self.join.state.lock();
            state.level = Some(level);
            state.problem = None;
            state.policy_asked = asked;
            state.registration.ceiling
        });
    }

    /// Applies a command to one of the hub's sessions, reports on the session, and confirms the command.
    fn run_command(self: Arc<Self>, call: u64, session: SessionId, command: LenderCommand) {
        if self.load_session(&session) {
            self.reporter.apply_and_report(&session, Some(command));
            self.confirm_when_fenced(call, vec![session]);
        }
    }

    /// Loads a session's record if there is one. Returns false if the store fails.
    ///
    /// The hub then gets no report, because a session that cannot be looked up may well have started.
    fn load_session(&self, id: &SessionId) -> bool {
        match self.join.host.sessions.record(id) {
            Err(refusal) if refusal.reason != Reason::NotFound => {
                tracing::warn!("a session that the hub named cannot be looked up: {}", refusal.log_text());
                false
            }
            _ => true,
        }
    }

    /// Confirms a command once these sessions' revoked input is released and their cleanup is reported.
    fn confirm_when_fenced(self: Arc<Self>, call: u64, sessions: Vec<SessionId>) {
        let Ok(permit) = self.confirmations.clone().try_acquire_owned() else {
            self.outbox.close("the hub has sent too many commands at once");
            return;
        };
        let host = self.join.host.clone();
        host.standby.run(move || {
            self.join.host.sessions.wait_until_fenced(&sessions);
            self.reporter.report_changes();
            self.outbox.send_control(ToHub::Done { call });
            drop(permit);
        });
    }
}
