//! Pools: placing sessions on workers, the queue, and workers that come and go.

use std::num::NonZeroUsize;
use std::thread;
use std::time::{Duration, Instant};

use handrail_contract::{Access, Grant, PoolStatus, Reason, ReceiptStatus, Reply, SessionState};
use handrail_core::{NewToken, TokenRole};
use handrail_fake::WAIT_TIMEOUT;
use handrail_ipc::wire::{Command, StableCommand};
use serde_json::{Value, json};

use crate::lender::{TestLender, isolated_only};
use crate::relay::Relay;
use crate::service::{HttpClient, TestService};
use crate::support::agent::{Agent, receipt, succeeded};
use crate::support::editor::typed;
use crate::support::host::interrupt_typing;

const POOL: &str = "farm";

/// Has the hub make a pool, and returns its invite. With a relay, workers connect through that.
fn invite_pool(hub: &TestService, name: &str, relay: Option<&Relay>) -> String {
    let url = relay.map(|relay| format!("https://{}", relay.address));
    let created = hub.owner.run(Command::Invite { name: name.into(), url, proxy_cert: None, pool: true });
    created["invite"].as_str().unwrap().into()
}

/// Starts a worker that takes this many sessions at once.
fn new_worker(invite: &str, capacity: usize) -> TestLender {
    let worker = TestLender::new();
    worker.local.home.configure(&format!("max-desktops = {capacity}"));
    worker.join(invite, isolated_only()).unwrap();
    worker
}

/// Returns the hub's list of machines, pools and workers.
fn machines(hub: &TestService) -> Vec<Value> {
    hub.owner.run(Command::ListMachines)["machines"].as_array().unwrap().clone()
}

