//! Each kind of action has the effect on the application that it promises.

use serde_json::{Value, json};

use crate::{new_instance, probe_session};

#[test]
fn semantic_actions_change_the_application_without_pointer_or_keys() {
    let (_instance, mut agent, mut probe) = probe_session();
    let pointer = probe.x_server().pointer_position();
    let reply = agent.act(json!([
        {"action": "set_value", "name": "Name", "text": "Zoë"},
        {"action": "press", "name": "Agree", "expect": {"name": "Agree", "checked": true}},
        {"action": "select", "name": "Colour", "option": "Blue"},
        {"action": "set_value", "name": "Amount", "text": "42"},
        {"action": "press", "name": "ok", "role": "button", "expect": {"name": "Waiting", "gone": true}},
        {"action": "menu", "items": ["File", "Export", "As Text"]},
    ]));
    let effects: Value = (0..6).map(|step| reply.step(step)["effect"].clone()).collect();
    assert_eq!(
        effects,
        json!(["verified", "verified", "verified", "verified", "verified", "unverified"]),
        "{reply:?}"
    );
    let state = probe.state();
    assert_eq!(state["name"], "Zoë");
    assert_eq!(state["agree"], true);
    assert_eq!(state["colour"], "Blue");
    assert_eq!(state["amount"], 42);
    assert_eq!(probe.field_of_each("chosen", "name"), json!(["As Text…"]));
    assert_eq!(probe.logged("key_down").len(), 0);
    assert_eq!(probe.x_server().pointer_position(), pointer);
}

#[test]
fn clicks_carry_their_button_count_and_modifiers() {
    let (_instance, mut agent, mut probe) = probe_session();
    let [x, y] = agent.latest.centre("Canvas");
    agent
        .act(json!([
            {"action": "click", "x": x, "y": y, "count": 2, "modifiers": ["SHIFT", "ctrl"]},
            {"action": "click", "name": "Canvas", "button": "middle"},
            {"action": "click", "x": x + 30, "y": y, "button": "back"},
        ]))
        .ok();
    assert_eq!(probe.field_of_each("button_down", "button"), json!([1, 1, 2, 8]));
    assert_eq!(probe.field_of_each("button_down", "at"), json!([[x, y], [x, y], [x, y], [x + 30, y]]));
    assert_eq!(
        probe.field_of_each("button_up", "held"),
        json!([["shift", "ctrl"], ["shift", "ctrl"], [], []])
    );
    assert_eq!(probe.logged("double_click").len(), 1);
    assert_eq!(probe.x_server().held_count(), 0);
}

#[test]
fn moves_scrolls_and_drags_go_where_they_are_told() {
    let (_instance, mut agent, mut probe) = probe_session();
    let [x, y] = agent.latest.centre("Canvas");
    let moved = agent
        .act(json!([
            {"action": "move", "x": x, "y": y},
            {"action": "scroll", "name": "Canvas", "dy": 2, "dx": -1},
        ]))
        .ok();
    assert_eq!(moved.json["observation"]["cursor"], json!([x, y]));
    assert_eq!(probe.field_of_each("scroll", "direction"), json!(["down", "down", "left"]));

    let path = json!([[x - 100, y], [x, y + 20], [x + 100, y - 20]]);
    agent.act(json!([{"action": "drag", "path": path, "modifiers": "shift"}])).ok();
    assert_eq!(probe.field_of_each("button_down", "at"), json!([path[0]]));
    assert_eq!(probe.field_of_each("button_up", "at"), json!([path[2]]));
    assert_eq!(probe.field_of_each("button_up", "held"), json!([["shift"]]));
    assert!(probe.logged("motion").iter().any(|motion| motion["held"] == json!(["shift"])));
}

#[test]
fn keys_are_read_in_any_vendor_s_spelling() {
    let (_instance, mut agent, mut probe) = probe_session();
    agent
        .act(json!([
            {"action": "key", "keys": "CTRL+A"},
            {"action": "key", "keys": "ARROWLEFT", "repeat": 2},
            {"action": "key", "keys": "Page_Down"},
            {"action": "key", "keys": "KP_0"},
            {"action": "key", "keys": "F13"},
            {"action": "key", "keys": "shift", "ms": 50},
        ]))
        .ok();
    let keys = json!(["Control_L", "a", "Left", "Left", "Page_Down", "KP_0", "F13", "Shift_L"]);
    assert_eq!(probe.field_of_each("key_down", "key"), keys);
    assert_eq!(probe.logged("key_down")[1]["held"], json!(["ctrl"]));
    assert_eq!(probe.x_server().held_count(), 0);
}

