//! The same day's work on every desktop: consent, editing, the launcher, another workspace, the overview, takeover and Stop.

use handrail_testkit::person::{ALT, CONTROL, Colour, END};
use handrail_testkit::{McpAgent, Shell, shift_drag, typing, wait_until};
use serde_json::json;

use crate::{Fixture, active_window, key, observe, observe_until, start_arguments};

const TEXT: &str = "First key, é 你好 and more";

/// A desktop's own shortcuts.
struct Shortcuts {
    launcher: &'static str,
    second_workspace: &'static str,
    /// Opens the overview or, where there is none, a menu of the shell's that takes the keyboard.
    overview: &'static str,
}

/// Returns the shortcuts that a desktop has by default.
fn shortcuts_of(shell: Shell) -> Shortcuts {
    let [launcher, second_workspace, overview] = match shell {
        Shell::Xfce => ["alt+F2", "ctrl+F2", "ctrl+Escape"],
        Shell::GnomeX11 | Shell::GnomeWayland => ["super", "super+Page_Down", "super"],
        Shell::KdeX11 | Shell::KdeWayland => ["alt+F2", "ctrl+F2", "super+w"],
        Shell::I3 => ["super+d", "super+2", "super+d"],
    };
    Shortcuts { launcher, second_workspace, overview }
}

/// Does the work on a desktop that offers full access.
fn work_on(shell: Shell) {
    let mut fixture = Fixture::new(shell);
    let mut agent = fixture.consented_agent();
    edit_and_save(&fixture, &mut agent);
    open_and_leave_overview(&fixture, &mut agent);
    visit_other_workspace(&fixture, &mut agent);
    use_launcher(&fixture, &mut agent);
    take_over_and_stop(&mut fixture, &mut agent);
}

/// Launches Mousepad by its name, types in it, and saves the text through its dialog.
fn edit_and_save(fixture: &Fixture, agent: &mut McpAgent) {
    let apps = agent.session_op("status").json["apps"].clone();
    assert!(apps.as_array().unwrap().contains(&json!({"name": "Mousepad", "command": "Mousepad"})), "{apps}");
    agent.act(json!([{"action": "launch", "app": "mousepad --help"}])).refused_with("not_found");
    agent
        .act(json!([{"action": "launch", "app": "mouse"}]))
        .refused_with("not_found")
        .detail_contains("Mousepad");
    let launched = agent.act(json!([{"action": "launch", "app": "Mousepad"}])).ok();
    assert_eq!(launched.step(0)["effect"], "verified");
    agent.act(json!([{"action": "focus", "window": launched.window("Mousepad")["id"]}])).ok();
    let typed =
        agent.act(json!([{"action": "click", "role": "textbox"}, {"action": "type", "text": TEXT}])).ok();
    assert_eq!(typed.step(1)["effect"], "verified", "{typed:?}");
    fixture.save_screenshot("indicator");
    let path = format!("{}/note.txt\n", fixture.desktop.home().display());
    agent
        .act(json!([
            {"action": "key", "keys": "ctrl+s", "expect": {"title": "Save As"}},
            {"action": "key", "keys": "ctrl+a"},
            {"action": "type", "text": path, "expect": {"title": "note.txt"}},
        ]))
        .ok();
    fixture.wait_for_file("note.txt", TEXT);
}

/// Opens the overview, which takes no key that was meant for the editor, shows the indicator, and can be left.
fn open_and_leave_overview(fixture: &Fixture, agent: &mut McpAgent) {
    let editor =
        observe_until(agent, "the editor is active", |seen| active_window(seen)["app"] == "mousepad");
    let overview = shortcuts_of(fixture.desktop.shell).overview;
    agent.act(key(overview)).ok();
    observe_until(agent, "the shell has the keyboard", |seen| active_window(seen)["shell"] == true);
    fixture.person.wait_for_button(Colour::Red);
    fixture.save_screenshot("overview");
    let page = editor.element("textbox");
    agent.observe(json!({"window": editor.window("note.txt")["id"]})).ok();
    agent.act(typing("hello")).refused_with("foreground_required");

    observe(agent);
    agent.act(key("Escape")).ok();
    observe_until(agent, "the editor is active again", |seen| active_window(seen)["app"] == "mousepad");
    assert_eq!(agent.observe(json!({"read": page})).json["observation"]["text"], TEXT);
}

