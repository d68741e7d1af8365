//! Typed text arrives exactly, on any keyboard layout.

use std::time::Duration;

use serde_json::json;

use super::probe_session;
use crate::{as_text, long_text, typing};

const WORLD: &str = "héllo wörld — 你好 Привет 😀 É";

#[test]
fn typed_and_appended_text_is_exact() {
    let (_instance, mut agent, mut probe) = probe_session();
    let typed = agent.act(typing(WORLD)).ok();
    assert_eq!(*typed.step(0), json!({"action": "type", "done": true, "sent": 27, "effect": "verified"}));
    assert_eq!(typed.json["receipt"]["input_outcome"], "released_verified");
    let appended = agent.act(json!([{"action": "append_text", "name": "Note", "text": WORLD}])).ok();
    assert_eq!(appended.step(0)["effect"], "verified");
    assert_eq!(probe.state()["note"], WORLD.repeat(2));
}

#[test]
fn every_ascii_character_is_exact_on_every_layout_and_group_with_caps_lock_on_and_off() {
    let (_instance, mut agent, mut probe) = probe_session();
    let x = probe.x_server();
    let text = format!("<>|~^`{}éß--help $(id)", String::from_iter(' '..='~'));
    for (layout, group) in [("us", 0), ("de", 0), ("pt", 0), ("us,ru", 0), ("us,ru", 1)] {
        probe.run("set_layout", json!([layout]));
        let keymap = x.keymap();
        for caps in [true, false] {
            probe.run("set_note", json!([""]));
            x.set_locks(caps, group);
            agent.act(typing(&text)).ok();
            assert_eq!(probe.state()["note"], text, "{layout}");
            assert_eq!(x.caps_lock(), caps);
            assert_eq!(x.layout_group(), group);
            assert_eq!(x.held_count(), 0);
            assert!(x.keymap() == keymap, "{layout}");
        }
    }
}

#[test]
fn both_kinds_of_line_end_are_one_enter() {
    let (_instance, mut agent, mut probe) = probe_session();
    assert_eq!(agent.act(typing("a\nb\tc")).ok().step(0)["sent"], 5);
    assert_eq!(agent.act(typing("a\r\nb\tc")).ok().step(0)["sent"], 6);
    assert_eq!(probe.state()["note"], "a\nb\tca\nb\tc");
}

#[test]
fn characters_outside_the_keymap_survive_a_stalled_application_and_the_keymap_is_restored() {
    let (_instance, mut agent, mut probe) = probe_session();
    let x = probe.x_server();
    let text = String::from_iter(('一'..).take(60));
    let keymap = x.keymap();
    probe.run_at_key(3, "freeze");
    let call = agent.begin_act(typing(&text));
    probe.wait_for("frozen");
    assert_ne!(x.keymap(), keymap);
    // The stall is the input here, not a wait for anything.
    std::thread::sleep(Duration::from_secs(1));
    probe.thaw();
    agent.finish(call).ok();
    assert_eq!(probe.state()["note"], text);
    assert_eq!(x.keymap(), keymap);
}

#[test]
fn no_key_reaches_a_window_that_takes_the_focus() {
    let (_instance, mut agent, mut probe) = probe_session();
    probe.run_at_key(50, "open_other");
    let reply = agent.act(typing(&long_text())).fails_with("focus_changed");
    assert_eq!(reply.json["receipt"]["status"], "interrupted");
    assert_eq!(reply.step(0)["sent"], as_text(&probe.state()["note"]).len());
    assert!(probe.logged("key_down").iter().all(|key| key["window"] == "Probe"));
}

#[test]
fn a_control_character_is_refused_before_any_key() {
    let (_instance, mut agent, mut probe) = probe_session();
    agent.act(typing("ab\u{1b}c")).refused_with("unsupported_character").detail_contains("character 3");
    probe.assert_got_no_input();
}

#[test]
fn text_that_a_field_cuts_short_is_not_called_verified() {
    let (_instance, mut agent, _probe) = probe_session();
    let set = agent
        .act(json!([{"action": "set_value", "name": "Short", "text": "12345"}]))
        .fails_with("expectation_failed");
    assert_eq!(set.step(0)["effect"], "not_satisfied");
    let typed = agent
        .act(json!([{"action": "click", "name": "Short"}, {"action": "type", "text": "678"}]))
        .fails_with("expectation_failed");
    assert_eq!(typed.step(1)["effect"], "not_satisfied");
}

#[test]
fn at_most_sixteen_more_keys_arrive_after_a_cancel_a_stop_or_the_end_of_input() {
    for ending in ["cancel", "stop", "end of input"] {
        let (instance, mut agent, mut probe) = probe_session();
        probe.run_at_key(51, "freeze");
        let act = agent.act_arguments(typing(&long_text()));
        let mut other = instance.mcp(&[]);
        let call = agent.mcp.begin("computer_act", act.clone());
        probe.wait_for("frozen");
        match ending {
            "cancel" => agent.mcp.cancel(call),
            "stop" => {
                instance.json(&["stop"]);
            }
            _ => {
                agent.mcp.close_input();
            }
        }
        let sent = other.call("computer_act", act).step(0)["sent"].as_u64().unwrap();
        probe.catch_up_if_alive();
        let arrived = probe.logged("key_down").len() as u64;
        assert!(arrived <= sent && sent <= 51 + 16, "{ending}: {arrived} of {sent}");
    }
}