#[test]
fn windows_are_focused_placed_and_closed() {
    let (_instance, mut agent, mut probe) = probe_session();
    probe.run_until("open_other", json!([]), "other_focused");
    let observed = agent.observe(json!({})).ok();
    let main = &observed.window("Probe")["id"];
    let other = &observed.window("Other")["id"];
    let reply = agent
        .act(json!([
            {"action": "place", "window": other, "box": [700, 100, 1100, 400]},
            {"action": "focus", "window": main},
            {"action": "type", "text": "back"},
        ]))
        .ok();
    assert_eq!(reply.window("Other")["box"], json!([700, 100, 1100, 400]));
    assert_eq!(reply.step(0)["effect"], "verified");
    assert_eq!(probe.state()["note"], "back");
    let closed = agent.act(json!([{"action": "close", "window": other}])).ok();
    assert_eq!(closed.json["observation"]["windows"].as_array().unwrap().len(), 1);
}

#[test]
fn an_expect_decides_the_effect_and_a_failed_one_ends_the_batch() {
    let (_instance, mut agent, mut probe) = probe_session();
    let already = agent.act(json!([{"action": "press", "name": "OK", "expect": {"title": "Probe"}}])).ok();
    assert_eq!(already.step(0)["effect"], "unverified");
    let never = json!([
        {"action": "press", "name": "OK", "expect": {"name": "Name", "value": "never"}},
        {"action": "type", "text": "x"},
    ]);
    let reply = agent.act(never).fails_with("expectation_failed");
    let steps = json!([
        {"action": "press", "done": true, "effect": "not_satisfied"},
        {"action": "type", "done": false},
    ]);
    assert_eq!(reply.json["receipt"]["steps"], steps);
    assert_eq!(probe.state()["note"], "");
}

#[test]
fn semantic_access_refuses_raw_input_and_presses_that_nothing_could_confirm() {
    let instance = new_instance();
    let (mut agent, mut probe) = instance.agent_with_probe(json!({"access": "semantic"}));
    let with_a_key =
        json!([{"action": "set_value", "name": "Name", "text": "a"}, {"action": "key", "keys": "a"}]);
    agent.act(with_a_key).refused_with("access_denied").detail_contains("actions[1]");
    agent.act(json!([{"action": "press", "name": "OK"}])).refused_with("ambiguous_effect");
    agent
        .act(json!([{"action": "press", "name": "OK", "expect": {"name": "Waiting"}}]))
        .refused_with("ambiguous_effect");
    probe.assert_got_no_input();
    assert_eq!(probe.state()["name"], "");
    agent.act(json!([{"action": "press", "name": "OK", "expect": {"name": "Done"}}])).ok();
    let status = agent.session_op("status").ok().json;
    assert_eq!(
        status["capabilities"],
        json!(["wait", "press", "append_text", "select", "menu", "focus", "set_value"])
    );
    assert_eq!(status["receipt"]["steps"][0]["effect"], "verified");
}

#[test]
fn a_wrong_role_is_told_the_right_one_and_a_mistyped_one_is_not_gone() {
    let mut instance = crate::new_instance();
    let mut agent = instance.open_app("mousepad", "textbox");
    agent
        .act(json!([{"action": "click", "name": "File", "role": "button"}]))
        .fails_with("target_missing")
        .detail_contains("has the role menu");
    agent
        .act(json!([{"action": "select", "role": "textbox", "option": "Any"}]))
        .fails_with("target_missing")
        .detail_contains("use set_value");
    let cases = [
        (json!({"name": "File", "role": "mneu", "gone": true}), false),
        (json!({"name": "File", "role": "button", "gone": true}), true),
        (json!({"role": "textbx", "gone": true}), false),
        (json!({"role": "entry", "gone": true}), false),
        (json!({"role": "", "gone": true}), false),
        (json!({"role": "color chooser", "gone": true}), true),
        (json!({"role": "animation", "gone": true}), true),
    ];
    for (expect, is_gone) in cases {
        let mut arguments = json!({"timeout_ms": 1500, "actions": [{"action": "wait", "expect": expect}]});
        arguments["observation"] = agent.latest.json["observation"]["id"].clone();
        assert_eq!(agent.call("computer_act", arguments).json["reason"].is_null(), is_gone, "{expect}");
    }
}
