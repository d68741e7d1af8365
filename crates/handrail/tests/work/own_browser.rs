//! Chromium on the owner's screen.

use handrail_testkit::{Instance, McpAgent};
use serde_json::json;

use crate::new_instance;

/// Opens this page in Chromium on the attached display, and starts a session once its tree holds `expected_text`.
fn open_page(instance: &mut Instance, page: &str, expected_text: &str) -> McpAgent {
    let unconfined = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
    let flags = "--force-renderer-accessibility --no-first-run --disable-gpu --password-store=basic --disable-background-networking";
    let url = format!("file://{}", instance.write("site/open.html", page).display());
    instance.open_app(&format!("chromium {flags} {unconfined} --app={url}"), expected_text)
}

#[test]
fn a_blocked_page_ends_the_session_before_it_is_delivered() {
    let mut instance = new_instance().with_attached_desktop();
    instance.write("site/closed/statement.html", "<title>marker-title</title><p>marker-text");
    instance.write("home/config.toml", "[policy]\nblocked-urls = ['file:///*/site/closed/']\n");
    let mut agent =
        open_page(&mut instance, "<a href='closed/statement.html'>Statement</a>", "link \"Statement\"");
    let reply = agent
        .act(json!([{"action": "click", "name": "Statement", "expect": {"name": "marker-text"}}]))
        .fails_with("blocked_url");
    assert!(reply.png.is_empty() && !agent.mcp.transcript.contains("marker-"), "{reply:?}");
    assert_eq!(agent.session_op("stop").json["state_reason"], "blocked_url");
    agent
        .mcp
        .call("computer_session", json!({"op": "start", "desktop": "attached"}))
        .fails_with("user_stopped");
}

#[test]
fn no_key_follows_a_tab_into_a_password_field() {
    let mut instance = new_instance().with_attached_desktop();
    let page = "<title>Untouched</title><label>User <input></label><label>Secret <input type=password oninput='document.title = value'></label>";
    let mut agent = open_page(&mut instance, page, "textbox \"User\"");
    // The page's tree lags behind its focus only some of the time.
    for _ in 0..12 {
        agent
            .act(json!([{"action": "click", "name": "User"}, {"action": "type", "text": "me\tsecret"}]))
            .fails_with("secure_input")
            .window("Untouched");
    }
}
