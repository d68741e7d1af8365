//! The routes that take Anthropic's and OpenAI's computer-use calls as their models write them.

use std::sync::atomic::{AtomicU32, Ordering};

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use handrail_testkit::{HttpAgent, Probe};
use serde_json::{Value, json};

use crate::probe_session;

/// Returns a call id that has not been used before.
fn new_call_id() -> String {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed))
}

/// Returns the body for the `anthropic` route, with these inputs as calls of the single tool or of the toolset.
fn anthropic_calls(inputs: Value, as_toolset: bool) -> Value {
    let mut calls = Vec::new();
    for input in inputs.as_array().unwrap() {
        let mut block = json!({
            "type": "tool_use",
            "id": new_call_id(),
            "name": "computer",
            "input": input,
            "caller": {"type": "direct"},
        });
        if as_toolset {
            block["name"] = block["input"].as_object_mut().unwrap().remove("action").unwrap();
            block["toolset_name"] = "computer".into();
        }
        calls.push(block);
    }
    json!({"calls": calls})
}

/// Returns one of OpenAI's `computer_call` items, with these actions.
fn openai_call(actions: Value) -> Value {
    json!({"type": "computer_call", "id": "cu_1", "call_id": new_call_id(), "status": "completed", "pending_safety_checks": [], "action": null, "actions": actions})
}

/// Posts these inputs as calls of Anthropic's single tool, and returns the reply.
fn post_anthropic(agent: &mut HttpAgent, inputs: Value) -> Value {
    agent.post("anthropic", anthropic_calls(inputs, false)).ok()
}

