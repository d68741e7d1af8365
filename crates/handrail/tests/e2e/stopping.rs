use handrail_testkit::processes::Signal;
use handrail_testkit::{Agent, Probe, Rig};
use serde_json::{Value, json};

use crate::{long_text, probe_session, rig, text_of, typing};

const KEYS_BEFORE: usize = 51;

/// The probe holds still inside a key's handler, so "before" and "after" the fence are exact.
fn begin_long_typing(agent: &mut Agent, probe: &mut Probe) -> u64 {
    probe.at_key(KEYS_BEFORE, "freeze");
    let call = agent.begin_act(typing(&long_text()));
    probe.wait_for("frozen");
    call
}

fn begin_shift_drag(agent: &mut Agent, probe: &mut Probe) -> u64 {
    let call = agent.begin_act(handrail_testkit::shift_drag(agent.seen.centre("Canvas")));
    probe.wait_for("button_down");
    assert_eq!(probe.x_server().held(), 2);
    call
}

fn wait_until_closed(rig: &Rig, session: &str) -> Value {
    let mut mcp = rig.mcp(&[]);
    loop {
        let status = mcp
            .call("computer_session", json!({"op": "status", "session": session, "wait_ms": 30_000}))
            .ok()
            .json;
        if status["state"] != "stopping" {
            assert_eq!((&status["state"], &status["cleanup"]["complete"]), (&json!("closed"), &json!(true)));
            return status;
        }
    }
}

#[test]
fn a_cancelled_call_stops_typing_and_leaves_the_session_usable() {
    let (_rig, mut agent, mut probe) = probe_session();
    let call = begin_long_typing(&mut agent, &mut probe);
    agent.mcp.cancel(call);
    let resent = agent.act(typing(&long_text())).fails_with("cancelled");
    probe.thaw();
    let arrived = text_of(&probe.state()["note"]).len();
    assert!(arrived <= KEYS_BEFORE + 16, "{arrived}");
    assert_eq!(
        json!([resent.json["receipt"]["duplicate"], resent.step(0)["sent"], resent.json["state"]]),
        json!([true, arrived, "active"])
    );
    agent.observe(json!({})).ok();
    agent.act(typing("!")).ok();
    assert_eq!(probe.state()["note"], format!("{}!", &long_text()[..arrived]));
}

#[test]
fn a_batch_s_deadline_ends_only_the_batch() {
    let (_rig, mut agent, mut probe) = probe_session();
    let mut arguments = agent.act_arguments(typing(&"a".repeat(100_000)));
    arguments["timeout_ms"] = 1_500.into();
    let reply = agent.call("computer_act", arguments).fails_with("timeout");
    assert_eq!(reply.step(0)["sent"].as_u64().unwrap_or(0), text_of(&probe.state()["note"]).len() as u64);
    agent.act(typing("!")).ok();
}

#[test]
fn stop_ends_typing_reads_back_the_release_and_leaves_no_process() {
    let (rig, mut agent, mut probe) = probe_session();
    let family = rig.service().unwrap().descendants();
    let call = begin_long_typing(&mut agent, &mut probe);
    let cleanup = rig.json(&["stop", &agent.session])["sessions"][0]["cleanup"].clone();
    assert!(family.len() >= 7 && family.iter().all(|process| process.is_gone()), "{family:?}");
    let measured = json!({"no_inflight_input": true, "released": true, "devices_unchanged": true, "app_drained": false, "complete": true, "checks": {}});
    assert_eq!(cleanup, measured);

    let reply = agent.finish(call).fails_with("user_stopped");
    assert!(reply.step(0)["sent"].as_u64().unwrap() <= KEYS_BEFORE as u64 + 16);
    assert!(reply.json.get("observation").is_none() && reply.png.is_empty(), "no frame leaves after a Stop");
    agent.observe(json!({})).fails_with("user_stopped");
    agent.export("anything").fails_with("user_stopped");
}

#[test]
fn pause_lets_go_of_a_drag_and_resume_starts_a_new_generation() {
    let (rig, mut agent, mut probe) = probe_session();
    let call = begin_shift_drag(&mut agent, &mut probe);
    rig.json(&["pause"]);
    assert_eq!(probe.x_server().held(), 0);
    let reply = agent.finish(call).fails_with("user_paused");
    assert_eq!(
        json!([reply.json["receipt"]["input_outcome"], reply.step(0)["may_have_dropped"]]),
        json!(["released_verified", true])
    );
    agent.observe(json!({})).fails_with("user_paused");

    assert_eq!(rig.json(&["resume"])["sessions"][0]["generation"], 3);
    agent.act(typing("old")).refused_with("stale_observation");
    agent.act(typing("new")).ok();
    assert_eq!(probe.state()["note"], "new");
}

#[test]
fn a_killed_or_frozen_guardian_s_successor_releases_the_drag() {
    let (rig, mut agent, mut probe) = probe_session();
    for (signal, generation) in [(Signal::KILL, 2), (Signal::STOP, 3)] {
        let guardian = rig.service().unwrap().descendant(1, "guardian");
        let call = begin_shift_drag(&mut agent, &mut probe);
        guardian.signal(signal);
        let reply = agent.finish(call).fails_with("guardian_lost").json;
        assert_eq!(
            json!([reply["state"], reply["generation"], reply["receipt"]["input_outcome"]]),
            json!(["active", generation, "released_verified"])
        );
        assert!(guardian.is_gone() && probe.x_server().held() == 0);
        agent.seen.tree = agent.observe(json!({})).ok().tree;
    }
    agent.act(typing("on")).ok();
}

