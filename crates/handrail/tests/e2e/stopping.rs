//! Stop, pause, cancellation and lost processes end input, and release what is held.

use handrail_testkit::processes::Signal;
use handrail_testkit::{Instance, McpAgent, Probe};
use serde_json::{Value, json};

use crate::{as_text, long_text, new_instance, probe_session, typing};

/// How many keys reach the probe before a test interrupts the typing.
const KEYS_BEFORE: usize = 51;

/// Starts typing a long text, and returns the call once the probe has frozen at key [`KEYS_BEFORE`].
///
/// The probe freezes inside that key's handler, so it is exact which keys came before the interruption.
fn begin_long_typing(agent: &mut McpAgent, probe: &mut Probe) -> u64 {
    probe.run_at_key(KEYS_BEFORE, "freeze");
    let call = agent.begin_act(typing(&long_text()));
    probe.wait_for("frozen");
    call
}

/// Starts a long drag on the probe's canvas, and returns the call once Shift and the left button are down.
fn begin_shift_drag(agent: &mut McpAgent, probe: &mut Probe) -> u64 {
    let call = agent.begin_act(handrail_testkit::shift_drag(agent.latest.centre("Canvas")));
    probe.wait_for("button_down");
    assert_eq!(probe.x_server().held_count(), 2);
    call
}

/// Waits for a session to finish stopping, asserts that it closed with complete cleanup, and returns its status.
fn wait_until_closed(instance: &Instance, session: &str) -> Value {
    let mut mcp = instance.mcp(&[]);
    loop {
        let status = mcp
            .call("computer_session", json!({"op": "status", "session": session, "wait_ms": 30_000}))
            .ok()
            .json;
        if status["state"] != "stopping" {
            assert_eq!(status["state"], "closed");
            assert_eq!(status["cleanup"]["complete"], true);
            return status;
        }
    }
}

#[test]
fn a_cancelled_call_stops_typing_and_leaves_the_session_usable() {
    let (_instance, mut agent, mut probe) = probe_session();
    let call = begin_long_typing(&mut agent, &mut probe);
    agent.mcp.cancel(call);
    let resent = agent.act(typing(&long_text())).fails_with("cancelled");
    probe.thaw();
    let arrived = as_text(&probe.state()["note"]).len();
    assert!(arrived <= KEYS_BEFORE + 16, "{arrived}");
    assert_eq!(resent.json["receipt"]["duplicate"], true);
    assert_eq!(resent.step(0)["sent"], arrived);
    assert_eq!(resent.json["state"], "active");
    agent.observe(json!({})).ok();
    agent.act(typing("!")).ok();
    assert_eq!(probe.state()["note"], format!("{}!", &long_text()[..arrived]));
}

#[test]
fn a_batch_s_deadline_ends_only_the_batch() {
    let (_instance, mut agent, mut probe) = probe_session();
    let mut arguments = agent.act_arguments(typing(&"a".repeat(100_000)));
    arguments["timeout_ms"] = 1_500.into();
    let reply = agent.call("computer_act", arguments).fails_with("timeout");
    assert_eq!(reply.step(0)["sent"].as_u64().unwrap_or(0), as_text(&probe.state()["note"]).len() as u64);
    agent.act(typing("!")).ok();
}

#[test]
fn stop_ends_typing_reads_back_the_release_and_leaves_no_process() {
    let (instance, mut agent, mut probe) = probe_session();
    let family = instance.service().unwrap().descendants();
    let call = begin_long_typing(&mut agent, &mut probe);
    let cleanup = instance.json(&["stop", &agent.session])["sessions"][0]["cleanup"].clone();
    assert!(family.len() >= 7 && family.iter().all(|process| process.is_gone()), "{family:?}");
    let measured = json!({
        "no_inflight_input": true,
        "released": true,
        "devices_unchanged": true,
        "app_drained": false,
        "complete": true,
        "checks": {},
    });
    assert_eq!(cleanup, measured);

    let reply = agent.finish(call).fails_with("user_stopped");
    assert!(reply.step(0)["sent"].as_u64().unwrap() <= KEYS_BEFORE as u64 + 16);
    assert!(reply.json.get("observation").is_none() && reply.png.is_empty(), "no frame leaves after a Stop");
    agent.observe(json!({})).fails_with("user_stopped");
    agent.export("anything").fails_with("user_stopped");
}

