//! Input goes where the agent aimed, or nowhere.

use serde_json::{Value, json};

use super::probe_session;
use crate::{as_text, typing};

/// Returns a batch that clicks at this point.
fn click_at([x, y]: [i64; 2]) -> Value {
    json!([{"action": "click", "x": x, "y": y}])
}

#[test]
fn a_point_in_a_window_that_has_moved_is_refused() {
    let (_instance, mut agent, mut probe) = probe_session();
    probe.run_until("move", json!([25, 30]), "moved");
    agent.act(click_at(agent.latest.centre("Canvas"))).refused_with("target_changed");
    probe.assert_got_no_input();
}

#[test]
fn a_covered_point_is_refused_and_a_partly_covered_element_is_clicked_where_it_shows() {
    let (_instance, mut agent, mut probe) = probe_session();
    let canvas = agent.latest.element("Canvas");
    probe.run_until("open_other", json!([200, 20]), "other_focused");
    let reply = agent.act(click_at(agent.latest.centre("Canvas"))).refused_with("target_occluded");
    let other = as_text(&reply.window("Other")["id"]).to_owned();
    reply.detail_contains(&other);
    probe.assert_got_no_input();
    agent.act(json!([{"action": "click", "element": canvas}])).ok();
    assert_eq!(probe.field_of_each("button_down", "button"), json!([1]));
}

#[test]
fn a_control_that_takes_another_s_place_is_never_pressed_for_it() {
    let (_instance, mut agent, mut probe) = probe_session();
    let ok = agent.latest.element("\"OK\"");
    let point = agent.latest.centre("\"OK\"");
    probe.run_until("insert_before_ok", json!([]), "intruder_placed");
    agent.act(click_at(point)).refused_with("target_changed");
    agent.act(json!([{"action": "press", "element": ok}, {"action": "click", "element": ok}])).ok();
    assert_eq!(probe.field_of_each("pressed", "name"), json!(["OK", "OK"]));
}

#[test]
fn a_name_must_match_exactly_one_element() {
    let (_instance, mut agent, mut probe) = probe_session();
    let twin = agent.latest.element("Twin");
    agent
        .act(json!([{"action": "press", "name": "Twin"}]))
        .refused_with("ambiguous_target")
        .detail_contains(&twin);
    agent.act(json!([{"action": "press", "name": "Hidden banner"}])).refused_with("target_missing");
    agent
        .act(json!([{"action": "type", "text": "a"}, {"action": "press", "element": "e999"}]))
        .refused_with("target_missing");
    probe.assert_got_no_input();
    agent.act(json!([{"action": "press", "element": twin}])).ok();
    assert_eq!(probe.field_of_each("pressed", "name"), json!(["Twin"]));
}

#[test]
fn a_batch_ends_before_an_unseen_window_and_the_window_behind_a_modal_one_is_refused() {
    let (_instance, mut agent, mut probe) = probe_session();
    let ok = agent.latest.element("\"OK\"");
    let reply = agent
        .act(json!([{"action": "click", "name": "Ask"}, {"action": "type", "text": "blind"}]))
        .fails_with("window_appeared");
    let dialog = as_text(&reply.window("Question")["id"]);
    agent
        .act(json!([{"action": "press", "element": ok}]))
        .refused_with("target_occluded")
        .detail_contains(dialog);
    agent.act(json!([{"action": "press", "name": "Yes"}])).ok();
    assert_eq!(probe.field_of_each("answered", "text"), json!([""]));
    assert_eq!(probe.field_of_each("pressed", "name"), json!(["Ask"]));
}

#[test]
fn the_batch_follows_a_named_dialog_and_then_its_parent() {
    let (_instance, mut agent, mut probe) = probe_session();
    agent
        .act(json!([
            {"action": "press", "name": "Ask", "expect": {"title": "Question"}},
            {"action": "type", "text": "inside"},
            {"action": "press", "name": "Yes", "expect": {"title": "Question", "gone": true}},
            {"action": "type", "text": "outside"},
        ]))
        .ok();
    assert_eq!(probe.field_of_each("answered", "text"), json!(["inside"]));
    assert_eq!(probe.state()["note"], "outside");
}

