//! Chromium and Firefox on isolated desktops.

use handrail_testkit::{Instance, McpAgent, TestSite};
use serde_json::json;

use crate::{TEXT, new_instance};

/// An order form. Its hidden field shows that the page's own script was told of the choice.
const FORM: &str = "<title>Order</title><form method=post action=/order>\
    <p><label>Name <input name=name></label>\
    <p><label>Colour <select name=colour onchange='form.heard.value = value'><option>Red<option>Green<option>Blue</select></label>\
    <p><label><input type=checkbox name=agree> Agree</label>\
    <p><label>Password <input type=password name=password></label>\
    <input type=hidden name=heard><p><button>Send</button></form>";

/// Serves this page on loopback, and opens it in the browser on an isolated desktop.
fn open_page(browser: &str, page: String) -> (Instance, TestSite, McpAgent) {
    let instance = new_instance();
    let site = TestSite::serve("127.0.0.1", vec![("/", page)]);
    let app = json!({"app": format!("{browser} http://localhost:{}/", site.port)});
    let agent = McpAgent::start(instance.mcp(&["--allow-port", &site.port.to_string()]), app);
    (instance, site, agent)
}

/// Fills in and submits [`FORM`] in this browser, and checks what the site received.
fn fill_and_submit(browser: &str) {
    let (instance, site, mut agent) = open_page(browser, FORM.into());
    let reply = agent.act(json!([
        {"action": "wait", "expect": {"name": "Name", "role": "textbox"}},
        {"action": "click", "name": "Name"},
        {"action": "type", "text": TEXT, "expect": {"name": "Name", "value": TEXT}},
        {"action": "select", "name": "Colour", "option": "Green"},
        {"action": "press", "name": "Agree", "expect": {"name": "Agree", "checked": true}},
        {"action": "click", "name": "Password"},
        {"action": "type", "text": "marker-secret"},
    ]));
    assert_eq!(reply.ok().step(3)["effect"], "verified");
    assert!(agent.observe(json!({})).ok().line("combobox \"Colour\"").ends_with("value=\"Green\""));
    agent.act(json!([{"action": "press", "name": "Send", "expect": {"title": "Received"}}])).ok();
    let name = "h%C3%A9llo+%E2%80%94+%E4%BD%A0%E5%A5%BD+%F0%9F%98%80";
    assert_eq!(
        site.received(),
        format!("/order name={name}&colour=Green&agree=on&password=marker-secret&heard=Green")
    );
    assert!(!(instance.everything_stored() + &agent.mcp.transcript).contains("marker-secret"));
}

#[test]
fn chromium_fills_and_submits_a_form() {
    fill_and_submit("chromium");
}

#[test]
fn firefox_fills_and_submits_a_form() {
    fill_and_submit("firefox-esr");
}

#[test]
fn one_link_among_a_thousand_is_found_and_followed() {
    let links = (1..=1000).map(|number| format!("<li><a href=/report/{number}>Report {number}</a>"));
    let (_instance, site, mut agent) =
        open_page("chromium", format!("<title>Reports</title><ul>{}", links.collect::<String>()));
    agent.act(json!([{"action": "wait", "expect": {"name": "Report 1"}}])).ok();
    let found = agent.observe(json!({"find": "report 777", "image": false})).ok();
    assert_eq!(found.tree.lines().count(), 1, "{found:?}");
    agent
        .act(json!([{"action": "press", "element": found.element("link"), "expect": {"title": "Received"}}]))
        .ok();
    assert_eq!(site.received(), "/report/777");
}
