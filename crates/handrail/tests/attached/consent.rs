use handrail_testkit::person::{ALT, CONTROL, Colour, END};
use handrail_testkit::{Agent, Finished, Rig, wait_until};
use serde_json::json;

use crate::{Scene, start, typing, wait_for_state};

#[test]
fn seeing_is_granted_first_and_input_separately_and_only_by_the_person_s_own_hand() {
    let mut scene = Scene::attended();
    let mut mcp = scene.client();
    let call = mcp.begin("computer_session", start("full"));
    scene.x.synthetic_click(scene.person.find(Colour::Green));
    scene.person.keep_picture("prompt");
    scene.rig.json(&["resume"]);
    let session = scene.rig.json(&["status"])["sessions"][0]["session"].as_str().unwrap().to_owned();
    let mut agent = Agent { mcp, session, seen: Default::default() };
    assert_eq!(agent.observe(json!({})).fails_with("consent_required").json["state"], "awaiting_consent");
    let again = agent.mcp.begin("computer_session", start("full"));

    scene.person.choose(Colour::Green);
    agent.observe(json!({})).ok();
    agent.act(typing("early")).refused_with("access_denied");
    scene.person.find(Colour::Green);
    scene.person.keep_picture("input");
    scene.person.choose(Colour::Green);
    assert_eq!(agent.finish(again).ok().json["session"], agent.session, "asking again joins the prompt");
    assert_eq!(agent.finish(call).ok().json["access"], "full");
    agent.act(typing("héllo")).ok();
    scene.person.keep_picture("indicator");
    assert_eq!(scene.probe.state()["note"], "héllo", "the panel never took the focus");
    let cleanup = json!({"no_inflight_input": true, "released": true, "devices_unchanged": true, "app_drained": true, "complete": true, "checks": {}});
    assert_eq!(agent.op("stop").ok().json["cleanup"], cleanup);
    wait_until("the indicator has gone", || scene.person.look_for(Colour::Red).is_none());
    assert!(scene.rig.service().unwrap().descendants().is_empty() && !scene.probe.process.is_gone());
}

#[test]
fn the_owner_can_deny_or_allow_viewing_only() {
    let scene = Scene::attended();
    let mut mcp = scene.client();
    let denied = mcp.begin("computer_session", start("full"));
    scene.person.choose(Colour::Red);
    assert!(mcp.finish(denied).fails_with("consent_denied").png.is_empty());

    let call = mcp.begin("computer_session", start("semantic"));
    scene.person.choose(Colour::Green);
    scene.person.find(Colour::Green);
    scene.person.choose(Colour::Grey);
    let mut agent = Agent::started(mcp, call);
    agent.act(json!([{"action": "set_value", "name": "Name", "text": "x"}])).refused_with("access_denied");
    agent.mcp.meta = json!({"handrail/conversation": "another"});
    agent.observe(json!({})).fails_with("consent_required");
}

#[test]
fn only_the_indicator_resumes_and_never_from_where_pause_or_stop_was() {
    let scene = Scene::attended();
    let mut agent = scene.consented_agent("observe");
    let (pause, stop) = (scene.person.find(Colour::Grey), scene.person.find(Colour::Red));
    scene.person.click(pause);
    let resume = scene.person.find(Colour::Green);
    assert!(resume[0] + 100 < pause[0] && pause[0] < stop[0]);
    scene.x.synthetic_click(resume);
    assert!(scene.rig.run(&["resume"]).stdout.contains("press Resume on the indicator"));
    agent.observe(json!({})).fails_with("user_paused");
    wait_until("the request shows", || scene.person.look_for(Colour::Green).is_some_and(|now| now != resume));
    scene.person.keep_picture("paused");
    scene.person.choose(Colour::Green);
    agent.observe(json!({})).ok();

    scene.x.synthetic_click(scene.person.find(Colour::Red));
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "user_stopped");
    agent.mcp.call("computer_session", start("observe")).fails_with("user_stopped");
}

#[test]
fn the_stop_button_and_the_shortcut_work_in_the_middle_of_a_drag() {
    let mut scene = Scene::attended();
    for by_shortcut in [false, true] {
        let mut agent = scene.consented_agent("full");
        let stop = scene.person.find(Colour::Red);
        scene.begin_shift_drag(&mut agent);
        if by_shortcut {
            scene.person.press(&[CONTROL, ALT, END]);
        } else {
            // A person's first motion pauses it, and the drag's own moves stop fighting for the pointer.
            scene.person.move_to(stop);
            wait_for_state(&mut agent, "paused");
            scene.person.click(scene.person.find(Colour::Red));
        }
        let status = wait_for_state(&mut agent, "closed");
        assert_eq!(
            json!([status["state_reason"], status["cleanup"]["released"], scene.x.held()]),
            json!(["user_stopped", true, 0])
        );
    }
}

