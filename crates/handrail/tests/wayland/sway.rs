//! Consent, input, Stop and release on sway.

use handrail_testkit::person::{CONTROL, Colour};
use handrail_testkit::processes::Signal;
use handrail_testkit::{CommandOutput, Compositor, McpAgent, Probe, XServer, wait_until};
use serde_json::json;

use crate::{Fixture, TEXT, begin_shift_drag, new_instance, start_arguments, typing, wait_for_tree};

/// Starts sway with a simulated person at it.
fn attended_sway() -> Fixture {
    Fixture::attended(Compositor::sway())
}

/// Waits until the probe has seen both the button and Shift go up.
fn wait_for_release(probe: &mut Probe) {
    wait_until("the button is up", || probe.field_of_each("button_up", "button") != json!([]));
    wait_until("Shift is up", || probe.state()["shift"] == false);
}

/// Returns the process of the service's guardian.
fn find_guardian(fixture: &Fixture) -> handrail_testkit::processes::Process {
    fixture.instance.service().unwrap().descendant(1, "guardian")
}

#[test]
fn sway_passes_the_whole_conformance_suite() {
    assert_eq!(attended_sway().run_self_test(), "Place, close");
}

#[test]
fn a_file_is_edited_and_saved_after_consent_and_stop_ends_the_session() {
    let mut fixture = attended_sway();
    fixture.compositor.run(&["mousepad"]);
    let mut mcp = fixture.client();
    let call = mcp.begin("computer_session", start_arguments());
    fixture.person().wait_for_button(Colour::Green);
    fixture.person().save_screenshot("sway-prompt");
    fixture.give_consent();
    let mut agent = McpAgent::finish_start(mcp, call);
    assert_eq!(agent.latest.json["access"], "full");
    wait_for_tree(&mut agent, "textbox");
    fixture.save_in_mousepad(&mut agent);
    agent.act(json!([{"action": "type", "text": " and typed"}, {"action": "key", "keys": "ctrl+s"}])).ok();
    fixture.wait_for_file("note.txt", &format!("{TEXT} and typed"));
    fixture.person().save_screenshot("sway-saved");

    fixture.person().click_button(Colour::Red);
    let status = fixture.instance.wait_for_state(&agent.session, "closed");
    assert_eq!(status["state_reason"], "user_stopped");
    assert_eq!(status["cleanup"]["complete"], true);
    agent.observe(json!({})).fails_with("user_stopped");
    let devices = fixture.compositor.swaymsg(&["-t", "get_inputs"]);
    assert_eq!(devices.as_array().unwrap().len(), 2, "only the person's are left: {devices}");
    wait_until("the indicator has gone", || fixture.person().find_button(Colour::Red).is_none());
}

