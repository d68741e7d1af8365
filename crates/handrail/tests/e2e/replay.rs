//! An act that is sent again never runs twice.

use handrail_testkit::processes::Signal;
use serde_json::json;

use super::probe_session;
use crate::{long_text, typing};

#[test]
fn a_long_type_that_is_sent_again_while_it_runs_is_typed_once() {
    let (_instance, mut agent, mut probe) = probe_session();
    probe.run_at_key(50, "freeze");
    let first = agent.begin_act(typing(&long_text()));
    probe.wait_for("frozen");
    let second = agent.begin_act(typing(&long_text()));
    probe.thaw();
    let first = agent.finish(first).ok();
    let mut second = agent.finish(second).ok();
    assert_eq!(second.json["receipt"]["duplicate"].take(), true);
    second.json["receipt"]["duplicate"] = false.into();
    assert_eq!(second.json["receipt"], first.json["receipt"]);
    assert_eq!(probe.state()["note"], long_text());
}

#[test]
fn an_act_spends_every_observation_and_a_refusal_spends_none() {
    let (_instance, mut agent, mut probe) = probe_session();
    let first = agent.act_arguments(typing("a"));
    let mut refused = agent.act_arguments(typing("a"));
    refused["actions"] = json!([{"action": "press", "name": "Absent"}]);
    for _ in 0..6 {
        agent.call("computer_act", refused.clone()).refused_with("target_missing");
    }
    let unused = agent.act_arguments(typing("b"));
    agent.call("computer_act", first).ok();
    agent.call("computer_act", refused).refused_with("stale_observation");
    agent.call("computer_act", unused).refused_with("stale_observation");
    assert_eq!(probe.state()["note"], "a");
}

#[test]
fn a_duplicate_is_known_in_another_spelling_after_a_stop_and_after_a_restart() {
    let (instance, mut agent, _probe) = probe_session();
    let mut arguments = agent.act_arguments(json!([{"action": "key", "keys": "a", "repeat": 2}]));
    agent.call("computer_act", arguments.clone()).ok();
    arguments["actions"] = r#"{"repeat": "2", "keys": "a", "ms": null, "action": "key"}"#.into();
    instance.json(&["stop"]);
    assert_eq!(agent.call("computer_act", arguments.clone()).ok().json["receipt"]["duplicate"], true);

    instance.end_service(Signal::KILL);
    let reply = instance.mcp(&[]).call("computer_act", arguments).ok();
    assert_eq!(reply.json["receipt"]["duplicate"], true);
    assert_eq!(reply.step(0)["sent"], 2);
}

#[test]
fn an_act_whose_service_died_is_unknown_and_is_not_run_again() {
    let (instance, mut agent, mut probe) = probe_session();
    let arguments = agent.act_arguments(typing(&long_text()));
    probe.run_at_key(50, "freeze");
    let call = agent.mcp.begin("computer_act", arguments.clone());
    probe.wait_for("frozen");
    instance.service().unwrap().signal(Signal::KILL);
    assert_eq!(agent.finish(call).fails_with("outcome_unknown").json["receipt"]["status"], "unknown");
    let again = agent.call("computer_act", arguments).fails_with("outcome_unknown").json;
    let state = if instance.has_attached_desktop() { "quarantined" } else { "closed" };
    assert_eq!(again["receipt"]["status"], "unknown");
    assert_eq!(again["receipt"]["duplicate"], true);
    assert_eq!(again["state"], state);
}

#[test]
fn after_a_call_that_was_never_answered_the_session_may_look_but_not_act() {
    let (instance, mut agent, mut probe) = probe_session();
    let reply = agent
        .act(json!([{"action": "append_text", "name": "Short", "text": "!"}]))
        .fails_with("outcome_unknown");
    assert_eq!(reply.json["receipt"]["status"], "unknown");
    probe.thaw();
    agent.observe(json!({})).ok();
    agent.act(typing("more")).refused_with("outcome_unknown");
    assert!(
        instance.has_attached_desktop() || !agent.exported_bytes(".config/gtk-3.0/settings.ini").is_empty()
    );
    assert_eq!(probe.state()["note"], "");
}
