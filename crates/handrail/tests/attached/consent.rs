use handrail_testkit::person::Colour;
use handrail_testkit::{Agent, Finished, Rig, wait_until};
use serde_json::json;

use crate::{Scene, start, typing};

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
