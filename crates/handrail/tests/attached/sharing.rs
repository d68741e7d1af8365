//! Several sessions on one screen.

use serde_json::json;

use crate::{Fixture, start_arguments, typing};

#[test]
fn one_full_session_shares_with_others_and_their_ends_leave_it_whole() {
    let mut fixture = Fixture::unattended();
    let mut typist = fixture.agent("full");
    fixture.client().call("computer_session", start_arguments("full")).fails_with("desktop_busy");
    let mut watcher = fixture.agent("observe");
    let mut helper = fixture.agent("semantic");
    let call = fixture.begin_shift_drag(&mut typist);
    let queued = helper.begin_act(json!([{"action": "set_value", "name": "Name", "text": "queued"}]));
    watcher.observe(json!({})).ok();
    assert_eq!(watcher.session_op("stop").ok().json["cleanup"]["complete"], true);
    assert_eq!(fixture.probe.state()["name"], "", "the drag has the whole desktop");
    assert_eq!(fixture.x_server.held_count(), 2, "the drag has the whole desktop");
    fixture.instance.json(&["stop", &helper.session]);
    helper.finish(queued).refused_with("user_stopped");
    assert_eq!(fixture.x_server.held_count(), 2);

    typist.mcp.cancel(call);
    fixture.probe.wait_for("button_up");
    typist.act(json!([{"action": "wait", "ms": 1}]));
    typist.act(typing("whole")).ok();
    assert_eq!(fixture.probe.state()["name"], "");
    assert_eq!(fixture.probe.state()["note"], "whole");
}

#[test]
fn semantic_sessions_in_unrelated_windows_proceed_side_by_side() {
    let mut fixture = Fixture::unattended();
    let mut first = fixture.agent("semantic");
    let mut other_probe = fixture.desktop.open_probe();
    let mut second = fixture.agent("semantic");
    // The probe holds still inside this call, so the first session keeps its window's turn.
    let slow = first.begin_act(json!([{"action": "append_text", "name": "Short", "text": "!"}]));
    fixture.probe.wait_for("frozen");
    second.act(json!([{"action": "set_value", "name": "Name", "text": "meanwhile"}])).ok();
    fixture.probe.thaw();
    first.finish(slow).ok();
    assert_eq!(other_probe.state()["name"], "meanwhile");
}

#[test]
fn what_only_an_isolated_desktop_does_is_refused_before_any_input() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    agent
        .act(json!([{"action": "type", "text": "a"}, {"action": "launch", "app": "mousepad --help"}]))
        .refused_with("not_found");
    agent.act(json!([{"action": "key", "keys": "ctrl+alt+End"}])).refused_with("access_denied");
    agent.export(".bashrc").fails_with("unsupported_operation");
    agent
        .mcp
        .call("computer_session", json!({"op": "start", "desktop": "attached", "app": "mousepad"}))
        .fails_with("invalid_request");
    fixture.probe.assert_got_no_input();
}

#[test]
fn lowered_policy_reaches_a_running_session() {
    let fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    fixture.instance.write("home/config.toml", "[policy]\naccess = 'semantic'\n");
    agent.act(typing("a")).refused_with("stale_observation");
    agent.act(typing("a")).refused_with("access_denied");
    fixture.instance.write("home/config.toml", "");
    agent.act(typing("a")).refused_with("access_denied");
    agent.act(json!([{"action": "set_value", "name": "Name", "text": "still"}])).ok();
}
