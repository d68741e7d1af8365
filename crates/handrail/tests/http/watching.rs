//! Watching an isolated desktop, and taking it over.

use serde_json::json;

use crate::{new_instance, probe_session, read_status, typing};

#[test]
fn a_takeover_pauses_the_agent_passes_the_person_s_input_and_keeps_no_record_of_it() {
    let (instance, mut agent, mut probe) = probe_session();
    let person = instance.http_client("person", &["admin", "--watch"]);
    let input = agent.path("input");
    let [x, y] = agent.latest.centre("Password");
    let sign_in = |generation| {
        let actions = json!([{"action": "click", "x": x, "y": y}, {"action": "type", "text": "MARKER"}]);
        person.post(&input, json!({"generation": generation, "actions": actions}))
    };
    sign_in(1).fails(409, "desktop_busy");
    let call = agent.begin_shift_drag(&mut probe);
    let generation =
        person.post(&agent.path("take_over"), json!({})).ok()["sessions"][0]["generation"].as_u64().unwrap();
    assert_eq!(read_status(&call), 409);
    assert_eq!(probe.x_server().held_count(), 0);
    agent.post("observe", json!({})).fails(409, "user_intervened");

    let pictures_kept = || instance.home.join("evidence").read_dir().unwrap().count();
    let kept = pictures_kept();
    let before = person.get(&agent.path("frame")).ok();
    sign_in(generation - 1).fails(409, "stale_generation");
    sign_in(generation).ok();
    let launch = json!({"generation": generation, "actions": [{"action": "launch", "app": "true"}]});
    person.post(&input, launch).fails(400, "unsupported_operation");
    assert_eq!(probe.state()["password"], "MARKER");
    let after = person.get(&agent.path(&format!("frame?seen={}", before["revision"]))).ok();
    assert!(after["frame"]["image"].is_string() && after["revision"] != before["revision"]);
    assert!(pictures_kept() == kept && !instance.everything_stored().contains("MARKER"));

    person.post("resume", json!({"session_id": agent.session})).ok();
    sign_in(generation).fails(409, "desktop_busy");
    agent.act(typing("old")).fails(409, "stale_observation");
    person.post("stop", json!({})).ok();
    person.get(&agent.path("frame")).fails(409, "user_stopped");
}

#[test]
fn the_owner_s_screen_is_neither_shown_nor_sent_input() {
    let mut instance = new_instance().with_serve_flags(&["--listen", "0"]).with_attached_desktop();
    let agent = instance.http_client("agent", &["agent"]);
    let person = instance.http_client("person", &["admin", "--watch"]);
    let mut probe = instance.desktop().open_probe();
    let agent = agent.start(json!({"desktop": "attached"}));
    let generation = person.post("pause", json!({})).ok()["sessions"][0]["generation"].clone();
    for response in [
        person.get(&agent.path("frame")),
        person.post(&agent.path("take_over"), json!({})),
        person.post(&agent.path("input"), json!({"generation": generation, "actions": typing("x")})),
    ] {
        response.fails(400, "unsupported_operation");
    }
    probe.assert_got_no_input();
}

#[test]
fn revoking_a_watcher_ends_its_input_on_another_s_session() {
    let (instance, agent, mut probe) = probe_session();
    let person = instance.http_client("person", &["admin", "--watch"]);
    let generation =
        person.post(&agent.path("take_over"), json!({})).ok()["sessions"][0]["generation"].clone();
    let actions =
        json!([{"action": "key", "keys": "shift", "ms": 10_000}, {"action": "type", "text": "late"}]);
    let body = json!({"generation": generation, "actions": actions}).to_string();
    let call = person.begin("POST", &agent.path("input"), body.len(), &body);
    probe.wait_for("key_down");
    instance.json(&["token", "revoke", "person"]);
    assert_eq!(probe.x_server().held_count(), 0);
    assert_eq!(read_status(&call), 409);
    assert_eq!(probe.state()["note"], "");
}
