//! On sway, input goes where the agent aimed or nowhere, and pictures and trees agree on where that is.

use handrail_testkit::person::Colour;
use handrail_testkit::{Compositor, wait_until};
use serde_json::json;

use crate::{Fixture, typing, wait_for_tree};

#[test]
fn elements_are_where_the_tree_says_in_tiled_floating_and_scaled_windows() {
    let (fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    let arrangements = [
        "gaps outer all set 40",
        "floating enable, move position 300 100",
        "border pixel 9",
        "output * scale 1.5",
        "fullscreen enable",
    ];
    for (done, arrangement) in arrangements.into_iter().enumerate() {
        fixture.compositor.swaymsg(&[arrangement]);
        probe.run_until("redraw", json!([]), "drawn");
        wait_until("the session has the new layout", || {
            agent.observe(json!({})).json["observation"]["settled"] == true
        });
        let [x, y] = wait_for_tree(&mut agent, "Agree").centre("checkbox \"Agree\"");
        agent.act(json!([{"action": "click", "x": x, "y": y}, {"action": "click", "name": "OK"}])).ok();
        assert_eq!(probe.state()["agree"], done % 2 == 0, "{arrangement}");
        assert_eq!(probe.logged("pressed").len(), done + 1, "{arrangement}");
    }
}

#[test]
fn a_turned_or_mirrored_monitor_is_pictured_upright() {
    let (fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    probe.run_until("add_counter", json!([]), "drawn");
    for turn in ["90", "180", "270", "flipped", "flipped-90", "flipped-180", "flipped-270", "normal"] {
        fixture.compositor.swaymsg(&["output", "*", "transform", turn]);
        wait_until(turn, || {
            let observed = agent.observe(json!({"max_size": 1400}));
            if !observed.json["reason"].is_null() {
                return false;
            }
            let (width, pixels) = observed.pixels();
            let [x, y] = observed.centre("Count is").map(|coordinate| coordinate as usize);
            let is_portrait = turn.ends_with("90") || turn.ends_with("270");
            (width == 900) == is_portrait && pixels[y * width + x - 20..][..40].contains(&[0xc9, 0, 1])
        });
    }
}

#[test]
fn a_second_monitor_is_pictured_and_clicked_only_once_it_is_shared() {
    let mut fixture = Fixture::attended(Compositor::sway());
    fixture.compositor.swaymsg(&["create_output"]);
    fixture
        .compositor
        .swaymsg(&["output HEADLESS-2 resolution 800x900 position 1400 0; focus output HEADLESS-2"]);
    let mut probe = fixture.compositor.open_probe();
    let mut agent = fixture.start_agent(fixture.client(), crate::start_arguments());
    agent.observe(json!({"window": agent.latest.window("Probe")["id"]})).ok();
    agent.act(json!([{"action": "click", "name": "Agree"}])).ok();
    assert_eq!(probe.state()["agree"], true);
    agent.session_op("stop").ok();
    wait_until("the indicator has gone", || fixture.person().find_button(Colour::Red).is_none());

    let mut mcp = fixture.client();
    let call =
        mcp.begin("computer_session", json!({"op": "start", "desktop": "attached", "access": "observe"}));
    fixture.person().wait_for_button(Colour::Green);
    fixture.person().click_button(Colour::Blue);
    fixture.person().click_button(Colour::Green);
    let observed = mcp.finish(call).ok().json["observation"].clone();
    assert_eq!(observed["windows"], json!([]));
    assert!(
        (observed["width"].as_f64().unwrap() / observed["height"].as_f64().unwrap() - 1400.0 / 900.0).abs()
            < 0.01
    );
}

#[test]
fn a_notification_that_sway_does_not_list_is_not_clicked_through() {
    let (mut fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    fixture.compositor.run(&["mako", "--anchor", "bottom-center", "--layer", "top"]);
    fixture.compositor.wait_for_bus_name("org.freedesktop.Notifications");
    assert!(
        fixture.compositor.command(&["notify-send", "One", "Two\nThree\nFour"]).status().unwrap().success()
    );
    wait_until("it shows", || {
        let observed = agent.observe(json!({"max_size": 1400})).ok();
        let (width, pixels) = observed.pixels();
        let [x, y] = observed.centre("Canvas").map(|coordinate| coordinate as usize);
        pixels[y * width + x + 100] == [0x28, 0x55, 0x77]
    });

    agent.act(json!([{"action": "click", "name": "Canvas"}])).fails_with("target_occluded");
    agent.act(json!([{"action": "click", "name": "Agree"}])).ok();
    assert_eq!(probe.field_of_each("button_down", "at"), json!([]));
    assert_eq!(probe.state()["agree"], true);
}

#[test]
fn menus_take_clicks_and_the_indicator_takes_none() {
    let (fixture, mut agent, mut probe) = Fixture::attended(Compositor::sway()).with_probe();
    agent
        .act(json!([
            {"action": "click", "name": "File", "expect": {"name": "Print"}},
            {"action": "click", "name": "Print"},
            {"action": "click", "name": "Name", "role": "textbox"},
            {"action": "select", "name": "Colour", "option": "Blue"},
            {"action": "click", "name": "Canvas", "button": "right", "expect": {"name": "Blur"}},
            {"action": "press", "name": "Blur"},
        ]))
        .ok();
    assert_eq!(probe.field_of_each("chosen", "name"), json!(["Print", "Blur"]));
    assert_eq!(probe.state()["colour"], "Blue");
    let [x, y] = fixture.person().wait_for_button(Colour::Red);
    agent.observe(json!({"max_size": 1400})).ok();
    agent.act(json!([{"action": "click", "x": x, "y": y}])).refused_with("access_denied");
}

#[test]
fn typing_stops_when_the_focus_moves_and_a_modal_dialog_blocks_its_parent() {
    let (fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    probe.run_at_key(30, "open_other");
    agent.act(typing(&"x".repeat(2_000))).fails_with("focus_changed");
    probe.state();
    // With no grab, the key that was checked just before the focus moved can follow it.
    assert!(probe.logged("key_down").iter().filter(|key| key["window"] != "Probe").count() <= 1);

    fixture.compositor.swaymsg(&["[title=Other] kill"]);
    let agree = wait_for_tree(&mut agent, "Agree").element("checkbox");
    agent
        .act(json!([{"action": "press", "name": "Ask"}, {"action": "press", "element": agree}]))
        .fails_with("window_appeared");
    assert_eq!(probe.state()["agree"], false);
}

#[test]
fn a_floating_window_that_overhangs_from_another_monitor_covers_the_point() {
    let (mut fixture, mut agent, mut probe) = Fixture::unattended_sway().with_probe();
    fixture.compositor.swaymsg(&["create_output"]);
    fixture
        .compositor
        .swaymsg(&["output HEADLESS-2 resolution 1400x900 position 1400 0; focus output HEADLESS-2"]);
    fixture.compositor.run(&["foot", "--title", "Terminal", "sleep", "600"]);
    wait_until("it is listed", || agent.observe(json!({})).json.to_string().contains("Terminal"));
    fixture
        .compositor
        .swaymsg(&["floating enable, resize set 1800 px 800 px, move absolute position 600 px 100 px"]);
    let window = agent.latest.window("Probe")["id"].clone();
    wait_until("it overhangs", || {
        agent.observe(json!({"window": window})).window("Terminal")["box"][0].as_i64() < Some(700)
    });
    let [x, y] = agent.latest.centre("Canvas");
    agent.act(json!([{"action": "click", "x": x, "y": y}])).refused_with("target_occluded");
    probe.assert_got_no_input();
}
