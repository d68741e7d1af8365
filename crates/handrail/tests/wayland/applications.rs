//! Other toolkits on sway, each of which counts its coordinates in its own way.

use handrail_testkit::{Compositor, McpAgent, wait_until};
use serde_json::json;

use crate::{Fixture, TEXT, start_arguments, wait_for_tree};

/// Opens an application in a floating window at this scale, and starts a session once its tree holds `expected_text`.
fn open_floating(app: &str, expected_text: &str, scale: &str) -> (Fixture, McpAgent) {
    let mut fixture = Fixture::unattended_sway();
    let rule = r#"for_window [title=".*"] "floating enable, move position 100 60""#;
    fixture.compositor.swaymsg(&[&format!("output * resolution 2400x1600 scale {scale}; {rule}")]);
    fixture.compositor.run(&["sh", "-c", app]);
    let agent = fixture.start_agent_and_wait_for(expected_text);
    (fixture, agent)
}

#[test]
fn a_gtk_4_editor_is_clicked_and_its_popover_is_pressed_but_has_no_place() {
    for scale in ["1", "2"] {
        let (fixture, mut agent) =
            open_floating("echo first > note.txt; exec gnome-text-editor note.txt", "value=\"first\"", scale);
        let view = agent.latest.element("value=\"first\"");
        let menu = agent.act(json!([
            {"action": "click", "element": view},
            {"action": "type", "text": TEXT, "expect": {"element": view, "value": format!("first{TEXT}")}},
            {"action": "key", "keys": "ctrl+s"},
            {"action": "click", "name": "Menu", "expect": {"name": "Preferences"}},
        ]));
        assert!(!menu.ok().line("\"Preferences\"").contains('@'));
        fixture.wait_for_file("note.txt", &format!("first{TEXT}\n"));
        agent
            .act(json!([{"action": "click", "name": "Preferences"}]))
            .refused_with("unsupported_operation")
            .detail_contains("press it");
        agent
            .act(json!([{"action": "press", "name": "Preferences", "expect": {"title": "Preferences"}}]))
            .ok();
    }
}

#[test]
fn a_qt_editor_is_clicked_typed_in_and_saved() {
    let mut fixture = Fixture::unattended(Compositor::sway_with("xwayland disable\ngaps outer 70"));
    // Qt joins only an accessibility bus that runs already, which the session starts.
    let mut agent = fixture.start_agent(fixture.client(), start_arguments());
    fixture.compositor.run(&[
        "env",
        "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1",
        "QT_QPA_PLATFORM=wayland",
        "featherpad",
    ]);
    let page = wait_for_tree(&mut agent, "textbox").element("textbox");
    agent
        .act(json!([
            {"action": "click", "element": page},
            {"action": "type", "text": TEXT},
            {"action": "click", "name": "Save", "role": "button", "expect": {"title": "Save as"}},
            {"action": "key", "keys": "ctrl+a"},
            {"action": "type", "text": "qt.txt\n", "expect": {"title": "qt.txt"}},
        ]))
        .ok();
    fixture.wait_for_file("qt.txt", &format!("{TEXT}\n"));
}

#[test]
fn an_x11_application_is_driven_as_one_window_among_the_others() {
    let mut fixture =
        Fixture::unattended(Compositor::sway_with("gaps outer 70\nexec echo $DISPLAY > display"));
    let line = "until [ -s display ]; do sleep 0.1; done; touch note.txt; DISPLAY=$(cat display) GDK_BACKEND=x11 exec mousepad note.txt";
    fixture.compositor.run(&["sh", "-c", line]);
    fixture
        .start_agent_and_wait_for("textbox")
        .act(json!([
            {"action": "type", "text": TEXT},
            {"action": "click", "name": "File", "expect": {"name": "Save"}},
            {"action": "press", "name": "Save"},
        ]))
        .ok();
    fixture.wait_for_file("note.txt", TEXT);
}

/// Opens a form in this browser, ticks its check box, and clicks its text field, which then has the focus.
fn open_form_and_click(browser: &str, scale: &str) -> (Fixture, McpAgent) {
    let page = "<input aria-label=Name oninput='document.title=value'><p style=margin:200px><input type=checkbox aria-label=Agree>";
    let (fixture, mut agent) =
        open_floating(&format!("echo \"{page}\" > page.html; {browser} page.html"), "Agree", scale);
    agent
        .act(json!([
            {"action": "click", "name": "Agree", "expect": {"name": "Agree", "checked": true}},
            {"action": "click", "name": "Name"},
        ]))
        .ok();
    (fixture, agent)
}

#[test]
fn chromium_is_clicked_and_typed_in_and_is_sent_no_emoji_that_it_would_garble() {
    let chromium = "exec chromium --no-sandbox --no-first-run --disable-gpu --disable-background-networking \
                    --password-store=basic --ozone-platform=wayland --force-renderer-accessibility --window-size=900,650";
    for scale in ["1", "2"] {
        let (_fixture, mut agent) = open_form_and_click(chromium, scale);
        let text = TEXT.replace("😀 ", "");
        agent.act(json!([{"action": "type", "text": "a😀"}])).refused_with("unsupported_character");
        agent.act(json!([{"action": "type", "text": text, "expect": {"name": "Name", "value": text}}])).ok();
    }
}

#[test]
fn firefox_is_clicked_and_typed_in() {
    let firefox = "mkdir profile; echo 'user_pref(\"datareporting.policy.dataSubmissionEnabled\", false); \
                   user_pref(\"browser.preonboarding.enabled\", false);' > profile/user.js; \
                   GNOME_ACCESSIBILITY=1 exec unshare --net --map-current-user firefox-esr --profile profile";
    for scale in ["1", "2"] {
        let (_fixture, mut agent) = open_form_and_click(firefox, scale);
        agent.act(json!([{"action": "type", "text": TEXT, "expect": {"title": TEXT}}])).ok();
    }
}

#[test]
fn a_terminal_that_has_no_tree_takes_a_command() {
    let mut fixture = Fixture::unattended_sway();
    fixture.compositor.run(&["foot", "sh", "-c", "touch ready; exec cat > typed.txt"]);
    wait_until("it reads", || fixture.compositor.home().join("ready").exists());
    let mut agent = fixture.start_agent_and_wait_for("no accessibility tree");

    agent.act(json!([{"action": "type", "text": format!("{TEXT}\n")}])).ok();
    fixture.wait_for_file("typed.txt", &format!("{TEXT}\n"));
}