/// Waits until the pool's counts meet a condition.
#[track_caller]
fn wait_for_pool(hub: &TestService, condition: impl Fn(&PoolStatus) -> bool) {
    let started = Instant::now();
    loop {
        let mut pool = machines(hub).into_iter().find(|machine| machine["name"] == POOL).unwrap();
        let counts = serde_json::from_value(pool["pool"].take()).unwrap();
        if condition(&counts) {
            return;
        }
        assert!(started.elapsed() < WAIT_TIMEOUT, "the pool stayed {counts:?}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Asks for the editor on the pool.
fn try_start(agent: &impl Agent) -> Reply {
    agent.try_start(json!({"machine": POOL, "app": "editor"}))
}

/// Ends a session as its agent.
fn stop(agent: &impl Agent, started: &Reply) -> Reply {
    agent.call_tool("computer_session", json!({"op": "stop", "session": started.session}))
}

#[test]
fn one_invite_enrols_many_workers_and_each_act_reaches_its_own_session_s() {
    let hub = TestService::start();
    let invite = invite_pool(&hub, POOL, None);
    let workers = [new_worker(&invite, 2), new_worker(&invite, 2)];
    wait_for_pool(&hub, |pool| (pool.workers, pool.free) == (2, 4));

    let agent = hub.http_client("agent", TokenRole::Agent, POOL);
    for text in ["one", "two"] {
        let started = succeeded(try_start(&agent));
        succeeded(agent.type_text(&started, text));
        assert!(receipt(&agent.type_text(&started, text)).duplicate);
    }
    let mut texts = workers.each_ref().map(|worker| typed(&worker.local.platform.isolated(0)));
    texts.sort();
    assert_eq!(texts, ["one", "two"], "each went to the worker with the most room");
    wait_for_pool(&hub, |pool| (pool.busy, pool.free) == (2, 2));

    let credentials = workers.each_ref().map(|worker| {
        let stored = std::fs::read(worker.local.home.home.state.join("join.json")).unwrap();
        serde_json::from_slice::<Value>(&stored).unwrap()["credential"].take()
    });
    assert_ne!(credentials[0], credentials[1]);
    let seen = agent.call_tool("computer_session", json!({"op": "status"})).machines.unwrap();
    assert_eq!(seen.iter().map(|machine| &machine.name).collect::<Vec<_>>(), [POOL]);
    assert_eq!(seen[0].apps.as_ref().unwrap()[0].command, "editor");
}

#[test]
fn a_pool_refuses_screens_profiles_other_tokens_and_the_names_of_its_workers() {
    let hub = TestService::start();
    let invite = invite_pool(&hub, POOL, None);
    let with_screen = TestLender::new().join(&invite, Grant::new(Some(Access::Observe), true));
    assert_eq!(with_screen.unwrap_err().reason, Reason::InvalidRequest);
    let worker = new_worker(&invite, 1);

    let refusal = |arguments| hub.owner.try_start(arguments).refusal().unwrap();
    assert_eq!(refusal(json!({"machine": POOL, "desktop": "attached"})).reason, Reason::AccessDenied);
    let profile = refusal(json!({"machine": POOL, "profile": "mail"}));
    assert_eq!(profile.reason, Reason::UnsupportedOperation);
    assert!(profile.detail.unwrap().contains("\"mail\""));
    assert_eq!(refusal(json!({"machine": machines(&hub)[2]["name"]})).reason, Reason::MachineUnknown);
    assert_eq!(refusal(json!({"machine": POOL, "width": 1})).reason, Reason::InvalidRequest);
    let stranger = hub.http_client("stranger", TokenRole::Agent, "local");
    assert_eq!(try_start(&stranger).reason, Some(Reason::AccessDenied));
    let unnamed = hub.http_client("agent", TokenRole::Agent, POOL).try_start(json!({}));
    assert!(unnamed.detail.unwrap().ends_with(POOL));
    assert_eq!(worker.local.platform.isolated_count(), 0);
    wait_for_pool(&hub, |pool| (pool.busy, pool.free) == (0, 1));
}

#[test]
fn starts_wait_in_order_in_a_bounded_queue() {
    let hub = TestService::start();
    hub.home.configure("[pools]\nmax-queued = 2");
    let invite = invite_pool(&hub, POOL, None);
    thread::scope(|scope| {
        let first = scope.spawn(|| try_start(&hub.owner));
        wait_for_pool(&hub, |pool| pool.queued == 1);
        let second = scope.spawn(|| try_start(&hub.owner));
        wait_for_pool(&hub, |pool| pool.queued == 2);
        assert_eq!(try_start(&hub.owner).reason, Some(Reason::LimitExceeded));

        let _worker = new_worker(&invite, 1);
        let first = succeeded(first.join().unwrap());
        wait_for_pool(&hub, |pool| (pool.busy, pool.queued) == (1, 1));
        succeeded(stop(&hub.owner, &first));
        succeeded(second.join().unwrap());
    });
}

#[test]
fn a_start_that_finds_no_room_in_time_goes_nowhere_else() {
    let hub = TestService::start();
    hub.home.configure("[pools]\nqueue-seconds = 0");
    invite_pool(&hub, POOL, None);
    let other = new_worker(&invite_pool(&hub, "other", None), 1);

    assert_eq!(try_start(&hub.owner).reason, Some(Reason::ResourceExhausted));
    assert_eq!((hub.platform.isolated_count(), other.local.platform.isolated_count()), (0, 0));
    wait_for_pool(&hub, |pool| pool.queued == 0);
}

#[test]
fn a_stop_a_revocation_and_a_closed_connection_each_end_a_wait() {
    let hub = TestService::start();
    invite_pool(&hub, POOL, None);
    let admin = hub.http_client("admin", TokenRole::Admin, POOL);
    let interrupt = |name: &str, action: &dyn Fn()| {
        let agent = hub.http_client(name, TokenRole::Agent, POOL);
        thread::scope(|scope| {
            let waiting = scope.spawn(|| try_start(&agent));
            wait_for_pool(&hub, |pool| pool.queued == 1);
            action();
            waiting.join().unwrap().reason
        })
    };
    assert_eq!(interrupt("a", &|| drop(admin.post("stop", json!({})))), Some(Reason::UserStopped));
    assert_eq!(
        interrupt("b", &|| drop(hub.owner.run(Command::RevokeToken("b".into())))),
        Some(Reason::Unauthorized)
    );

    let client = hub.connect();
    thread::scope(|scope| {
        scope.spawn(|| try_start(&client));
        wait_for_pool(&hub, |pool| pool.queued == 1);
        client.disconnect();
        wait_for_pool(&hub, |pool| pool.queued == 0);
    });
    let revoke_pool = || drop(hub.owner.run(Command::RevokeMachine(POOL.into())));
    assert_eq!(interrupt("c", &revoke_pool), Some(Reason::MachineUnknown));
}

#[test]
fn a_token_s_cap_counts_its_sessions_everywhere_and_its_waiting_starts() {
    let hub = TestService::start();
    let _worker = new_worker(&invite_pool(&hub, POOL, None), 1);
    let token = NewToken {
        name: "capped".into(),
        role: TokenRole::Agent,
        machines: vec![POOL.into(), "local".into()],
        watch: false,
        max_sessions: NonZeroUsize::new(2),
    };
    let secret = hub.owner.run(Command::CreateToken(token))["token"].take();
    let agent = HttpClient::anonymous(hub.address)
        .with_header("authorization", &format!("Bearer {}", secret.as_str().unwrap()));

    let first = succeeded(try_start(&agent));
    thread::scope(|scope| {
        let waiting = scope.spawn(|| try_start(&agent));
        wait_for_pool(&hub, |pool| pool.queued == 1);
        assert_eq!(try_start(&agent).reason, Some(Reason::LimitExceeded));
        assert_eq!(agent.try_start(json!({})).reason, Some(Reason::LimitExceeded));
        hub.owner.start_isolated();
        succeeded(stop(&agent, &first));
        succeeded(waiting.join().unwrap());
    });
    agent.start_isolated();
}

#[test]
fn a_start_that_one_worker_turns_away_runs_once_on_another() {
    let hub = TestService::start();
    let invite = invite_pool(&hub, POOL, None);
    let [roomy, small] = [new_worker(&invite, 9), new_worker(&invite, 1)];
    wait_for_pool(&hub, |pool| pool.free == 10);
    // It finds this out only when it reads the file, which is at the start.
    roomy.local.start_isolated();
    roomy.local.home.configure("max-desktops = 1");

    succeeded(try_start(&hub.owner));
    assert_eq!((roomy.local.platform.isolated_count(), small.local.platform.isolated_count()), (1, 1));
}

#[test]
fn a_draining_worker_takes_nothing_new_and_leaves_after_its_last_session() {
    let hub = TestService::start();
    let invite = invite_pool(&hub, POOL, None);
    let draining = new_worker(&invite, 9);
    let old = succeeded(try_start(&hub.owner));
    let _fresh = new_worker(&invite, 1);
    draining.lending.drain();
    wait_for_pool(&hub, |pool| (pool.workers, pool.free) == (2, 1));

    succeeded(try_start(&hub.owner));
    succeeded(hub.owner.type_text(&old, "still"));
    assert_eq!(draining.local.platform.isolated_count(), 1);
    assert_eq!(stop(&hub.owner, &old).cleanup.unwrap().complete, Some(true));
    draining.wait_for_status(|status| !status.running);
    assert_eq!(machines(&hub).len(), 3, "this machine, the pool and one worker");
    assert_eq!(hub.owner.observe(&old).reason, Some(Reason::AgentStopped));
}

#[test]
fn a_worker_that_stays_away_is_forgotten_and_has_destroyed_its_desktops() {
    let hub = TestService::start();
    hub.home.configure("[pools]\ngrace-seconds = 4");
    let relay = Relay::to(&hub);
    let worker = new_worker(&invite_pool(&hub, POOL, Some(&relay)), 1);
    let started = succeeded(try_start(&hub.owner));
    let desktop = worker.local.platform.isolated(0);

    let cut = interrupt_typing(&hub.owner, &desktop, &started, || relay.cut());
    assert_eq!(receipt(&cut).status, ReceiptStatus::Unknown);
    let lost = hub.owner.wait_for_state(&started, SessionState::Closed);
    assert_eq!(lost.state_reason, Some(Reason::WorkerLost));
    let cleanup = lost.cleanup.unwrap();
    assert_eq!((cleanup.complete, cleanup.released, cleanup.resolution), (None, None, None));
    assert_eq!(machines(&hub).len(), 2, "this machine and the pool");
    desktop.wait_until(|state| state.is_gone);

    let again = hub.owner.type_text(&started, "abcdefghij");
    assert_eq!((again.reason, receipt(&again).status), (Some(Reason::WorkerLost), ReceiptStatus::Unknown));
    assert_eq!(typed(&desktop), "abc");
    relay.restore();
    worker.wait_for_status(|status| !status.registered);
}

#[test]
fn a_call_waits_for_a_worker_that_is_back_in_a_moment() {
    let hub = TestService::start();
    let relay = Relay::to(&hub);
    let _worker = new_worker(&invite_pool(&hub, POOL, Some(&relay)), 1);
    let started = succeeded(try_start(&hub.owner));
    relay.cut();
    hub.owner.wait_for_state(&started, SessionState::Paused);
    relay.restore();
    succeeded(hub.owner.observe(&started));
}

#[test]
fn revoking_a_pool_ends_its_workers_its_sessions_and_its_invite() {
    let hub = TestService::start();
    let invite = invite_pool(&hub, POOL, None);
    let worker = new_worker(&invite, 1);
    succeeded(try_start(&hub.owner));

    let revoked = hub.owner.run(Command::RevokeMachine(POOL.into()));
    assert_eq!(revoked["sessions"][0]["state_reason"], "worker_lost");
    worker.wait_for_status(|status| !status.running && status.quiescent);
    assert_eq!(worker.join(&invite, isolated_only()).unwrap_err().reason, Reason::Unauthorized);
    assert_eq!(machines(&hub).len(), 1);
}

#[test]
fn a_stop_on_one_worker_bars_the_agent_from_the_pool_until_the_hub_s_resume() {
    let hub = TestService::start();
    let invite = invite_pool(&hub, POOL, None);
    let stopping = new_worker(&invite, 9);
    let started = succeeded(try_start(&hub.owner));
    let _other = new_worker(&invite, 1);
    stopping.local.stop_all();
    hub.owner.wait_for_state(&started, SessionState::Closed);

    for _ in 0..2 {
        assert_eq!(try_start(&hub.owner).reason, Some(Reason::UserStopped));
    }
    assert_eq!(hub.owner.run(Command::Stable(StableCommand::Status))["stopped_clients"], 1);
    hub.owner.run(Command::Resume(None));
    succeeded(try_start(&hub.owner));
    assert_eq!(stopping.local.platform.isolated_count(), 2);
}
