//! A lent screen: consent, the owner's ceiling, and Stop from either end.

use handrail_testkit::person::Colour;
use handrail_testkit::wait_until;
use serde_json::json;

use crate::{Fixture, assert_duplicate, start_arguments, typing};

#[test]
fn a_file_is_edited_and_saved_at_semantic_and_raw_input_works_only_at_full() {
    let mut fixture = Fixture::lending("full");
    let note = fixture.desktop.home().join("note.txt");
    std::fs::write(&note, "first").unwrap();
    let mut agent = fixture.agent("semantic");
    let [x, y] = agent.latest.centre("Canvas");
    let raw = json!([
        {"action": "key", "keys": "a"},
        {"action": "drag", "path": [[x, y], [x + 50, y]]},
        {"action": "scroll", "x": x, "y": y, "dy": 1},
    ]);
    for action in raw.as_array().unwrap() {
        agent.act(json!([action])).refused_with("access_denied");
    }
    fixture.probe.assert_got_no_input();
    fixture.hub.mcp(&[]).call("computer_session", start_arguments("observe")).fails_with("desktop_busy");
    assert_eq!(fixture.hub.machine("pc")["quiescent"], false);

    fixture.desktop.run(&["mousepad", "note.txt"]);
    wait_until("Mousepad shows", || agent.observe(json!({})).tree.contains("value=\"first\""));
    let page = agent.latest.element("value=\"first\"");
    agent
        .act(json!([
            {"action": "append_text", "element": page, "text": ", then 你好", "expect": {"title": "*"}},
            {"action": "menu", "items": ["File", "Save"], "expect": {"title": "*", "gone": true}},
        ]))
        .ok();
    assert_eq!(std::fs::read_to_string(&note).unwrap(), "first, then 你好");
    assert_eq!(agent.session_op("stop").ok().json["cleanup"]["complete"], true);
    assert_eq!(fixture.hub.machine("pc")["quiescent"], true);

    let mut agent = fixture.agent("full");
    let [probe, editor] = ["Probe", "note.txt"].map(|title| agent.latest.window(title)["id"].clone());
    agent.act(json!([{"action": "close", "window": editor}, {"action": "focus", "window": probe}])).ok();
    agent.act(raw).ok();
    assert_eq!(fixture.probe.state()["note"], "a");
    assert_eq!(fixture.probe.field_of_each("button_up", "button"), json!([1]));
    assert_eq!(fixture.probe.field_of_each("scroll", "direction"), json!(["down"]));
    assert!(!fixture.hub.home.join("evidence").read_dir().is_ok_and(|mut kept| kept.next().is_some()));
}

#[test]
fn the_prompt_is_the_owner_s_and_only_the_indicator_resumes() {
    let fixture = Fixture::lending("semantic");
    let person = fixture.desktop.person();
    let mut mcp = fixture.hub.mcp(&[]);
    mcp.call("computer_session", start_arguments("full"))
        .fails_with("access_denied")
        .detail_contains("semantic");
    mcp.call("computer_session", json!({"op": "start", "machine": "pc"}))
        .fails_with("access_denied")
        .detail_contains("no isolated");
    let denied = mcp.begin("computer_session", start_arguments("observe"));
    person.wait_for_button(Colour::Green);
    fixture.desktop.person().save_screenshot("lent");
    person.click_button(Colour::Red);
    assert!(mcp.finish(denied).fails_with("consent_denied").png.is_empty());

    let mut agent = fixture.agent("observe");
    fixture.hub.json(&["pause"]);
    fixture.hub.json(&["resume"]);
    assert_eq!(fixture.pc.session_status(&agent.session)["state"], "paused");
    agent.observe(json!({})).fails_with("user_paused");
    wait_until("the person resumes", || {
        if let Some(resume) = person.find_button(Colour::Green) {
            person.click(resume);
        }
        fixture.pc.session_status(&agent.session)["state"] == "active"
    });
    agent.observe(json!({})).ok();
    person.click(person.wait_for_button(Colour::Red));
    assert_eq!(fixture.hub.wait_for_state(&agent.session, "closed")["state_reason"], "user_stopped");
    agent.mcp.call("computer_session", start_arguments("observe")).fails_with("user_stopped");
}

#[test]
fn unknown_and_offline_machines_are_errors_and_no_other_desktop_stands_in() {
    let mut fixture = Fixture::lending("full");
    fixture.join.close_input();
    wait_until("the hub knows", || fixture.hub.machine("pc")["connected"] == false);
    fixture.hub.invite("invited", &[]);
    let mut command = fixture.hub.command(&["mcp"]);
    command.envs(fixture.desktop.environment());
    let mut mcp = handrail_testkit::McpClient::with_handshake(command, "2025-06-18");
    for (machine, reason) in [
        ("pc", "machine_unavailable"),
        ("invited", "machine_unavailable"),
        ("PC", "machine_unknown"),
        ("", "machine_unknown"),
    ] {
        for desktop in ["attached", "isolated"] {
            mcp.call("computer_session", json!({"op": "start", "machine": machine, "desktop": desktop}))
                .fails_with(reason);
        }
    }
    assert_eq!(fixture.hub.json(&["status"])["sessions"], json!([]));
    assert_eq!(fixture.desktop.person().find_button(Colour::Red), None);
}

#[test]
fn a_lowered_level_stops_input_that_is_already_queued() {
    let mut fixture = Fixture::lending("full");
    let mut agent = fixture.agent("full");
    let act =
        agent.act_arguments(json!([{"action": "key", "keys": "shift", "ms": 10_000}, typing("queued")[0]]));
    let call = agent.mcp.begin("computer_act", act.clone());
    fixture.probe.wait_for("key_down");
    fixture.hub.json(&["machines", "set", "pc", "--screen", "semantic"]);
    assert_eq!(fixture.desktop.x_server().held_count(), 0);
    assert_eq!(agent.finish(call).fails_with("access_denied").json["receipt"]["status"], "interrupted");
    assert_duplicate(&mut agent.mcp, act);
    agent.observe(json!({})).ok();
    agent.act(typing("later")).refused_with("access_denied");
    assert_eq!(fixture.probe.state()["note"], "");

    fixture.hub.json(&["machines", "set", "pc", "--screen", "full"]);
    assert_eq!(agent.session_op("status").json["access"], "semantic", "raising it gives nothing back");
    fixture.hub.json(&["machines", "set", "pc", "--screen", "none"]);
    assert_eq!(
        [&fixture.hub, &fixture.pc].map(|end| end.session_status(&agent.session)["state"].clone()),
        ["closed", "closed"]
    );
}

#[test]
fn the_hub_s_stop_is_proven_by_the_lender_and_a_hang_up_ends_the_session() {
    let mut fixture = Fixture::lending("full");
    let mut agent = fixture.agent("full");
    let (call, act) = fixture.begin_shift_drag(&mut agent);
    let stopped = fixture.hub.json(&["stop"])["sessions"][0].clone();
    assert_eq!(stopped["machine"], "pc");
    assert_eq!(stopped["state"], "closed");
    assert_eq!(stopped["cleanup"]["released"], true);
    assert_eq!(fixture.desktop.x_server().held_count(), 0);
    assert!(agent.finish(call).fails_with("user_stopped").png.is_empty());
    assert_duplicate(&mut agent.mcp, act);

    let mut next = fixture.agent("observe");
    next.mcp.close_input();
    assert_eq!(fixture.pc.wait_for_state(&next.session, "closed")["state_reason"], "controller_lost");
}
