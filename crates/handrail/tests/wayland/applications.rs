//! Other toolkits on sway, each of which counts its coordinates in its own way.

use handrail_testkit::{Agent, Compositor, wait_until};
use serde_json::json;

use crate::{Scene, TEXT, see, start};

fn floating(app: &str, shown: &str, scale: &str) -> (Scene, Agent) {
    let mut scene = Scene::unattended_sway();
    let rule = r#"for_window [title=".*"] "floating enable, move position 100 60""#;
    scene.compositor.swaymsg(&[&format!("output * resolution 2400x1600 scale {scale}; {rule}")]);
    scene.compositor.run(&["sh", "-c", app]);
    let agent = scene.agent_seeing(shown);
    (scene, agent)
}

#[test]
fn a_gtk_4_editor_is_clicked_and_its_popover_is_pressed_but_has_no_place() {
    for scale in ["1", "2"] {
        let (scene, mut agent) =
            floating("echo first > note.txt; exec gnome-text-editor note.txt", "value=\"first\"", scale);
        let view = agent.seen.element("value=\"first\"");
        let menu = agent.act(json!([
            {"action": "click", "element": view},
            {"action": "type", "text": TEXT, "expect": {"element": view, "value": format!("first{TEXT}")}},
            {"action": "key", "keys": "ctrl+s"},
            {"action": "click", "name": "Menu", "expect": {"name": "Preferences"}},
        ]));
        assert!(!menu.ok().line("\"Preferences\"").contains('@'));
        scene.wait_for_file("note.txt", &format!("first{TEXT}\n"));
        agent
            .act(json!([{"action": "click", "name": "Preferences"}]))
            .refused_with("unsupported_operation")
            .naming("press it");
        agent
            .act(json!([{"action": "press", "name": "Preferences", "expect": {"title": "Preferences"}}]))
            .ok();
    }
}

#[test]
fn a_qt_editor_is_clicked_typed_in_and_saved() {
    let mut scene = Scene::unattended(Compositor::sway_with("xwayland disable\ngaps outer 70"));
    // Qt joins only an accessibility bus that runs already, which the session starts.
    let mut agent = scene.agent_through(scene.client(), start());
    scene.compositor.run(&[
        "env",
        "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1",
        "QT_QPA_PLATFORM=wayland",
        "featherpad",
    ]);
    let page = see(&mut agent, "textbox").element("textbox");
    agent
        .act(json!([
            {"action": "click", "element": page},
            {"action": "type", "text": TEXT},
            {"action": "click", "name": "Save", "role": "button", "expect": {"title": "Save as"}},
            {"action": "key", "keys": "ctrl+a"},
            {"action": "type", "text": "qt.txt\n", "expect": {"title": "qt.txt"}},
        ]))
        .ok();
    scene.wait_for_file("qt.txt", &format!("{TEXT}\n"));
}

#[test]
fn an_x11_application_is_driven_as_one_window_among_the_others() {
    let mut scene = Scene::unattended(Compositor::sway_with("gaps outer 70\nexec echo $DISPLAY > display"));
    let line = "until [ -s display ]; do sleep 0.1; done; touch note.txt; DISPLAY=$(cat display) GDK_BACKEND=x11 exec mousepad note.txt";
    scene.compositor.run(&["sh", "-c", line]);
    scene
        .agent_seeing("textbox")
        .act(json!([
            {"action": "type", "text": TEXT},
            {"action": "click", "name": "File", "expect": {"name": "Save"}},
            {"action": "press", "name": "Save"},
        ]))
        .ok();
    scene.wait_for_file("note.txt", TEXT);
}

/// Gives the agent with the page's field focused.
fn click_about_a_page(browser: &str, scale: &str) -> (Scene, Agent) {
    let page = "<input aria-label=Name oninput='document.title=value'><p style=margin:200px><input type=checkbox aria-label=Agree>";
    let (scene, mut agent) =
        floating(&format!("echo \"{page}\" > page.html; {browser} page.html"), "Agree", scale);
    agent.act(json!([{"action": "click", "name": "Agree", "expect": {"name": "Agree", "checked": true}}, {"action": "click", "name": "Name"}])).ok();
    (scene, agent)
}

#[test]
fn chromium_is_clicked_and_typed_in_and_is_sent_no_emoji_that_it_would_garble() {
    let chromium = "exec chromium --no-sandbox --no-first-run --disable-gpu --disable-background-networking \
                    --password-store=basic --ozone-platform=wayland --force-renderer-accessibility --window-size=900,650";
    for scale in ["1", "2"] {
        let ((_scene, mut agent), text) = (click_about_a_page(chromium, scale), TEXT.replace("😀 ", ""));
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
        let (_scene, mut agent) = click_about_a_page(firefox, scale);
        agent.act(json!([{"action": "type", "text": TEXT, "expect": {"title": TEXT}}])).ok();
    }
}

#[test]
fn a_terminal_that_has_no_tree_takes_a_command() {
    let mut scene = Scene::unattended_sway();
    scene.compositor.run(&["foot", "sh", "-c", "touch ready; exec cat > typed.txt"]);
    wait_until("it reads", || scene.compositor.home().join("ready").exists());
    let mut agent = scene.agent_seeing("no accessibility tree");

    agent.act(json!([{"action": "type", "text": format!("{TEXT}\n")}])).ok();
    scene.wait_for_file("typed.txt", &format!("{TEXT}\n"));
}