/// Goes to an empty workspace, where the editor is marked and blocks nothing, and returns by `focus`.
fn visit_other_workspace(fixture: &Fixture, agent: &mut McpAgent) {
    let [x, y] = observe(agent).centre("textbox");
    agent.act(key(shortcuts_of(fixture.desktop.shell).second_workspace)).ok();
    let away = observe_until(agent, "the editor is marked", |seen| {
        seen.window("note.txt")["other_workspace"] == true
    });
    let editor = away.window("note.txt")["id"].clone();
    agent.act(json!([{"action": "click", "x": x, "y": y}])).ok();
    agent
        .observe(json!({"window": editor}))
        .fails_with("foreground_required")
        .detail_contains("another workspace");
    let back = agent.act(json!([{"action": "focus", "window": editor}])).ok();
    assert!(
        back.step(0)["effect"] == "verified" && back.window("note.txt")["other_workspace"].is_null(),
        "{back:?}"
    );
}

/// Runs a program from the shell's own launcher, on an empty workspace.
fn use_launcher(fixture: &Fixture, agent: &mut McpAgent) {
    let shortcuts = shortcuts_of(fixture.desktop.shell);
    observe_until(agent, "the editor is active", |seen| active_window(seen)["app"] == "mousepad");
    agent.act(key(shortcuts.second_workspace)).ok();
    let empty = observe_until(agent, "the editor has gone", |seen| {
        seen.window("note.txt")["other_workspace"] == true
    });
    agent.act(key(shortcuts.launcher)).ok();
    observe_until(agent, "the launcher has the keyboard", |seen| {
        !active_window(seen).is_null() && active_window(seen)["id"] != active_window(&empty)["id"]
    });
    agent.act(typing("touch launched")).ok();
    observe_until(agent, "it has searched", |_| true);
    fixture.save_screenshot("launcher");
    agent.act(key("Return")).ok();
    fixture.wait_for_file("launched", "");
}

/// Has the person take over in the middle of a drag, resume, and then stop the next drag with the shortcut.
fn take_over_and_stop(fixture: &mut Fixture, agent: &mut McpAgent) {
    let mut probe = fixture.desktop.open_probe();
    let opened = observe_until(agent, "the probe is listed", |seen| seen.find_window("Probe").is_some());
    agent.act(json!([{"action": "focus", "window": opened.window("Probe")["id"]}])).ok();
    for is_stop in [false, true] {
        let canvas =
            observe_until(agent, "the probe is active", |seen| seen.tree.contains("Canvas")).centre("Canvas");
        let call = agent.begin_act(shift_drag(canvas));
        assert_eq!(probe.wait_for("button_down")["held"], json!(["shift"]));
        if is_stop {
            fixture.person.press(&[CONTROL, ALT, END]);
            assert!(agent.finish(call).is_error);
        } else {
            fixture.person.move_to([700, 700]);
            agent.finish(call).fails_with("user_intervened");
            fixture.person.click_button(Colour::Green);
        }
        probe.wait_for("button_up");
    }
    let status = fixture.instance.wait_for_state(&agent.session, "closed");
    assert!(status["state_reason"] == "user_stopped" && status["cleanup"]["complete"] == true, "{status}");
    let_it_ask_again(fixture, agent);
}

/// Has the person let a stopped client ask again, at the screen.
pub fn let_it_ask_again(fixture: &Fixture, agent: &mut McpAgent) {
    agent.mcp.call("computer_session", start_arguments()).fails_with("user_stopped");
    fixture.person.wait_for_button(Colour::Violet);
    fixture.save_screenshot("stopped");
    fixture.person.click_button(Colour::Violet);
    wait_until("no client is stopped", || fixture.instance.json(&["status"])["stopped_clients"] == 0);
    let call = agent.mcp.begin("computer_session", start_arguments());
    fixture.person.click_button(Colour::Red);
    agent.mcp.finish(call).fails_with("consent_denied");
}

/// Runs the self-test, and asserts that it passes up to this check.
fn run_self_test(shell: Shell, last_check: &str) {
    let fixture = Fixture::new(shell);
    let report = std::thread::scope(|threads| {
        if shell == Shell::GnomeWayland {
            threads.spawn(|| fixture.person.click_button(Colour::Adwaita));
        }
        fixture.doctor(&["--self-test"])
    });
    assert_eq!(report["ok"], true, "{report:#}");
    assert_eq!(report["checks"].as_array().unwrap().last().unwrap()["name"], last_check);
}

/// Declares the two tests of each desktop that offers full access.
macro_rules! on_each_desktop {
    ($($name:ident: $shell:expr,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn a_day_s_work_keeps_the_rules() {
                work_on($shell);
            }

            #[test]
            fn the_self_test_passes() {
                run_self_test($shell, "Place, close");
            }
        }
    )*};
}

on_each_desktop! {
    xfce: Shell::Xfce,
    gnome_x11: Shell::GnomeX11,
    kde_x11: Shell::KdeX11,
    i3: Shell::I3,
    gnome_wayland: Shell::GnomeWayland,
}

#[test]
fn kde_wayland_passes_the_self_test_short_of_full_access() {
    run_self_test(Shell::KdeWayland, "No permit");
}
