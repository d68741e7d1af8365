//! On sway, input goes where the agent aimed or nowhere, and pictures and trees agree on where that is.

use handrail_testkit::person::Colour;
use handrail_testkit::{Compositor, wait_until};
use serde_json::json;

use crate::{Scene, see, typing};

#[test]
fn elements_are_where_the_tree_says_in_tiled_floating_and_scaled_windows() {
    let (scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    let arrangements = [
        "gaps outer all set 40",
        "floating enable, move position 300 100",
        "border pixel 9",
        "output * scale 1.5",
        "fullscreen enable",
    ];
    for (done, arrangement) in arrangements.into_iter().enumerate() {
        scene.compositor.swaymsg(&[arrangement]);
        probe.run_until("redraw", json!([]), "drawn");
        wait_until("the session has the new layout", || {
            agent.observe(json!({})).json["observation"]["settled"] == true
        });
        let [x, y] = see(&mut agent, "Agree").centre("checkbox \"Agree\"");
        agent.act(json!([{"action": "click", "x": x, "y": y}, {"action": "click", "name": "OK"}])).ok();
        assert_eq!(probe.state()["agree"], done % 2 == 0, "{arrangement}");
        assert_eq!(probe.logged("pressed").len(), done + 1, "{arrangement}");
    }
}

#[test]
fn a_turned_or_mirrored_monitor_is_pictured_upright() {
    let (scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    probe.run_until("add_counter", json!([]), "drawn");
    for turn in ["90", "180", "270", "flipped", "flipped-90", "flipped-180", "flipped-270", "normal"] {
        scene.compositor.swaymsg(&["output", "*", "transform", turn]);
        wait_until(turn, || {
            let seen = agent.observe(json!({"max_size": 1400}));
            seen.json["reason"].is_null() && {
                let ((width, pixels), [x, y]) =
                    (seen.pixels(), seen.centre("Count is").map(|it| it as usize));
                (width == 900) == (turn.ends_with("90") || turn.ends_with("270"))
                    && pixels[y * width + x - 20..][..40].contains(&[0xc9, 0, 1])
            }
        });
    }
}

#[test]
fn a_second_monitor_is_pictured_and_clicked_only_once_it_is_shared() {
    let mut scene = Scene::attended(Compositor::sway());
    scene.compositor.swaymsg(&["create_output"]);
    scene
        .compositor
        .swaymsg(&["output HEADLESS-2 resolution 800x900 position 1400 0; focus output HEADLESS-2"]);
    let mut probe = scene.compositor.open_probe();
    let mut agent = scene.agent_through(scene.client(), crate::start());
    agent.observe(json!({"window": agent.seen.window("Probe")["id"]})).ok();
    agent.act(json!([{"action": "click", "name": "Agree"}])).ok();
    assert_eq!(probe.state()["agree"], true);
    agent.op("stop").ok();
    wait_until("the indicator has gone", || scene.person().look_for(Colour::Red).is_none());

    let mut mcp = scene.client();
    let call =
        mcp.begin("computer_session", json!({"op": "start", "desktop": "attached", "access": "observe"}));
    scene.person().find(Colour::Green);
    scene.person().choose(Colour::Blue);
    scene.person().choose(Colour::Green);
    let seen = mcp.finish(call).ok().json["observation"].clone();
    assert_eq!(seen["windows"], json!([]));
    assert!(
        (seen["width"].as_f64().unwrap() / seen["height"].as_f64().unwrap() - 1400.0 / 900.0).abs() < 0.01
    );
}

#[test]
fn a_notification_that_sway_does_not_list_is_not_clicked_through() {
    let (mut scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    scene.compositor.run(&["mako", "--anchor", "bottom-center", "--layer", "top"]);
    scene.compositor.wait_for_name("org.freedesktop.Notifications");
    assert!(
        scene.compositor.command(&["notify-send", "One", "Two\nThree\nFour"]).status().unwrap().success()
    );
    wait_until("it shows", || {
        let seen = agent.observe(json!({"max_size": 1400})).ok();
        let ((width, pixels), [x, y]) = (seen.pixels(), seen.centre("Canvas").map(|it| it as usize));
        pixels[y * width + x + 100] == [0x28, 0x55, 0x77]
    });

    agent.act(json!([{"action": "click", "name": "Canvas"}])).fails_with("target_occluded");
    agent.act(json!([{"action": "click", "name": "Agree"}])).ok();
    assert_eq!((probe.all("button_down", "at"), &probe.state()["agree"]), (json!([]), &json!(true)));
}

#[test]
fn menus_take_clicks_and_the_indicator_takes_none() {
    let (scene, mut agent, mut probe) = Scene::attended(Compositor::sway()).with_probe();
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
    assert_eq!(
        (probe.all("chosen", "name"), &probe.state()["colour"]),
        (json!(["Print", "Blur"]), &json!("Blue"))
    );
    let [x, y] = scene.person().find(Colour::Red);
    agent.observe(json!({"max_size": 1400})).ok();
    agent.act(json!([{"action": "click", "x": x, "y": y}])).refused_with("access_denied");
}

#[test]
fn typing_stops_when_the_focus_moves_and_a_modal_dialog_blocks_its_parent() {
    let (scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    probe.at_key(30, "open_other");
    agent.act(typing(&"x".repeat(2_000))).fails_with("focus_changed");
    probe.state();
    // With no grab, the key that was checked just before the focus moved can follow it.
    assert!(probe.logged("key_down").iter().filter(|key| key["window"] != "Probe").count() <= 1);

    scene.compositor.swaymsg(&["[title=Other] kill"]);
    let agree = see(&mut agent, "Agree").element("checkbox");
    agent
        .act(json!([{"action": "press", "name": "Ask"}, {"action": "press", "element": agree}]))
        .fails_with("window_appeared");
    assert_eq!(probe.state()["agree"], false);
}

#[test]
fn a_floating_window_that_overhangs_from_another_monitor_covers_the_point() {
    let (mut scene, mut agent, mut probe) = Scene::unattended_sway().with_probe();
    scene.compositor.swaymsg(&["create_output"]);
    scene
        .compositor
        .swaymsg(&["output HEADLESS-2 resolution 1400x900 position 1400 0; focus output HEADLESS-2"]);
    scene.compositor.run(&["foot", "--title", "Terminal", "sleep", "600"]);
    wait_until("it is listed", || agent.observe(json!({})).json.to_string().contains("Terminal"));
    scene
        .compositor
        .swaymsg(&["floating enable, resize set 1800 px 800 px, move absolute position 600 px 100 px"]);
    let window = agent.seen.window("Probe")["id"].clone();
    wait_until("it overhangs", || {
        agent.observe(json!({"window": window})).window("Terminal")["box"][0].as_i64() < Some(700)
    });
    agent.act(json!([{"action": "click", "name": "Canvas"}])).refused_with("target_occluded");
    probe.assert_got_no_input();
}