#[test]
fn the_first_key_and_the_first_click_arrive_on_a_seat_that_had_no_devices() {
    let (_fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    assert_eq!(agent.act(typing(TEXT)).ok().step(0)["effect"], "verified");
    assert_eq!(probe.state()["note"], TEXT);

    let (_fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    agent.act(json!([{"action": "click", "name": "Agree"}])).ok();
    assert_eq!(probe.state()["agree"], true);
}

#[test]
fn every_printable_key_and_every_gesture_arrives_as_it_was_sent() {
    let (_fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    let ascii: String = (' '..='~').collect();
    agent
        .act(json!([
            {"action": "type", "text": ascii},
            {"action": "key", "keys": "F12"},
            {"action": "key", "keys": "F15"},
            {"action": "click", "name": "Canvas", "count": 2, "modifiers": ["ctrl"]},
            {"action": "scroll", "name": "Canvas", "dy": 2},
            {"action": "scroll", "name": "Canvas", "dy": -1},
        ]))
        .ok();
    assert_eq!(probe.state()["note"], ascii);
    assert!(probe.field_of_each("key_down", "key").to_string().contains(r#""F12","F15""#));
    assert_eq!(probe.field_of_each("double_click", "held"), json!([["ctrl"]]));
    assert_eq!(probe.field_of_each("scroll", "direction"), json!(["down", "down", "up"]));
}

#[test]
fn stop_ends_typing_within_the_keys_in_flight() {
    let (fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    probe.run_at_key(25, "freeze");
    let call = agent.begin_act(typing(&"x".repeat(5_000)));
    probe.wait_for("frozen");
    fixture.instance.json(&["stop"]);
    let reply = agent.finish(call).fails_with("user_stopped");
    assert_eq!(reply.json["receipt"]["input_outcome"], "released_verified");
    probe.thaw();
    let arrived = probe.state()["note"].as_str().unwrap().len();
    assert!(arrived <= 25 + 16 && reply.step(0)["sent"] == arrived, "{arrived} keys arrived: {reply:?}");
}

#[test]
fn a_killed_guardian_s_key_and_button_are_released_by_its_successor() {
    let (fixture, mut agent, mut probe) = attended_sway().with_probe();
    let call = begin_shift_drag(&mut agent, &mut probe);
    find_guardian(&fixture).signal(Signal::KILL);
    assert_eq!(
        agent.finish(call).fails_with("guardian_lost").json["receipt"]["input_outcome"],
        "released_verified"
    );
    wait_for_release(&mut probe);
}

#[test]
fn a_killed_service_s_key_and_button_are_released_by_its_guardian() {
    let (fixture, mut agent, mut probe) = attended_sway().with_probe();
    begin_shift_drag(&mut agent, &mut probe);
    fixture.instance.service().unwrap().signal(Signal::KILL);
    wait_for_release(&mut probe);
}

#[test]
fn when_both_are_killed_the_session_is_quarantined_until_release_lets_go() {
    let (fixture, mut agent, mut probe) = attended_sway().with_probe();
    begin_shift_drag(&mut agent, &mut probe);
    fixture.instance.kill_service_and_guardian();
    let generation = fixture.instance.wait_for_state(&agent.session, "quarantined")["generation"].to_string();
    fixture.instance.json(&["release", &agent.session, "--generation", &generation]);
    assert_eq!(fixture.instance.session_status(&agent.session)["cleanup"]["resolution"], "release_verified");
    wait_for_release(&mut probe);
}

#[test]
fn a_release_that_the_compositor_does_not_acknowledge_is_unknown() {
    let (fixture, mut agent, mut probe) = attended_sway().with_probe();
    let call = begin_shift_drag(&mut agent, &mut probe);
    fixture.compositor.process.signal(Signal::STOP);
    fixture.instance.run(&["stop"]);
    assert_eq!(agent.finish(call).json["receipt"]["input_outcome"], "release_unknown");
    let generation = fixture.instance.wait_for_state(&agent.session, "quarantined")["generation"].to_string();
    fixture.compositor.process.signal(Signal::CONT);
    fixture.instance.json(&["release", &agent.session, "--generation", &generation]);
    wait_for_release(&mut probe);
}

#[test]
fn the_person_s_motion_or_key_takes_over_and_only_their_resume_gives_back() {
    let (fixture, mut agent, mut probe) = attended_sway().with_probe();
    let call = begin_shift_drag(&mut agent, &mut probe);
    fixture.person().move_to([300, 300]);
    agent.finish(call).fails_with("user_intervened");
    wait_for_release(&mut probe);

    fixture.person().click_button(Colour::Green);
    agent.observe(json!({})).ok();
    let call = agent.begin_act(typing(&"x".repeat(100_000)));
    while probe.wait_for("key_down")["key"] != "x" {}
    fixture.person().press(&[CONTROL]);
    assert_eq!(agent.finish(call).fails_with("user_intervened").json["state"], "paused");
}

#[test]
fn no_input_is_sent_unless_the_person_would_be_heard() {
    let (fixture, mut agent, mut probe) = attended_sway().with_probe();
    fixture.compositor.swaymsg(&["inhibit_idle", "open"]);
    let reply = agent.act(typing("x"));
    // Later versions of sway report the person's input all the same.
    if reply.json["reason"] == "unsupported_operation" {
        reply.refused_with("unsupported_operation").detail_contains("keeps the screen awake");
        probe.assert_got_no_input();
        fixture.compositor.swaymsg(&["inhibit_idle", "none"]);
    }
    agent.observe(json!({})).ok();
    let call = begin_shift_drag(&mut agent, &mut probe);
    fixture.person().move_to([300, 300]);
    agent.finish(call).fails_with("user_intervened");
}

#[test]
fn a_lock_screen_pauses_the_session_with_or_without_a_window() {
    for has_window in [true, false] {
        let mut fixture = attended_sway();
        let _probe = if has_window { Some(fixture.compositor.open_probe()) } else { None };
        let mut agent = fixture.start_agent(fixture.client(), start_arguments());
        fixture.compositor.run(&["swaylock", "--color", "202530"]);
        assert_eq!(
            fixture.instance.wait_for_state(&agent.session, "paused")["state_reason"],
            "screen_locked"
        );
        agent.observe(json!({})).fails_with("screen_locked");
    }
}

#[test]
fn the_indicator_moves_where_it_is_dropped_and_its_stop_still_works() {
    let (fixture, agent, _probe) = attended_sway().with_probe();
    let person = fixture.person();
    let [x, y] = fixture.person().wait_for_button(Colour::Red);
    person.move_to([x, y - 60]);
    person.button(true);
    person.move_to([x - 500, y + 240]);
    person.button(false);
    wait_until("it has moved", || {
        person.find_button(Colour::Red).is_some_and(|[at, _]| at.abs_diff(x - 500) <= 1)
    });
    person.click_button(Colour::Red);
    fixture.instance.wait_for_state(&agent.session, "closed");
}

#[test]
fn a_screen_is_lent_to_a_hub_and_has_one_host() {
    let mut fixture = attended_sway();
    let hub = new_instance().serving_http(&[]);
    let mut probe = fixture.compositor.open_probe();
    let (_lender, mut agent) = fixture.lend_to(&hub);
    agent.act(typing(TEXT)).ok();
    assert_eq!(probe.state()["note"], TEXT);

    let other = new_instance();
    let refused = other
        .command(&["start", "--desktop", "attached", "--json"])
        .envs(fixture.compositor.environment())
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&refused.stdout).contains("desktop_busy"), "{refused:?}");
}

#[test]
fn a_relative_without_sway_s_ipc_offers_semantic_access_and_lists_windows_that_have_no_tree() {
    let mut fixture = attended_sway();
    std::fs::remove_file(fixture.compositor.ipc.as_ref().unwrap()).unwrap();
    fixture.compositor.run(&["mousepad"]);
    let mut agent = fixture.start_agent_and_wait_for("textbox");
    assert_eq!(agent.session_op("status").json["access"], "semantic");
    fixture.compositor.run(&["foot", "--title", "Terminal", "sleep", "600"]);
    let observed = wait_for_tree(&mut agent, "no accessibility tree");
    assert!(observed.window("Terminal")["active"] == true && observed.window("Terminal")["box"].is_null());
    agent.act(typing("x")).refused_with("unsupported_operation").detail_contains("type is not offered");
    agent.act(json!([{"action": "focus", "window": observed.window("Mousepad")["id"]}])).ok();
    fixture.save_in_mousepad(&mut agent);
    agent.session_op("stop").ok();
    assert_eq!(fixture.run_self_test(), "No permit");
}

#[test]
fn the_indicator_moves_to_another_monitor_when_its_own_is_switched_off() {
    let fixture = attended_sway();
    fixture.compositor.swaymsg(&["create_output"]);
    fixture.compositor.swaymsg(&["output HEADLESS-2 resolution 800x900 position 1400 0"]);
    let agent = fixture.start_agent(fixture.client(), start_arguments());
    fixture.compositor.swaymsg(&["output HEADLESS-1 disable"]);
    fixture.person().click_button(Colour::Red);
    assert_eq!(fixture.instance.wait_for_state(&agent.session, "closed")["state_reason"], "user_stopped");
}

#[test]
fn xwayland_alone_is_refused_and_doctor_says_so() {
    let instance = new_instance();
    let sway = Compositor::sway_with("exec echo $DISPLAY > display");
    let read = || std::fs::read_to_string(sway.home().join("display")).unwrap_or_default();
    wait_until("XWayland has a name", || read().ends_with('\n'));
    // It starts with its first client.
    let first =
        XServer::connect(format!("/tmp/.X11-unix/X{}", read().trim().trim_start_matches(':')).as_ref());
    wait_until("XWayland is up", || first.has_window_manager());
    for words in [&["start", "--desktop", "attached"][..], &["doctor"]] {
        let printed =
            CommandOutput::capture(instance.command(words).arg("--json").env("DISPLAY", read().trim()), b"")
                .stdout;
        assert!(
            printed.contains("this is XWayland")
                && printed.contains("unsupported_platform") == (words[0] == "start"),
            "{printed}"
        );
    }
}
