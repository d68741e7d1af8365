//! Secure fields, destructive controls and the agent's own program are left to the person.

use handrail_testkit::person::Colour;
use handrail_testkit::wait_until;
use serde_json::{Value, json};

use crate::{Fixture, read_aloud, typing};

#[test]
fn a_secure_field_refuses_input_by_every_way_to_it() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    agent.act(json!([{"action": "set_value", "name": "Password", "text": "a"}])).refused_with("secure_input");
    agent
        .act(json!([{"action": "append_text", "name": "Password", "text": "a"}]))
        .refused_with("secure_input");
    let reply = agent
        .act(json!([{"action": "click", "name": "Name"}, {"action": "type", "text": "me\tsecret"}]))
        .fails_with("secure_input");
    assert_eq!(reply.step(1)["sent"], 3);
    agent.act(json!([{"action": "key", "keys": "ctrl+v"}])).refused_with("secure_input");
    agent.act(json!([{"action": "key", "keys": "Tab"}, {"action": "type", "text": "on"}])).ok();
    assert_eq!(fixture.probe.state()["name"], "me");
    assert_eq!(fixture.probe.state()["password"], "");
}

#[test]
fn a_destructive_control_is_left_to_the_person_by_every_way_to_it() {
    let mut fixture = Fixture::attended();
    fixture.instance.write("home/config.toml", "[policy]\nperson-only = ['print']\n");
    fixture.probe.run_until("add_focused_button", json!(["Delete account"]), "button_placed");
    let mut agent = fixture.consented_agent("full");
    let [x, y] = agent.latest.centre("Delete account");
    let stop = fixture.person.wait_for_button(Colour::Red);
    for action in [
        json!({"action": "press", "name": "Delete account"}),
        json!({"action": "click", "name": "Delete account"}),
        json!({"action": "click", "x": x, "y": y}),
        json!({"action": "key", "keys": "Return"}),
        json!({"action": "type", "text": " "}),
        json!({"action": "menu", "items": ["File", "Print"]}),
    ] {
        agent.act(action).refused_with("person_required");
    }
    fixture.probe.assert_got_no_input();
    agent.act(json!([{"action": "click", "name": "Delete account"}])).refused_with("person_required");
    wait_until("the indicator names it", || read_aloud(&fixture).contains("“Delete account”"));
    fixture.person.wait_for_button(Colour::Orange);
    assert_eq!(fixture.person.find_button(Colour::Red), Some(stop));
    fixture.person.save_screenshot("step-in");

    fixture.person.click([x * 1400 / 1337, y * 1400 / 1337]);
    assert_eq!(fixture.probe.wait_for("pressed")["name"], "Delete account");
}

#[test]
fn the_owner_is_told_where_the_stops_are_blind() {
    let mut fixture = Fixture::attended();
    let mut agent = fixture.consented_agent("full");
    fixture.desktop.run(&["env", "NO_AT_BRIDGE=1", "mousepad"]);
    wait_until("the editor is listed", || agent.observe(json!({})).ok().find_window("Mousepad").is_some());
    wait_until("the indicator warns", || read_aloud(&fixture).contains("or deletions in mousepad."));
}

#[test]
fn on_an_isolated_desktop_the_stops_apply_only_when_configured() {
    let instance = handrail_testkit::Instance::new(env!("CARGO_BIN_EXE_handrail"));
    let (mut agent, _probe) = instance.agent_with_probe(json!({}));
    let fill = json!([{"action": "set_value", "name": "Password", "text": "a"}]);
    agent.act(fill.clone()).ok();
    instance.write("home/config.toml", "[policy]\nperson-only-on-isolated = true\n");
    agent.act(fill).refused_with("secure_input");
}

#[test]
fn the_program_that_runs_the_agent_cannot_be_aimed_at() {
    let mut fixture = Fixture::unattended();
    let start = json!([fixture.instance.binary, "start", "--desktop", "attached", "--json"]);
    fixture.probe.run_until(
        "start_client",
        json!([start, {"HANDRAIL_HOME": fixture.instance.home}]),
        "client_said",
    );
    let started: Value =
        serde_json::from_str(fixture.probe.logged("client_said")[0]["text"].as_str().unwrap()).unwrap();
    for actions in [
        typing("yes\n"),
        json!([{"action": "press", "name": "OK"}]),
        json!([{"action": "click", "x": 300, "y": 250}]),
    ] {
        let arguments = json!({
            "session": started["session"],
            "observation": started["observation"]["id"],
            "actions": actions,
        });
        fixture.client().call("computer_act", arguments).refused_with("access_denied");
    }
    fixture.probe.assert_got_no_input();
}
