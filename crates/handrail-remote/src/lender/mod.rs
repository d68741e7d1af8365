//! The lender: this machine's membership of a hub. The service holds the channel for as long as `join` runs.

mod dialling;
mod link;
mod registration;
mod work;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::protocol::Invite;
use handrail_contract::{Grant, JoinStatus, Reason, Refusal, SessionState, limits};
use handrail_core::Origin;
use handrail_host::{Call, Client, Host};
use handrail_ipc::Home;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::registration::Registration;
pub(crate) use self::work::{PIECE_BYTES, run_tool, without_pictures};
use handrail_ipc::wire::invalid;

pub struct Lending {
    host: Arc<Host>,
    home: Home,
    /// Held while one begins or ends.
    changing: Mutex<()>,
    run: Mutex<Option<Arc<Run>>>,
}

/// One `join`.
struct Run {
    host: Arc<Host>,
    home: Home,
    /// The `join` command, whose login has the screen.
    client: Arc<Client>,
    origin: Origin,
    standing: Mutex<Standing>,
    /// Asks the connection to say its last, and end.
    ending: CancellationToken,
    /// Disconnects when the connection's thread has ended.
    finished: Mutex<Option<mpsc::Receiver<()>>>,
}

struct Standing {
    registration: Registration,
    /// While connected.
    level: Option<Grant>,
    problem: Option<String>,
    /// When `join` last asked. If it stops, the policy is let go stale.
    heard: Instant,
    is_leaving: bool,
}

impl Lending {
    pub fn new(host: Arc<Host>, home: Home) -> Self {
        Self { host, home, changing: Mutex::default(), run: None.into() }
    }

    /// With an invite, it returns once the hub has accepted it.
    pub fn join(
        &self,
        call: &Call,
        invite: Option<String>,
        ceiling: Option<Grant>,
    ) -> Result<JoinStatus, Refusal> {
        let _changing = self.changing.lock();

        if self.running().is_some() {
            return Err(Reason::DesktopBusy.because("`handrail join` runs already"));
        }
        let invite = invite.map(|text| text.parse::<Invite>()).transpose()?;
        let mut registration = match (&invite, Registration::load(&self.home)?) {
            (Some(_), Some(earlier)) if !earlier.revoked => {
                return Err(invalid(
                    "this machine has joined a hub. `handrail join` alone reconnects, and `handrail leave` frees it",
                ));
            }
            (Some(invite), _) => Registration::new(invite.hub.clone()),
            (None, earlier) => {
                earlier.ok_or_else(|| invalid("this machine has joined no hub: give an invite"))?
            }
        };
        registration.ceiling = ceiling.unwrap_or(registration.ceiling);
        if registration.ceiling == Grant::default() {
            return Err(invalid("say what to lend: --screen LEVEL, --isolated, or both"));
        }
        if registration.ceiling.isolated {
            self.host.check_offers_isolated()?;
        }
        if registration.ceiling.screen.is_some() && !self.host.is_attended() {
            return Err(Reason::AccessDenied.because("an unattended display is never lent"));
        }
        if registration.ceiling.screen.is_some() && !self.host.knows_a_display(&call.client().login)? {
            return Err(Reason::PrerequisiteMissing
                .because("no display is known. Run this in a terminal on the screen to be lent"));
        }
        if invite.is_none() && ceiling.is_some() {
            registration.save(&self.home)?;
        }
        let run = self.begin(call, registration, invite.map(|invite| invite.secret), false)?;
        *self.run.lock() = Some(run);
        self.status(call)
    }

    /// From `join` itself, it is also its sign of life.
    pub fn status(&self, call: &Call) -> Result<JoinStatus, Refusal> {
        let mut status = JoinStatus::default();
        let mut registration = None;
        if let Some(run) = self.running() {
            let mut standing = run.standing.lock();
            if run.origin == call.caller().origin {
                standing.heard = Instant::now();
            }
            (status.running, status.connected) = (true, standing.level.is_some());
            (status.level, status.problem) = (standing.level, standing.problem.clone());
            registration = Some(standing.registration.clone());
        }
        if let Some(known) = registration.map_or_else(|| Registration::load(&self.home), |it| Ok(Some(it)))? {
            (status.registered, status.ceiling) = (!known.revoked, Some(known.ceiling));
            (status.hub, status.machine) = (Some(known.hub.url), Some(known.machine));
        }
        status.sessions = self.host.lent_sessions("", &[], Duration::ZERO);
        status.sessions.retain(|session| session.state != SessionState::Closed);
        status.quiescent = status.sessions.is_empty();
        Ok(status)
    }

    /// Ends the hub's sessions and then the connection, if this client is the one that joined.
    pub fn part(&self, origin: &Origin, reason: Reason) {
        if self.run.lock().as_ref().is_some_and(|run| run.origin == *origin) {
            let _changing = self.changing.lock();
            let run = self.run.lock().clone().filter(|run| run.origin == *origin);
            run.inspect(|run| run.end(reason));
        }
    }

    /// Tells the hub if it can be reached, and forgets it either way.
    pub fn leave(&self, call: &Call) -> Result<JoinStatus, Refusal> {
        let _changing = self.changing.lock();
        let joined = Registration::load(&self.home)?
            .ok_or(Reason::NotFound.because("this machine has joined no hub"))?;
        let run = match self.running() {
            Some(run) => run,
            None => self.begin(call, Registration { ceiling: Grant::default(), ..joined }, None, true)?,
        };
        run.standing.lock().is_leaving = true;
        run.end(Reason::AccessDenied);
        Registration::forget(&self.home)?;
        let mut status = self.status(call)?;
        let standing = run.standing.lock();
        status.problem = standing.problem.clone().filter(|_| !standing.registration.revoked);
        Ok(status)
    }

    pub fn is_running(&self) -> bool {
        self.running().is_some()
    }

    fn running(&self) -> Option<Arc<Run>> {
        self.run.lock().clone().filter(|run| !run.ending.is_cancelled())
    }

    fn begin(
        &self,
        call: &Call,
        registration: Registration,
        invite: Option<String>,
        is_leaving: bool,
    ) -> Result<Arc<Run>, Refusal> {
        let ((alive, finished), (paired, pairing)) = (mpsc::channel(), mpsc::channel());
        let run = Arc::new(Run {
            host: self.host.clone(),
            home: self.home.clone(),
            client: call.client().clone(),
            origin: call.caller().origin.clone(),
            standing: Standing {
                registration,
                level: None,
                problem: None,
                heard: Instant::now(),
                is_leaving,
            }
            .into(),
            ending: CancellationToken::new(),
            finished: Some(finished).into(),
        });
        let (for_thread, invite) = (run.clone(), invite.map(|secret| (secret, paired)));
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .expect("the system can poll files");
            runtime.block_on(for_thread.stay_connected(invite));
            drop::<mpsc::Sender<()>>(alive);
        });
        pairing.recv().map_or(Ok(run), Err)
    }
}

impl Run {
    /// The ceiling falls first, so that no session starts between the two steps.
    fn end(&self, reason: Reason) {
        self.standing.lock().registration.ceiling = Grant::default();
        self.host.decide(|rules, now| {
            rules.handle_lending_end(reason);
            rules.handle_policy(now, Grant::default(), Grant::default());
        });
        self.host.wait_until_lent_ended();
        self.ending.cancel();
        let finished = self.finished.lock().take();
        let _ = finished.map(|finished| finished.recv_timeout(2 * limits::CLEANUP));
    }
}
