//! A machine that lends itself to a test's hub.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use handrail_contract::{Grant, JoinStatus, Reason, Refusal, Reply};
use handrail_core::Origin;
use handrail_fake::WAIT_TIMEOUT;
use handrail_ipc::wire::Command;
use handrail_remote::lender::Lending;
use parking_lot::Mutex;
use serde_json::json;

use crate::service::TestService;
use crate::support::agent::{Agent, succeeded};
use crate::support::host::TestHost;

/// The lender's name on the hub.
pub const MACHINE: &str = "laptop";

/// How often the lender's status is read.
const HEARTBEAT: Duration = Duration::from_millis(20);

/// A lender with a person at its screen.
pub struct TestLender {
    pub local: TestHost,
    pub lending: Arc<Lending>,
    /// Every status that the heartbeat has read. Dropping it ends the heartbeat.
    statuses: Mutex<mpsc::Receiver<JoinStatus>>,
}

impl TestLender {
    /// Opens a lender that has joined no hub, with the heartbeat that `handrail join` would keep up.
    pub fn new() -> Self {
        let local = TestHost::attended();
        let lending = Arc::new(Lending::new(local.host.clone(), local.home.home.clone()));
        let (sender, statuses) = mpsc::channel();
        let call = local.begin_call();
        let for_heartbeat = lending.clone();
        thread::spawn(move || {
            while for_heartbeat.status(&call).is_ok_and(|status| sender.send(status).is_ok()) {
                thread::sleep(HEARTBEAT);
            }
        });
        Self { local, lending, statuses: Mutex::new(statuses) }
    }

    /// Uses an invite, and waits until the hub's policy has arrived.
    pub fn join(&self, invite: &str, ceiling: Grant) -> Result<(), Refusal> {
        self.lending.join(&self.local.begin_call(), Some(invite.into()), Some(ceiling))?;
        self.wait_for_status(|status| status.connected);
        Ok(())
    }

    /// Waits for a status, from now on, that meets the condition.
    #[track_caller]
    pub fn wait_for_status(&self, condition: impl Fn(&JoinStatus) -> bool) -> JoinStatus {
        let statuses = self.statuses.lock();
        let started = Instant::now();
        while statuses.try_recv().is_ok() {}
        loop {
            let status = statuses.recv_timeout(WAIT_TIMEOUT).unwrap();
            if condition(&status) {
                return status;
            }
            assert!(started.elapsed() < WAIT_TIMEOUT, "the lender's status stayed {status:?}");
        }
    }
}

impl Drop for TestLender {
    fn drop(&mut self) {
        self.lending.end_join(&Origin::CommandLine, Reason::SupervisorLost);
    }
}

/// Returns a grant of isolated desktops, and not of the screen.
pub fn isolated_only() -> Grant {
    Grant::new(None, true)
}

/// Has the hub invite [`MACHINE`]. With `url`, the invite names that address in place of the hub's own.
pub fn invite(hub: &TestService, url: Option<String>) -> String {
    let created = hub.owner.run(Command::Invite { name: MACHINE.into(), url, proxy_cert: None, pool: false });
    created["invite"].as_str().unwrap().into()
}

/// Starts a hub, and a lender that has joined it with this ceiling.
pub fn hub_and_lender(ceiling: Grant) -> (TestService, TestLender) {
    let hub = TestService::start();
    let lender = TestLender::new();
    lender.join(&invite(&hub, None), ceiling).unwrap();
    (hub, lender)
}

/// Starts the editor on one of the lender's isolated desktops.
#[track_caller]
pub fn start_on_lender(agent: &impl Agent) -> Reply {
    succeeded(agent.try_start(json!({"machine": MACHINE, "app": "editor"})))
}