/// Returns an array with the value at this JSON pointer in each of the reply's results, or null where there is none.
fn pick_from_results(reply: &Value, pointer: &str) -> Value {
    reply["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

/// Returns one field of the probe's latest event of this kind.
fn field_of_last(probe: &mut Probe, event: &str, field: &str) -> Value {
    probe.field_of_each(event, field).as_array().unwrap().last().unwrap().clone()
}

#[test]
fn every_anthropic_action_reaches_the_application_in_both_forms() {
    for as_toolset in [false, true] {
        let (_instance, mut agent, mut probe) = probe_session();
        let [x, y] = agent.latest.centre("Canvas");
        let calls = anthropic_calls(
            json!([
                {"action": "type", "text": "héllo!!!"},
                {"action": "key", "text": "BackSpace", "repeat": 2},
                {"action": "key", "text": "Return KP_0"},
                {"action": "hold_key", "text": "shift", "duration": 0.05},
                {"action": "wait", "duration": 0},
                {"action": "left_click", "coordinate": [x, y], "text": "ctrl+shift"},
                {"action": "mouse_move", "coordinate": [x + 30, y]},
                {"action": "middle_click"},
                {"action": "double_click", "coordinate": [x + 60, y]},
                {"action": "triple_click", "coordinate": [x + 90, y], "text": null},
                {"action": "scroll", "coordinate": [x, y], "scroll_direction": "left", "scroll_amount": 2},
                {"action": "left_click_drag", "start_coordinate": [x, y], "coordinate": [x - 80, y]},
                {"action": "cursor_position"},
                {"action": "zoom", "region": [0, 0, 200, 100]},
                {"action": "screenshot"},
            ]),
            as_toolset,
        );
        let reply = agent.post("anthropic", calls.clone()).ok();
        assert_eq!(reply["receipt"]["status"], "completed", "{}", reply["detail"]);
        assert_eq!(
            pick_from_results(&reply, "/tool_use_id"),
            pick_from_results(&json!({"results": calls["calls"]}), "/id")
        );
        assert_eq!(reply["results"][0].get("toolset_name").is_some(), as_toolset);
        assert_eq!(
            pick_from_results(&reply, "/content/0/type").as_array().unwrap()[11..],
            ["text", "text", "image", "image"]
        );
        assert_eq!(reply["results"][12]["content"][0]["text"], format!("X={},Y={y}", x - 80));
        let zoomed =
            BASE64_STANDARD.decode(reply["results"][13]["content"][0]["source"]["data"].as_str().unwrap());
        let header = png::Decoder::new(Cursor::new(zoomed.unwrap())).read_header_info().unwrap().size();
        assert_eq!(header, (1280, 640));
        assert_eq!(probe.state()["note"], "héllo!\n0");
        assert_eq!(probe.field_of_each("button_down", "button"), json!([1, 2, 1, 1, 1, 1, 1, 1]));
        assert_eq!(probe.field_of_each("button_down", "held")[0], json!(["shift", "ctrl"]));
        assert_eq!(probe.field_of_each("button_down", "at")[1], json!([x + 30, y]));
        assert_eq!(probe.field_of_each("scroll", "direction"), json!(["left", "left"]));

        post_anthropic(&mut agent, json!([{"action": "zoom", "region": [0, 0, 200, 100]}]));
        post_anthropic(&mut agent, json!([{"action": "right_click", "coordinate": [x, y]}]));
        assert_eq!(
            field_of_last(&mut probe, "button_down", "at"),
            json!([x, y]),
            "a zoom leaves the coordinates"
        );
        assert_eq!(field_of_last(&mut probe, "button_down", "button"), 3, "a zoom leaves the coordinates");
    }
}

#[test]
fn down_moves_and_up_become_one_drag_across_responses() {
    let (instance, mut agent, mut probe) = probe_session();
    let [x, y] = agent.latest.centre("Canvas");
    let down = post_anthropic(
        &mut agent,
        json!([{"action": "mouse_move", "coordinate": [x, y]}, {"action": "left_mouse_down"}]),
    );
    assert!(down["results"][1]["content"][0]["text"].as_str().unwrap().contains("Nothing is sent yet"));
    post_anthropic(
        &mut agent,
        json!([{"action": "mouse_move", "coordinate": [x + 50, y + 20]}, {"action": "screenshot"}]),
    );
    assert_eq!(probe.field_of_each("button_down", "at"), json!([]));
    assert_eq!(probe.x_server().held_count(), 0);
    let up = post_anthropic(
        &mut agent,
        json!([{"action": "mouse_move", "coordinate": [x + 100, y]}, {"action": "left_mouse_up"}]),
    );
    assert_eq!(up["receipt"]["steps"][0]["action"], "drag");
    assert_eq!(probe.field_of_each("button_down", "at"), json!([[x, y]]));
    assert_eq!(probe.field_of_each("button_up", "at"), json!([[x + 100, y]]));

    let down = anthropic_calls(
        json!([{"action": "wait", "duration": 0}, {"action": "left_mouse_down", "coordinate": [x, y]}]),
        false,
    );
    for _ in 0..2 {
        assert!(
            agent.post("anthropic", down.clone()).ok()["results"][1]
                .to_string()
                .contains("Nothing is sent yet")
        );
    }
    instance.json(&["pause"]);
    instance.json(&["resume"]);
    post_anthropic(&mut agent, json!([{"action": "screenshot"}]));
    assert_eq!(
        post_anthropic(&mut agent, json!([{"action": "left_mouse_up"}]))["results"][0]["is_error"],
        true
    );
    assert_eq!(probe.field_of_each("button_down", "button"), json!([1]));
}

#[test]
fn a_resent_response_is_a_duplicate_also_after_newer_pictures_and_a_stop() {
    let (instance, mut agent, mut probe) = probe_session();
    let first = anthropic_calls(json!([{"action": "type", "text": "a"}]), false);
    let second = json!({"calls": [openai_call(json!([{"type": "type", "text": "b"}]))]});
    for is_duplicate in [false, true] {
        for (route, calls) in [("anthropic", &first), ("openai", &second)] {
            assert_eq!(agent.post(route, calls.clone()).ok()["receipt"]["duplicate"], is_duplicate);
        }
    }
    let mut changed = first.clone();
    changed["calls"][0]["input"]["text"] = "c".into();
    assert_eq!(agent.post("anthropic", changed).ok()["reason"], "invalid_request");
    post_anthropic(&mut agent, json!([{"action": "type", "text": "a"}]));
    assert_eq!(probe.state()["note"], "aba");

    instance.json(&["stop"]);
    assert_eq!(agent.post("anthropic", first).json()["receipt"]["duplicate"], true);
    let stopped = agent
        .post("anthropic", anthropic_calls(json!([{"action": "screenshot"}]), false))
        .fails(409, "user_stopped");
    assert_eq!(pick_from_results(&stopped.json, "/is_error"), json!([true]));
}

#[test]
fn a_bad_call_stops_all_before_any_runs_and_a_failure_skips_the_rest() {
    let (_instance, mut agent, mut probe) = probe_session();
    let typed = json!({"action": "type", "text": "x"});
    for bad in [
        json!({"action": "teleport"}),
        json!({"action": "left_click", "coordinate": [9_000, 1]}),
        json!({"action": "left_click", "coordinate": "MARKER"}),
        json!({"action": "key", "text": "MARKER"}),
        json!({"action": "hold_key", "text": "a", "duration": 11}),
        json!({"action": "scroll", "scroll_amount": 1}),
    ] {
        let reply = post_anthropic(&mut agent, json!([typed, bad, typed]));
        assert_eq!(pick_from_results(&reply, "/is_error"), json!([true, true, true]));
        assert_eq!(reply["receipt"]["input_outcome"], "not_dispatched");
        assert!(!reply.to_string().contains("MARKER"));
    }
    agent
        .post("anthropic", json!({"calls": [{"name": "computer", "input": {}}]}))
        .fails(400, "invalid_request")
        .detail_contains("id");
    probe.assert_got_no_input();

    let [ask, canvas] = ["\"Ask\"", "Canvas"]
        .map(|name| json!({"action": "left_click", "coordinate": agent.latest.centre(name)}));
    let reply = post_anthropic(&mut agent, json!([ask, {"action": "wait", "duration": 1}, canvas, typed]));
    assert_eq!(pick_from_results(&reply, "/is_error")[0], json!(null));
    assert_eq!(pick_from_results(&reply, "/is_error")[3], true);
    assert_eq!(reply["receipt"]["status"], "interrupted");
    assert!(pick_from_results(&reply, "/content/0/type").as_array().unwrap().contains(&"image".into()));
    assert_eq!(probe.field_of_each("button_down", "at"), json!([]));
}

#[test]
fn every_openai_action_reaches_the_application() {
    let (_instance, mut agent, mut probe) = probe_session();
    let [x, y] = agent.latest.centre("Canvas");
    let mut preview = openai_call(Value::Null);
    preview["action"] = json!({"type": "type", "text": "ac"});
    let batch = openai_call(json!([
        {"type": "keypress", "keys": ["ARROWLEFT"]},
        {"type": "keypress", "keys": ["SHIFT", "B"]},
        {"type": "click", "button": "wheel", "x": x, "y": y, "keys": ["CTRL"]},
        {"type": "double_click", "x": x + 40, "y": y, "keys": null},
        {"type": "move", "x": x, "y": y},
        {"type": "scroll", "x": x, "y": y, "scroll_x": -20, "scroll_y": 300},
        {"type": "drag", "path": [{"x": x, "y": y}, {"x": x + 70, "y": y + 5}]},
        {"type": "wait"},
        {"type": "screenshot"},
    ]));
    let reply = agent.post("openai", json!({"calls": [preview, batch]})).ok();
    assert_eq!(
        pick_from_results(&reply, "/call_id"),
        json!([preview["call_id"], batch["call_id"]]),
        "{}",
        reply["detail"]
    );
    assert!(
        reply["results"][1]["output"]["image_url"]
            .as_str()
            .unwrap()
            .starts_with("data:image/png;base64,iVBOR")
    );
    assert_eq!(probe.state()["note"], "aBc");
    assert_eq!(probe.field_of_each("button_down", "button"), json!([2, 1, 1, 1]));
    assert_eq!(probe.field_of_each("button_down", "held")[0], json!(["ctrl"]));
    assert_eq!(field_of_last(&mut probe, "button_up", "at"), json!([x + 70, y + 5]));
    let mut turns: Vec<String> = serde_json::from_value(probe.field_of_each("scroll", "direction")).unwrap();
    turns.sort();
    assert_eq!(turns, ["down", "down", "down", "left"]);
}

#[test]
fn a_pending_safety_check_runs_nothing_until_the_caller_acknowledges_it() {
    let (_instance, mut agent, mut probe) = probe_session();
    let checks = json!([{"id": "sc_1", "code": "malicious_instructions", "message": "Look first"}]);
    let mut call = openai_call(json!([{"type": "type", "text": "x"}]));
    call["pending_safety_checks"] = checks.clone();
    let refused = agent
        .post("openai", json!({"calls": [call], "acknowledged_safety_checks": [{"id": "sc_other"}]}))
        .ok();
    assert_eq!(refused["reason"], "person_required");
    assert_eq!(pick_from_results(&refused, "/status"), json!(["incomplete", null]));
    assert_eq!(pick_from_results(&refused, "/role"), json!([null, "user"]));
    assert_eq!(refused["results"][0].get("acknowledged_safety_checks"), None);
    probe.assert_got_no_input();

    let allowed = agent.post("openai", json!({"calls": [call], "acknowledged_safety_checks": checks})).ok();
    assert_eq!(allowed["results"][0]["acknowledged_safety_checks"], checks);
    assert_eq!(probe.state()["note"], "x");
}

#[test]
fn a_refused_response_posted_again_is_not_run_on_the_picture_that_its_refusal_brought() {
    let (instance, mut agent, mut probe) = probe_session();
    let calls = json!({"calls": [openai_call(json!([{"type": "type", "text": "x"}]))]});
    instance.json(&["pause"]);
    instance.json(&["resume"]);
    for _ in 0..2 {
        assert_eq!(agent.post("openai", calls.clone()).ok()["reason"], "stale_observation");
    }
    let mut for_a_browser = anthropic_calls(json!([{"action": "type", "text": "x"}]), true);
    for_a_browser["calls"][0]["toolset_name"] = "browser".into();
    assert_eq!(agent.post("anthropic", for_a_browser).ok()["reason"], "invalid_request");
    probe.assert_got_no_input();
}
