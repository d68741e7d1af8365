//! What the person is asked before a session starts, and what their answer grants.

use handrail_testkit::person::Colour;
use handrail_testkit::{CommandOutput, Instance, McpAgent, wait_until};
use serde_json::json;

use crate::{Fixture, start_arguments, typing};

#[test]
fn seeing_is_granted_first_and_input_separately_and_only_by_the_person_s_own_hand() {
    let mut fixture = Fixture::attended();
    let mut mcp = fixture.client();
    let call = mcp.begin("computer_session", start_arguments("full"));
    fixture.x_server.synthetic_click(fixture.person.wait_for_button(Colour::Green));
    fixture.person.save_screenshot("prompt");
    fixture.instance.json(&["resume"]);
    let session = fixture.instance.json(&["status"])["sessions"][0]["session"].as_str().unwrap().to_owned();
    let mut agent = McpAgent { mcp, session, latest: Default::default() };
    assert_eq!(agent.observe(json!({})).fails_with("consent_required").json["state"], "awaiting_consent");
    let again = agent.mcp.begin("computer_session", start_arguments("full"));

    fixture.person.click_button(Colour::Green);
    agent.observe(json!({})).ok();
    agent.act(typing("early")).refused_with("access_denied");
    let next = agent.session_op("status").json["next"].to_string();
    assert!(next.contains("has not yet answered whether you may act"), "{next}");
    fixture.person.wait_for_button(Colour::Green);
    fixture.person.save_screenshot("input");
    fixture.person.click_button(Colour::Green);
    assert_eq!(agent.finish(again).ok().json["session"], agent.session, "asking again joins the prompt");
    assert_eq!(agent.finish(call).ok().json["access"], "full");
    agent.act(typing("héllo")).ok();
    fixture.person.save_screenshot("indicator");
    assert_eq!(fixture.probe.state()["note"], "héllo", "the panel never took the focus");
    let cleanup = json!({
        "no_inflight_input": true,
        "released": true,
        "devices_unchanged": true,
        "app_drained": true,
        "complete": true,
        "checks": {},
    });
    assert_eq!(agent.session_op("stop").ok().json["cleanup"], cleanup);
    wait_until("the indicator has gone", || fixture.person.find_button(Colour::Red).is_none());
    assert!(fixture.instance.service().unwrap().descendants().is_empty() && !fixture.probe.process.is_gone());
}

#[test]
fn the_owner_can_deny_or_allow_viewing_only() {
    let fixture = Fixture::attended();
    let mut mcp = fixture.client();
    let denied = mcp.begin("computer_session", start_arguments("full"));
    fixture.person.click_button(Colour::Red);
    assert!(mcp.finish(denied).fails_with("consent_denied").png.is_empty());

    let call = mcp.begin("computer_session", start_arguments("semantic"));
    fixture.person.click_button(Colour::Green);
    fixture.person.wait_for_button(Colour::Green);
    fixture.person.click_button(Colour::Grey);
    let mut agent = McpAgent::finish_start(mcp, call);
    agent.act(json!([{"action": "set_value", "name": "Name", "text": "x"}])).refused_with("access_denied");
    agent.mcp.meta = json!({"handrail/conversation": "another"});
    agent.observe(json!({})).fails_with("consent_required");
}

#[test]
fn only_the_monitors_that_were_ticked_are_pictured_or_listed() {
    let mut fixture = Fixture::attended();
    fixture.x_server.set_monitor("left", true, [0, 0, 760, 900]);
    fixture.x_server.set_monitor("right", false, [760, 0, 640, 900]);
    fixture.x_server.set_root_property("RESOURCE_MANAGER", "Xft.dpi:\t144\n");
    fixture.probe.run_until("open_other", json!([750, 20]), "other_focused");
    let mut mcp = fixture.client();
    let call = mcp.begin("computer_session", start_arguments("observe"));
    fixture.person.click_button(Colour::Blue);
    fixture.person.wait_for_button(Colour::Green);
    fixture.person.save_screenshot("monitors");
    fixture.person.click_button(Colour::Green);
    let mut agent = McpAgent::finish_start(mcp, call);
    let observed = &agent.latest.json["observation"];
    assert_eq!(observed["width"], 760);
    assert_eq!(observed["windows"].as_array().unwrap().len(), 1);
    assert_eq!(observed["windows"][0]["title"], "Probe");

    fixture.x_server.set_monitor("left", true, [0, 0, 700, 900]);
    agent.observe(json!({}));
    assert_eq!(agent.observe(json!({})).ok().json["observation"]["width"], 700);
    fixture.x_server.set_monitor("left", true, [0, 0, 1200, 900]);
    assert!(agent.observe(json!({})).fails_with("topology_changed").png.is_empty());
    fixture.person.click_button(Colour::Green);
    agent.observe(json!({})).ok().window("Other");
}

#[test]
fn a_display_has_one_host_and_a_login_seat_is_never_unattended() {
    let fixture = Fixture::unattended();
    let other = Instance::new(&fixture.instance.binary);
    let serve = || {
        CommandOutput::capture(
            &mut other.command(&["serve", "--display", &fixture.desktop.display, "--unattended"]),
            b"",
        )
    };
    assert!(serve().stderr.contains("desktop_busy"));
    let mut start = other.command(&["start", "--desktop", "attached", "--json"]);
    assert_eq!(
        CommandOutput::capture(start.envs(fixture.desktop.environment()), b"").json()["reason"],
        "desktop_busy"
    );
    assert_eq!(other.run(&["serve", "--unattended"]).status, 2);

    let seat = handrail_testkit::X11Desktop::start();
    let third = Instance::new(&fixture.instance.binary);
    seat.x_server().set_root_property("Xorg_Seat", "seat0");
    assert!(
        third.run(&["serve", "--display", &seat.display, "--unattended"]).stderr.contains("people log in")
    );
}

#[test]
fn a_click_lands_on_what_the_second_monitor_s_picture_shows() {
    let mut fixture = Fixture::attended();
    fixture.x_server.set_monitor("right", true, [700, 0, 700, 900]);
    fixture.x_server.set_monitor("left", false, [0, 0, 700, 900]);
    fixture.probe.run_until("move", json!([720, 300]), "moved");
    let mut mcp = fixture.client();
    let call = mcp.begin("computer_session", start_arguments("full"));
    for colour in [Colour::Blue, Colour::Green, Colour::Green] {
        fixture.person.click_button(colour);
    }
    let mut agent = McpAgent::finish_start(mcp, call);
    let [x, y] = agent.latest.centre("\"OK\"");
    agent.act(json!([{"action": "click", "x": x, "y": y}])).ok();
    assert!(x < 100, "{x}");
    assert_eq!(fixture.probe.field_of_each("pressed", "name"), json!(["OK"]));
}
