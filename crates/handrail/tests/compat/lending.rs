//! A hub of one version, with a lender of the other.

use std::path::PathBuf;

use handrail_testkit::person::Colour;
use handrail_testkit::{HttpAgent, Instance, McpAgent, X11Desktop, shift_drag, typing, wait_until};
use serde_json::json;

use crate::{current_binary, released_binary};

#[test]
fn a_released_hub_uses_a_current_lender_s_isolated_desktops() {
    check_isolated_desktops(released_binary(), current_binary());
}

#[test]
fn a_current_hub_uses_a_released_lender_s_isolated_desktops() {
    check_isolated_desktops(current_binary(), released_binary());
}

#[test]
fn a_released_hub_uses_a_current_lender_s_screen() {
    check_lent_screen(released_binary(), current_binary());
}

#[test]
fn a_current_hub_uses_a_released_lender_s_screen() {
    check_lent_screen(current_binary(), released_binary());
}

/// Makes every kind of call that crosses the join channel, on the lender's isolated desktops, and then leaves.
fn check_isolated_desktops(hub_binary: PathBuf, lender_binary: PathBuf) {
    let hub = Instance::new(hub_binary).serving_http(&[]);
    let lender = Instance::new(lender_binary);
    lender.write("home/config.toml", "[isolated]\nmax-desktops = 1\n");
    let mut join = lender.join(None, &[&hub.invite("worker", &[]), "--isolated"]);

    let api = hub.http_client("agent", &["agent", "--machine", "worker"]);
    let mut agent = api.start(json!({"machine": "worker", "app": "mousepad"}));
    assert_eq!(lender.session_status(&agent.session)["state"], "active");
    check_act_runs_once(&mut agent);
    check_vendor_calls(&mut agent);
    check_files(&agent);
    check_pause_and_resume(&hub, &lender, &mut agent);
    check_limits(&mut agent);

    hub.json(&["stop"]);
    assert_stopped_at_both_ends(&hub, &lender, &agent.session);
    agent.post("observe", json!({})).fails(409, "user_stopped");

    let app = "sh -c 'printf exported > note.txt; exec mousepad'";
    let mut agent = McpAgent::start(hub.mcp(&[]), json!({"machine": "worker", "app": app}));
    assert_eq!(agent.exported_bytes("note.txt"), b"exported");
    agent.export("absent").fails_with("not_found");

    assert_eq!(lender.json(&["leave"])["registered"], false);
    join.wait_for(|event| event["event"] == "exit");
    wait_until("the hub has retired the machine", || hub.machine("worker").is_null());
    assert_eq!(hub.session_status(&agent.session)["state"], "closed");
}

/// Checks an observation, an act, the same act sent again, and another act on the spent observation.
fn check_act_runs_once(agent: &mut HttpAgent) {
    let observed = agent.post("observe", json!({})).reply().ok();
    assert!(observed.png.starts_with(b"\x89PNG") && observed.tree.contains("textbox"), "{observed:?}");

    let observation = agent.observation().to_owned();
    let act = json!({"observation": observation, "actions": typing("a")});
    let first = agent.post("act", act.clone()).ok();
    assert_eq!(first["receipt"]["status"], "completed");
    assert_eq!(agent.post("act", act).ok()["receipt"]["duplicate"], true);
    let stored = agent.api.get(&agent.path(&format!("receipts/{observation}"))).ok();
    assert_eq!(stored["receipt"], first["receipt"]);

    let stale = json!({"observation": observation, "actions": typing("x")});
    agent.post("act", stale).fails(409, "stale_observation");
    assert_editor_holds(agent, "a");
}

/// Checks Anthropic's calls, with a zoom among them, and that sending them again types nothing.
fn check_vendor_calls(agent: &mut HttpAgent) {
    let calls = json!({"calls": [
        {"id": "1", "name": "computer", "input": {"action": "type", "text": "b"}},
        {"id": "2", "name": "computer", "input": {"action": "zoom", "region": [0, 0, 200, 100]}},
        {"id": "3", "name": "computer", "input": {"action": "screenshot"}},
    ]});
    let reply = agent.post("anthropic", calls.clone()).ok();
    assert_eq!(reply["receipt"]["status"], "completed", "{}", reply["detail"]);
    let zoom = &reply["results"][1]["content"][0];
    let screenshot = &reply["results"][2]["content"][0];
    assert_eq!(zoom["type"], "image");
    assert_eq!(screenshot["type"], "image");
    assert!(zoom["source"] != screenshot["source"], "the zoom shows the whole screen");

    assert_eq!(agent.post("anthropic", calls).ok()["receipt"]["duplicate"], true);
    assert_editor_holds(agent, "ab");
}