#[test]
fn stop_works_while_another_program_holds_the_pointer() {
    let mut scene = Scene::attended();
    let mut agent = scene.consented_agent("full");
    agent
        .act(json!([{"action": "click", "name": "Canvas", "button": "right", "expect": {"name": "Blur"}}]))
        .ok();
    scene.person.click(scene.person.find(Colour::Red));
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "user_stopped");
    assert_eq!(scene.probe.all("chosen", "name"), json!([]));
}

#[test]
fn the_indicator_can_be_dragged_stays_on_top_and_is_no_target_for_the_agent() {
    let scene = Scene::attended();
    let mut agent = scene.consented_agent("full");
    let [x, y] = scene.person.find(Colour::Red);
    scene.person.move_to([x - 250, y]);
    scene.person.button(true);
    scene.person.move_to([x - 350, y + 300]);
    scene.person.button(false);
    wait_until("it has moved", || scene.person.look_for(Colour::Red) == Some([x - 100, y + 300]));

    agent.observe(json!({})).ok();
    agent
        .act(json!([{"action": "click", "x": (x - 100) * 1337 / 1400, "y": (y + 300) * 1337 / 1400}]))
        .refused_with("access_denied");
    scene.x.cover(0x123456);
    let stop = scene.person.find(Colour::Red);
    scene.x.destroy_window_at(stop);
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "indicator_lost");
}

#[test]
fn only_the_monitors_that_were_ticked_are_pictured_or_listed() {
    let mut scene = Scene::attended();
    scene.x.set_monitor("left", true, [0, 0, 760, 900]);
    scene.x.set_monitor("right", false, [760, 0, 640, 900]);
    scene.x.set_root_text("RESOURCE_MANAGER", "Xft.dpi:\t144\n");
    scene.probe.run_until("open_other", json!([750, 20]), "other_focused");
    let mut mcp = scene.client();
    let call = mcp.begin("computer_session", start("observe"));
    scene.person.choose(Colour::Blue);
    scene.person.find(Colour::Green);
    scene.person.keep_picture("monitors");
    scene.person.choose(Colour::Green);
    let mut agent = Agent::started(mcp, call);
    let seen = &agent.seen.json["observation"];
    assert_eq!(
        json!([seen["width"], seen["windows"].as_array().unwrap().len(), seen["windows"][0]["title"]]),
        json!([760, 1, "Probe"])
    );

    scene.x.set_monitor("left", true, [0, 0, 700, 900]);
    agent.observe(json!({}));
    assert_eq!(agent.observe(json!({})).ok().json["observation"]["width"], 700);
    scene.x.set_monitor("left", true, [0, 0, 1200, 900]);
    assert!(agent.observe(json!({})).fails_with("topology_changed").png.is_empty());
    scene.person.choose(Colour::Green);
    agent.observe(json!({})).ok().window("Other");
}

#[test]
fn a_display_has_one_host_and_a_login_seat_is_never_unattended() {
    let scene = Scene::unattended();
    let other = Rig::new(&scene.rig.binary);
    let serve = || {
        Finished::of(&mut other.command(&["serve", "--display", &scene.desk.display, "--unattended"]), b"")
    };
    assert!(serve().stderr.contains("desktop_busy"));
    let mut start = other.command(&["start", "--desktop", "attached", "--json"]);
    assert_eq!(Finished::of(start.envs(scene.desk.login()), b"").json()["reason"], "desktop_busy");
    assert_eq!(other.run(&["serve", "--unattended"]).status, 2);

    let (seat, third) = (handrail_testkit::Desk::start(), Rig::new(&scene.rig.binary));
    seat.x().set_root_text("Xorg_Seat", "seat0");
    assert!(
        third.run(&["serve", "--display", &seat.display, "--unattended"]).stderr.contains("people log in")
    );
}

#[test]
fn a_click_lands_on_what_the_second_monitor_s_picture_shows() {
    let mut scene = Scene::attended();
    scene.x.set_monitor("right", true, [700, 0, 700, 900]);
    scene.x.set_monitor("left", false, [0, 0, 700, 900]);
    scene.probe.run_until("move", json!([720, 300]), "moved");
    let mut mcp = scene.client();
    let call = mcp.begin("computer_session", start("full"));
    [Colour::Blue, Colour::Green, Colour::Green].into_iter().for_each(|colour| scene.person.choose(colour));
    let mut agent = Agent::started(mcp, call);
    let [x, y] = agent.seen.centre("\"OK\"");
    agent.act(json!([{"action": "click", "x": x, "y": y}])).ok();
    assert_eq!(json!([x < 100, scene.probe.all("pressed", "name")]), json!([true, ["OK"]]));
}