#[test]
fn pause_lets_go_of_a_drag_and_resume_starts_a_new_generation() {
    let (instance, mut agent, mut probe) = probe_session();
    let call = begin_shift_drag(&mut agent, &mut probe);
    instance.json(&["pause"]);
    assert_eq!(probe.x_server().held_count(), 0);
    let reply = agent.finish(call).fails_with("user_paused");
    assert_eq!(reply.json["receipt"]["input_outcome"], "released_verified");
    assert_eq!(reply.step(0)["may_have_dropped"], true);
    agent.observe(json!({})).fails_with("user_paused");

    assert_eq!(instance.json(&["resume"])["sessions"][0]["generation"], 3);
    agent.act(typing("old")).refused_with("stale_observation");
    agent.act(typing("new")).ok();
    assert_eq!(probe.state()["note"], "new");
}

#[test]
fn a_killed_or_frozen_guardian_s_successor_releases_the_drag() {
    let (instance, mut agent, mut probe) = probe_session();
    for (signal, generation) in [(Signal::KILL, 2), (Signal::STOP, 3)] {
        let guardian = instance.service().unwrap().descendant(1, "guardian");
        let call = begin_shift_drag(&mut agent, &mut probe);
        guardian.signal(signal);
        let reply = agent.finish(call).fails_with("guardian_lost").json;
        assert_eq!(reply["state"], "active");
        assert_eq!(reply["generation"], generation);
        assert_eq!(reply["receipt"]["input_outcome"], "released_verified");
        assert!(guardian.is_gone() && probe.x_server().held_count() == 0);
        agent.latest.tree = agent.observe(json!({})).ok().tree;
    }
    agent.act(typing("on")).ok();
}

#[test]
fn a_killed_guardian_s_successor_restores_the_keymap_and_the_locks() {
    let (instance, mut agent, mut probe) = probe_session();
    let x = probe.x_server();
    let keymap = x.keymap();
    x.set_locks(true, 0);
    probe.run_at_key(3, "freeze");
    let call = agent.begin_act(typing(&String::from_iter(('一'..).take(60))));
    probe.wait_for("frozen");
    assert!(x.keymap() != keymap && !x.caps_lock());
    instance.service().unwrap().descendant(1, "guardian").signal(Signal::KILL);
    agent.finish(call).fails_with("guardian_lost");
    assert!(x.keymap() == keymap && x.caps_lock() && x.held_count() == 0);
}

#[test]
fn the_guardian_lets_go_when_the_service_freezes() {
    let (instance, mut agent, mut probe) = probe_session();
    let service = instance.service().unwrap();
    let [x, _] = agent.latest.centre("Canvas");
    let call = begin_shift_drag(&mut agent, &mut probe);
    service.signal(Signal::STOP);
    assert!(probe.wait_for("button_up")["at"][0].as_i64().unwrap() < x + 200, "the drag ran to its end");
    service.signal(Signal::CONT);
    agent.finish(call).fails_with("timeout");
    assert_eq!(probe.x_server().held_count(), 0);
}