/// Checks the upload, listing and download of a file that takes many chunks.
fn check_files(agent: &HttpAgent) {
    let content: Vec<u8> = (0..3_000_000u32).map(|index| (index % 251) as u8).collect();
    let path = agent.path("files/large");
    assert_eq!(agent.api.send("PUT", &path, &content).ok()["file"]["bytes"], content.len());
    let listed = agent.api.get(&agent.path("files")).ok();
    assert_eq!(listed["files"], json!([{"path": "large", "bytes": content.len()}]));
    assert!(agent.api.get(&path).bytes == content);
}

/// Checks that the hub's pause and resume reach the lender, and that the session then works again.
fn check_pause_and_resume(hub: &Instance, lender: &Instance, agent: &mut HttpAgent) {
    hub.json(&["pause"]);
    assert_eq!(lender.session_status(&agent.session)["state"], "paused");
    agent.post("observe", json!({})).fails(409, "user_paused");

    hub.json(&["resume"]);
    assert_eq!(lender.session_status(&agent.session)["state"], "active");
    agent.post("observe", json!({})).ok();
    agent.act(typing("c")).ok();
    assert_editor_holds(agent, "abc");
}

/// Checks the HTTP status that the hub picks for two limits that only the lender can know to be exceeded.
fn check_limits(agent: &mut HttpAgent) {
    agent.api.post("sessions", json!({"machine": "worker"})).fails(429, "limit_exceeded");

    agent.act(json!([{"action": "launch", "app": "sh -c 'truncate -s 1025M huge; exec mousepad --disable-server'"}])).ok();
    agent.api.get(&agent.path("files/huge")).fails(413, "limit_exceeded");
}

/// Checks consent, input and a Stop in the middle of a drag on the lender's own screen, and then leaves.
fn check_lent_screen(hub_binary: PathBuf, lender_binary: PathBuf) {
    let mut desktop = X11Desktop::start();
    let mut probe = desktop.open_probe();
    let lender = Instance::new(lender_binary);
    let hub = Instance::new(hub_binary).serving_http(&[]);
    let mut join = lender.join(Some(&desktop), &[&hub.invite("pc", &[]), "--screen", "full"]);
    let person = desktop.person();

    let start = json!({"op": "start", "machine": "pc", "desktop": "attached", "access": "full"});
    let mut mcp = hub.mcp(&[]);
    let denied = mcp.begin("computer_session", start.clone());
    person.click_button(Colour::Red);
    assert!(mcp.finish(denied).fails_with("consent_denied").png.is_empty());

    // The person allows viewing, and then input.
    let allowed = mcp.begin("computer_session", start);
    person.click_button(Colour::Green);
    person.click_button(Colour::Green);
    let mut agent = McpAgent::finish_start(mcp, allowed);
    let canvas = agent.latest.centre("Canvas");
    agent.act(typing("héllo")).ok();
    assert_eq!(probe.state()["note"], "héllo");

    let drag = agent.begin_act(shift_drag(canvas));
    probe.wait_for("button_down");
    hub.json(&["stop"]);
    assert_eq!(desktop.x_server().held_count(), 0);
    agent.finish(drag).fails_with("user_stopped");
    assert_stopped_at_both_ends(&hub, &lender, &agent.session);

    assert_eq!(lender.json(&["leave"])["registered"], false);
    join.wait_for(|event| event["event"] == "exit");
    wait_until("the hub has retired the machine", || hub.machine("pc").is_null());
}

/// Asserts that the editor holds exactly this text.
#[track_caller]
fn assert_editor_holds(agent: &mut HttpAgent, text: &str) {
    let observed = agent.post("observe", json!({})).reply().ok();
    assert!(observed.tree.contains(&format!("value=\"{text}\"")), "{observed:?}");
}

/// Asserts that the hub and the lender both have the session as stopped, with its cleanup proven.
#[track_caller]
fn assert_stopped_at_both_ends(hub: &Instance, lender: &Instance, session: &str) {
    for end in [hub, lender] {
        let status = end.session_status(session);
        assert_eq!(status["state"], "closed");
        assert_eq!(status["state_reason"], "user_stopped");
        assert_eq!(status["cleanup"]["complete"], true);
    }
}
