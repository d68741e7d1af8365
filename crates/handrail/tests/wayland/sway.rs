//! Consent, input, Stop and release on sway.

use handrail_testkit::person::{CONTROL, Colour};
use handrail_testkit::processes::Signal;
use handrail_testkit::{Agent, Compositor, Finished, Probe, XServer, wait_until};
use serde_json::json;

use crate::{Scene, TEXT, begin_shift_drag, rig, see, start, typing};

fn attended() -> Scene {
    Scene::attended(Compositor::sway())
}

fn wait_for_release(probe: &mut Probe) {
    wait_until("the button is up", || probe.all("button_up", "button") != json!([]));
    wait_until("Shift is up", || probe.state()["shift"] == false);
}

fn guardian_of(scene: &Scene) -> handrail_testkit::processes::Process {
    scene.rig.service().unwrap().descendant(1, "guardian")
}

#[test]
fn sway_passes_the_whole_conformance_suite() {
    assert_eq!(attended().self_test(), "Place, close");
}

#[test]
fn a_file_is_edited_and_saved_after_consent_and_stop_ends_the_session() {
    let mut scene = attended();
    scene.compositor.run(&["mousepad"]);
    let mut mcp = scene.client();
    let call = mcp.begin("computer_session", start());
    scene.person().find(Colour::Green);
    scene.person().keep_picture("sway-prompt");
    scene.allow();
    let mut agent = Agent::started(mcp, call);
    assert_eq!(agent.seen.json["access"], "full");
    see(&mut agent, "textbox");
    scene.save_in_mousepad(&mut agent);
    agent.act(json!([{"action": "type", "text": " and typed"}, {"action": "key", "keys": "ctrl+s"}])).ok();
    scene.wait_for_file("note.txt", &format!("{TEXT} and typed"));
    scene.person().keep_picture("sway-saved");

    scene.person().choose(Colour::Red);
    let status = scene.rig.wait_for_state(&agent.session, "closed");
    assert_eq!(
        (&status["state_reason"], &status["cleanup"]["complete"]),
        (&json!("user_stopped"), &json!(true))
    );
    agent.observe(json!({})).fails_with("user_stopped");
    let devices = scene.compositor.swaymsg(&["-t", "get_inputs"]);
    assert_eq!(devices.as_array().unwrap().len(), 2, "only the person's are left: {devices}");
    wait_until("the indicator has gone", || scene.person().look_for(Colour::Red).is_none());
}