#[test]
fn keys_are_refused_for_a_window_without_the_focus_and_semantic_actions_leave_it_behind() {
    let (_instance, mut agent, mut probe) = probe_session();
    let main = agent.latest.window("Probe")["id"].clone();
    probe.run_until("open_other", json!([]), "other_focused");
    agent.act(typing("lost")).refused_with("focus_changed");
    agent.observe(json!({"window": main})).ok();
    agent.act(typing("lost")).refused_with("foreground_required");
    probe.assert_got_no_input();
    let reply = agent.act(json!([{"action": "set_value", "name": "Name", "text": "quiet"}])).ok();
    assert_eq!(reply.window("Other")["active"], true);
    assert_eq!(reply.json["observation"]["window"], main);
}

#[test]
fn a_click_lands_on_what_a_scaled_windowed_or_zoomed_picture_shows() {
    let (_instance, mut agent, mut probe) = probe_session();
    let main = agent.latest.window("Probe")["id"].clone();
    let [x, y] = agent.latest.centre("\"OK\"");
    let views = [
        json!({"region": [x - 20, y - 20, x + 200, y + 50]}),
        json!({"max_size": 400}),
        json!({"window": main, "max_size": 300}),
    ];
    for view in views {
        let point = agent.observe(view).ok().centre("\"OK\"");
        assert_ne!(point, [x, y]);
        agent.act(click_at(point)).ok();
    }
    assert_eq!(probe.field_of_each("pressed", "name"), json!(["OK", "OK", "OK"]));
}

#[test]
fn a_frozen_application_still_gives_a_picture_and_is_sent_nothing() {
    let (_instance, mut agent, mut probe) = probe_session();
    probe.freeze();
    let observed = agent.observe(json!({})).ok();
    assert!(!observed.png.is_empty() && observed.tree.contains("[partial tree"), "{observed:?}");
    agent.act(typing("lost")).refused_with("app_unresponsive");
    probe.thaw();
    probe.assert_got_no_input();
}

#[test]
fn a_control_laid_over_the_target_in_its_own_window_is_never_clicked() {
    let (_instance, mut agent, mut probe) = probe_session();
    probe.run_until("cover_ok", json!([]), "button_placed");
    let reply = agent.act(click_at(agent.latest.centre("\"OK\""))).refused_with("target_changed");
    agent
        .act(json!([{"action": "click", "name": "OK"}]))
        .refused_with("target_occluded")
        .detail_contains(&reply.element("Cover"));
    probe.assert_got_no_input();
}

#[test]
fn keys_meant_for_a_dialog_that_had_closed_do_not_go_to_its_parent() {
    let (_instance, mut agent, mut probe) = probe_session();
    agent.act(json!([{"action": "press", "name": "Ask", "expect": {"title": "Question"}}])).ok();
    probe.run_until("close_dialog", json!([]), "answered");
    handrail_testkit::wait_until("the dialog has gone", || probe.state()["focused"] == true);
    agent
        .act(json!([{"action": "wait", "ms": 1}, {"action": "type", "text": "secret"}]))
        .refused_with("target_missing");
    assert_eq!(probe.state()["note"], "");
}

#[test]
fn a_drag_is_refused_if_where_it_would_drop_has_been_covered() {
    let (_instance, mut agent, mut probe) = probe_session();
    let [x, y] = agent.latest.centre("Canvas");
    probe.run_until("open_other", json!([]), "other_focused");
    agent.act(json!([{"action": "drag", "path": [[x, y], [900, 300]]}])).refused_with("target_occluded");
    probe.assert_got_no_input();
}