#[test]
fn a_killed_guardian_s_successor_restores_the_keymap_and_the_locks() {
    let (rig, mut agent, mut probe) = probe_session();
    let x = probe.x_server();
    let keymap = x.keymap();
    x.set_locks(true, 0);
    probe.at_key(3, "freeze");
    let call = agent.begin_act(typing(&String::from_iter(('一'..).take(60))));
    probe.wait_for("frozen");
    assert!(x.keymap() != keymap && !x.caps_lock());
    rig.service().unwrap().descendant(1, "guardian").signal(Signal::KILL);
    agent.finish(call).fails_with("guardian_lost");
    assert!(x.keymap() == keymap && x.caps_lock() && x.held() == 0);
}

#[test]
fn the_guardian_lets_go_when_the_service_freezes() {
    let (rig, mut agent, mut probe) = probe_session();
    let (service, [x, _]) = (rig.service().unwrap(), agent.seen.centre("Canvas"));
    let call = begin_shift_drag(&mut agent, &mut probe);
    service.signal(Signal::STOP);
    assert!(probe.wait_for("button_up")["at"][0].as_i64().unwrap() < x + 200, "the drag ran to its end");
    service.signal(Signal::CONT);
    agent.finish(call).fails_with("timeout");
    assert_eq!(probe.x_server().held(), 0);
}

#[test]
fn a_client_that_exits_or_is_killed_takes_its_sessions_and_no_others() {
    let rig = rig();
    let (mut bystander, mut bystander_probe) = rig.agent_with_probe(json!({}));
    for is_killed in [false, true] {
        let others: Vec<i32> =
            rig.service().unwrap().descendants().iter().map(|process| process.pid).collect();
        let (mut agent, mut probe) = rig.agent_with_probe(json!({}));
        let mut family = rig.service().unwrap().descendants();
        family.retain(|process| !others.contains(&process.pid));
        begin_long_typing(&mut agent, &mut probe);
        if is_killed {
            agent.mcp.kill();
        } else {
            assert!(agent.mcp.hang_up().success());
        }
        let status = wait_until_closed(&rig, &agent.session);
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
    let rig = rig();
    let start = json!({"op": "start"});
    let mut agent = Agent::start(rig.mcp(&[]), json!({}));
    agent.op("stop").ok();
    agent.mcp.call("computer_session", start.clone()).ok();
    rig.json(&["stop"]);
    agent.mcp.meta = json!({"handrail/turn": "a name found later"});
    let refused = agent.mcp.call("computer_session", start.clone()).fails_with("user_stopped");
    assert!(text_of(&refused.json["next"]).contains("handrail resume"));
    rig.mcp(&[]).call("computer_session", start.clone()).ok();
    rig.json(&["resume"]);
    agent.mcp.call("computer_session", start).ok();
}

#[test]
fn a_stopped_turn_stays_stopped_across_a_restart_and_the_next_starts_fresh() {
    let rig = rig();
    let start_in = |turn| {
        let mut mcp = rig.mcp(&[]);
        mcp.meta = json!({"handrail/conversation": "chat", "handrail/turn": turn});
        (mcp.call("computer_session", json!({"op": "start"})), mcp)
    };
    let _running = start_in("1");
    rig.json(&["stop"]);
    rig.end_service(Signal::KILL);
    start_in("1").0.fails_with("user_stopped");
    start_in("2").0.ok();
}

#[test]
fn stop_does_not_wait_for_a_frozen_display_server() {
    let (rig, mut agent, _probe) = probe_session();
    let display = rig.service().unwrap().descendant(0, "Xvfb");
    display.signal(Signal::STOP);
    let look = agent.mcp.begin("computer_observe", json!({"session": agent.session}));
    let cleanup = rig.json(&["stop"])["sessions"][0]["cleanup"].clone();
    assert_eq!(
        json!([cleanup["released"], cleanup["complete"], cleanup["resolution"]]),
        json!([null, true, "absence_verified"])
    );
    assert!(cleanup["checks"]["released"].is_string() && display.is_gone());
    agent.finish(look).fails_with("user_stopped");
}

#[test]
fn a_desktop_whose_display_dies_closes_its_session() {
    let (rig, agent, mut probe) = probe_session();
    rig.service().unwrap().descendant(0, "Xvfb").signal(Signal::KILL);
    probe.wait_for_end();
    assert_eq!(wait_until_closed(&rig, &agent.session)["state_reason"], "capture_lost");
}

#[test]
fn a_pause_while_the_app_starts_keeps_the_desktop() {
    let rig = rig();
    let listener = Probe::prepare(&rig.scratch.path().join("probe"));
    let mut mcp = rig.mcp(&["--share", "probe"]);
    let call =
        mcp.begin("computer_session", json!({"op": "start", "app": format!("{} --wait", Probe::COMMAND)}));
    let mut probe = Probe::accept(&listener);
    rig.json(&["pause"]);
    probe.thaw();
    let session = mcp.finish(call).fails_with("user_paused").json["session"].clone();
    rig.json(&["resume"]);
    mcp.call("computer_observe", json!({"session": session})).ok().window("Probe");
}