#[test]
fn the_first_key_and_the_first_click_arrive_on_a_seat_that_had_no_devices() {
    let (_scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    assert_eq!(agent.act(typing(TEXT)).ok().step(0)["effect"], "verified");
    assert_eq!(probe.state()["note"], TEXT);

    let (_scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    agent.act(json!([{"action": "click", "name": "Agree"}])).ok();
    assert_eq!(probe.state()["agree"], true);
}

#[test]
fn every_printable_key_and_every_gesture_arrives_as_it_was_sent() {
    let (_scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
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
    assert!(probe.all("key_down", "key").to_string().contains(r#""F12","F15""#));
    assert_eq!(probe.all("double_click", "held"), json!([["ctrl"]]));
    assert_eq!(probe.all("scroll", "direction"), json!(["down", "down", "up"]));
}

#[test]
fn stop_ends_typing_within_the_keys_in_flight() {
    let (scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    probe.at_key(25, "freeze");
    let call = agent.begin_act(typing(&"x".repeat(5_000)));
    probe.wait_for("frozen");
    scene.rig.json(&["stop"]);
    let reply = agent.finish(call).fails_with("user_stopped");
    assert_eq!(reply.json["receipt"]["input_outcome"], "released_verified");
    probe.thaw();
    let arrived = probe.state()["note"].as_str().unwrap().len();
    assert!(arrived <= 25 + 16 && reply.step(0)["sent"] == arrived, "{arrived} keys arrived: {reply:?}");
}

#[test]
fn a_killed_guardian_s_key_and_button_are_released_by_its_successor() {
    let (scene, mut agent, mut probe) = attended().with_probe();
    let call = begin_shift_drag(&mut agent, &mut probe);
    guardian_of(&scene).signal(Signal::KILL);
    assert_eq!(
        agent.finish(call).fails_with("guardian_lost").json["receipt"]["input_outcome"],
        "released_verified"
    );
    wait_for_release(&mut probe);
}

#[test]
fn a_killed_service_s_key_and_button_are_released_by_its_guardian() {
    let (scene, mut agent, mut probe) = attended().with_probe();
    begin_shift_drag(&mut agent, &mut probe);
    scene.rig.service().unwrap().signal(Signal::KILL);
    wait_for_release(&mut probe);
}

#[test]
fn when_both_are_killed_the_session_is_quarantined_until_release_lets_go() {
    let (scene, mut agent, mut probe) = attended().with_probe();
    begin_shift_drag(&mut agent, &mut probe);
    let both = [guardian_of(&scene), scene.rig.service().unwrap()];
    [Signal::STOP, Signal::KILL].into_iter().for_each(|signal| both.iter().for_each(|it| it.signal(signal)));
    both.iter().for_each(|it| it.wait_until_gone());
    let generation = scene.rig.wait_for_state(&agent.session, "quarantined")["generation"].to_string();
    scene.rig.json(&["release", &agent.session, "--generation", &generation]);
    assert_eq!(scene.rig.status_of(&agent.session)["cleanup"]["resolution"], "release_verified");
    wait_for_release(&mut probe);
}

#[test]
fn a_release_that_the_compositor_does_not_acknowledge_is_unknown() {
    let (scene, mut agent, mut probe) = attended().with_probe();
    let call = begin_shift_drag(&mut agent, &mut probe);
    scene.compositor.process.signal(Signal::STOP);
    scene.rig.run(&["stop"]);
    assert_eq!(agent.finish(call).json["receipt"]["input_outcome"], "release_unknown");
    let generation = scene.rig.wait_for_state(&agent.session, "quarantined")["generation"].to_string();
    scene.compositor.process.signal(Signal::CONT);
    scene.rig.json(&["release", &agent.session, "--generation", &generation]);
    wait_for_release(&mut probe);
}

#[test]
fn the_person_s_motion_or_key_takes_over_and_only_their_resume_gives_back() {
    let (scene, mut agent, mut probe) = attended().with_probe();
    let call = begin_shift_drag(&mut agent, &mut probe);
    scene.person().move_to([300, 300]);
    agent.finish(call).fails_with("user_intervened");
    wait_for_release(&mut probe);

    scene.person().choose(Colour::Green);
    agent.observe(json!({})).ok();
    let call = agent.begin_act(typing(&"x".repeat(100_000)));
    while probe.wait_for("key_down")["key"] != "x" {}
    scene.person().press(&[CONTROL]);
    assert_eq!(agent.finish(call).fails_with("user_intervened").json["state"], "paused");
}

#[test]
fn no_input_is_sent_unless_the_person_would_be_heard() {
    let (scene, mut agent, mut probe) = attended().with_probe();
    scene.compositor.swaymsg(&["inhibit_idle", "open"]);
    let reply = agent.act(typing("x"));
    // Later versions of sway report the person's input all the same.
    if reply.json["reason"] == "unsupported_operation" {
        reply.refused_with("unsupported_operation").naming("keeps the screen awake");
        probe.assert_got_no_input();
        scene.compositor.swaymsg(&["inhibit_idle", "none"]);
    }
    agent.observe(json!({})).ok();
    let call = begin_shift_drag(&mut agent, &mut probe);
    scene.person().move_to([300, 300]);
    agent.finish(call).fails_with("user_intervened");
}

#[test]
fn a_lock_screen_pauses_the_session_with_or_without_a_window() {
    for has_window in [true, false] {
        let mut scene = attended();
        let _probe = has_window.then(|| scene.compositor.open_probe());
        let mut agent = scene.agent_through(scene.client(), start());
        scene.compositor.run(&["swaylock", "--color", "202530"]);
        assert_eq!(scene.rig.wait_for_state(&agent.session, "paused")["state_reason"], "screen_locked");
        agent.observe(json!({})).fails_with("screen_locked");
    }
}

#[test]
fn the_indicator_moves_where_it_is_dropped_and_its_stop_still_works() {
    let (scene, agent, _probe) = attended().with_probe();
    let (person, [x, y]) = (scene.person(), scene.person().find(Colour::Red));
    person.move_to([x, y - 60]);
    person.button(true);
    person.move_to([x - 500, y + 240]);
    person.button(false);
    wait_until("it has moved", || {
        person.look_for(Colour::Red).is_some_and(|[at, _]| at.abs_diff(x - 500) <= 1)
    });
    person.choose(Colour::Red);
    scene.rig.wait_for_state(&agent.session, "closed");
}

#[test]
fn a_screen_is_lent_to_a_hub_and_has_one_host() {
    let (mut scene, hub) = (attended(), rig().listening(&[]));
    let mut probe = scene.compositor.open_probe();
    let (_lender, mut agent) = scene.lend_to(&hub);
    agent.act(typing(TEXT)).ok();
    assert_eq!(probe.state()["note"], TEXT);

    let other = rig();
    let refused = other
        .command(&["start", "--desktop", "attached", "--json"])
        .envs(scene.compositor.login())
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&refused.stdout).contains("desktop_busy"), "{refused:?}");
}

#[test]
fn a_relative_without_sway_s_ipc_offers_semantic_access_and_lists_windows_that_have_no_tree() {
    let mut scene = attended();
    std::fs::remove_file(scene.compositor.ipc.as_ref().unwrap()).unwrap();
    scene.compositor.run(&["mousepad"]);
    let mut agent = scene.agent_seeing("textbox");
    assert_eq!(agent.op("status").json["access"], "semantic");
    scene.compositor.run(&["foot", "--title", "Terminal", "sleep", "600"]);
    let seen = see(&mut agent, "no accessibility tree");
    assert!(seen.window("Terminal")["active"] == true && seen.window("Terminal")["box"].is_null());
    agent.act(typing("x")).refused_with("unsupported_operation").naming("type is not offered");
    agent.act(json!([{"action": "focus", "window": seen.window("Mousepad")["id"]}])).ok();
    scene.save_in_mousepad(&mut agent);
    agent.op("stop").ok();
    assert_eq!(scene.self_test(), "No permit");
}

#[test]
fn the_indicator_moves_to_another_monitor_when_its_own_is_switched_off() {
    let scene = attended();
    scene.compositor.swaymsg(&["create_output"]);
    scene.compositor.swaymsg(&["output HEADLESS-2 resolution 800x900 position 1400 0"]);
    let agent = scene.agent_through(scene.client(), start());
    scene.compositor.swaymsg(&["output HEADLESS-1 disable"]);
    scene.person().choose(Colour::Red);
    assert_eq!(scene.rig.wait_for_state(&agent.session, "closed")["state_reason"], "user_stopped");
}

#[test]
fn xwayland_alone_is_refused_and_doctor_says_so() {
    let (rig, sway) = (rig(), Compositor::sway_with("exec echo $DISPLAY > display"));
    let read = || std::fs::read_to_string(sway.home().join("display")).unwrap_or_default();
    wait_until("XWayland has a name", || read().ends_with('\n'));
    // It starts with its first client.
    let first =
        XServer::connect(format!("/tmp/.X11-unix/X{}", read().trim().trim_start_matches(':')).as_ref());
    wait_until("XWayland is up", || first.has_window_manager());
    for words in [&["start", "--desktop", "attached"][..], &["doctor"]] {
        let said = Finished::of(rig.command(words).arg("--json").env("DISPLAY", read().trim()), b"").stdout;
        assert!(
            said.contains("this is XWayland")
                && said.contains("unsupported_platform") == (words[0] == "start"),
            "{said}"
        );
    }
}