#[test]
fn a_client_that_exits_or_is_killed_takes_its_sessions_and_no_others() {
    let instance = new_instance();
    let (mut bystander, mut bystander_probe) = instance.agent_with_probe(json!({}));
    for is_killed in [false, true] {
        let others: Vec<i32> =
            instance.service().unwrap().descendants().iter().map(|process| process.pid).collect();
        let (mut agent, mut probe) = instance.agent_with_probe(json!({}));
        let mut family = instance.service().unwrap().descendants();
        family.retain(|process| !others.contains(&process.pid));
        begin_long_typing(&mut agent, &mut probe);
        if is_killed {
            agent.mcp.kill();
        } else {
            assert!(agent.mcp.close_input().success());
        }
        let status = wait_until_closed(&instance, &agent.session);
        assert_eq!(status["state_reason"], "controller_lost");
        assert!(
            status["receipt"]["steps"][0]["sent"].as_u64().unwrap() <= KEYS_BEFORE as u64 + 16,
            "{status}"
        );
        assert!(family.len() >= 7 && family.iter().all(|process| process.is_gone()), "{family:?}");
    }
    bystander.act(typing("whole")).ok();
    assert_eq!(bystander_probe.state()["note"], "whole");
}

#[test]
fn a_stopped_client_starts_nothing_until_the_owner_resumes() {
    let instance = new_instance();
    let start = json!({"op": "start"});
    let mut agent = McpAgent::start(instance.mcp(&[]), json!({}));
    agent.session_op("stop").ok();
    agent.mcp.call("computer_session", start.clone()).ok();
    instance.json(&["stop"]);
    agent.mcp.meta = json!({"handrail/turn": "a name found later"});
    let refused = agent.mcp.call("computer_session", start.clone()).fails_with("user_stopped");
    assert!(as_text(&refused.json["next"]).contains("handrail resume"));
    instance.mcp(&[]).call("computer_session", start.clone()).ok();
    instance.json(&["resume"]);
    agent.mcp.call("computer_session", start).ok();
}

#[test]
fn a_stopped_turn_stays_stopped_across_a_restart_and_the_next_starts_fresh() {
    let instance = new_instance();
    let start_in = |turn| {
        let mut mcp = instance.mcp(&[]);
        mcp.meta = json!({"handrail/conversation": "chat", "handrail/turn": turn});
        (mcp.call("computer_session", json!({"op": "start"})), mcp)
    };
    let _running = start_in("1");
    instance.json(&["stop"]);
    instance.end_service(Signal::KILL);
    start_in("1").0.fails_with("user_stopped");
    start_in("2").0.ok();
}

#[test]
fn stop_does_not_wait_for_a_frozen_display_server() {
    let (instance, mut agent, _probe) = probe_session();
    let display = instance.service().unwrap().descendant(0, "Xvfb");
    display.signal(Signal::STOP);
    let look = agent.mcp.begin("computer_observe", json!({"session": agent.session}));
    let cleanup = instance.json(&["stop"])["sessions"][0]["cleanup"].clone();
    assert_eq!(cleanup["released"], json!(null));
    assert_eq!(cleanup["complete"], true);
    assert_eq!(cleanup["resolution"], "absence_verified");
    assert!(cleanup["checks"]["released"].is_string() && display.is_gone());
    agent.finish(look).fails_with("user_stopped");
}

#[test]
fn a_desktop_whose_display_dies_closes_its_session() {
    let (instance, agent, mut probe) = probe_session();
    instance.service().unwrap().descendant(0, "Xvfb").signal(Signal::KILL);
    probe.wait_for_end();
    assert_eq!(wait_until_closed(&instance, &agent.session)["state_reason"], "capture_lost");
}

#[test]
fn a_pause_while_the_app_starts_keeps_the_desktop() {
    let instance = new_instance();
    let listener = Probe::prepare(&instance.scratch.path().join("probe"));
    let mut mcp = instance.mcp(&["--share", "probe"]);
    let call =
        mcp.begin("computer_session", json!({"op": "start", "app": format!("{} --wait", Probe::COMMAND)}));
    let mut probe = Probe::accept(&listener);
    instance.json(&["pause"]);
    probe.thaw();
    let session = mcp.finish(call).fails_with("user_paused").json["session"].clone();
    instance.json(&["resume"]);
    mcp.call("computer_observe", json!({"session": session})).ok().window("Probe");
}
