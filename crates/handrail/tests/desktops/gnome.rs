//! What is particular to GNOME: the bar and the dialogs that its shell draws, and its extension.

use std::io::{Read as _, Write as _};
use std::os::unix::net::UnixStream;

use handrail_testkit::person::Colour;
use handrail_testkit::{Shell, typing, wait_until};
use serde_json::json;

use crate::{Fixture, active_window, key, observe, observe_until};

/// Clicks the top bar, and checks that one of the shell's own dialogs takes nothing but Escape.
fn use_the_shell(shell: Shell) {
    let fixture = Fixture::new(shell);
    let mut agent = fixture.consented_agent();
    let id = observe(&mut agent).window("Desktop shell")["id"].clone();
    agent.observe(json!({"window": id})).ok();
    agent.act(json!([{"action": "click", "name": "Activities", "role": "togglebutton"}])).ok();
    assert!(fixture.desktop.is_gnome_overview_open());
    observe_until(&mut agent, "the overview shows", |seen| active_window(seen)["id"] == id);
    agent.act(key("Escape")).ok();
    wait_until("the overview has closed", || !fixture.desktop.is_gnome_overview_open());

    observe_until(&mut agent, "nothing is active", |seen| active_window(seen).is_null());
    agent.act(key("alt+F2")).ok();
    observe_until(&mut agent, "the dialog shows", |seen| seen.tree.contains(" dialog"));
    agent.act(typing("true\n")).refused_with("access_denied");
    agent.act(key("Escape")).ok();
    observe_until(&mut agent, "the dialog has gone", |seen| active_window(seen).is_null());
}

#[test]
fn on_x11_the_bar_can_be_clicked_and_a_system_dialog_only_left() {
    use_the_shell(Shell::GnomeX11);
}

#[test]
fn on_wayland_the_bar_can_be_clicked_and_a_system_dialog_only_left() {
    use_the_shell(Shell::GnomeWayland);
}

#[test]
fn the_extension_serves_no_other_program_and_outlines_what_is_the_person_s() {
    let mut fixture = Fixture::new(Shell::GnomeWayland);
    let path = fixture.desktop.home().join(format!("handrail-shell.{}.sock", fixture.desktop.process.pid));
    let mut socket = UnixStream::connect(path).unwrap();
    let mut reply = String::new();
    // The extension closes the connection, which may fail either of these.
    let _ = socket.write_all(b"{\"op\":\"layout\"}\n").and_then(|()| socket.read_to_string(&mut reply));
    assert_eq!(reply, "");

    let mut probe = fixture.desktop.open_probe();
    probe.run_until("add_focused_button", json!(["Pay now"]), "button_placed");
    let mut agent = fixture.consented_agent();
    agent.act(json!([{"action": "focus", "window": agent.latest.window("Probe")["id"]}])).ok();
    agent.act(json!([{"action": "click", "name": "Pay now"}])).refused_with("person_required");
    fixture.person.wait_for_button(Colour::Orange);
    fixture.save_screenshot("step-in");

    agent
        .act(json!([{"action": "click", "name": "Canvas", "button": "right", "expect": {"name": "Blur"}}]))
        .ok();
    agent.act(json!([{"action": "click", "name": "Blur"}])).ok();
    agent
        .act(json!([
            {"action": "click", "name": "File", "expect": {"name": "Print"}},
            {"action": "click", "name": "Print"},
            {"action": "select", "name": "Colour", "option": "Blue"},
        ]))
        .ok();
    assert_eq!(probe.field_of_each("chosen", "name"), json!(["Blur", "Print"]));
    assert_eq!(probe.state()["colour"], "Blue");
    agent.act(json!([{"action": "scroll", "name": "Canvas", "dy": 2}])).ok();
    probe.state();
    assert!(!probe.logged("scroll").is_empty());

    fixture.desktop.output_of(&format!("{} extension remove", crate::BINARY));
    // Without the extension, nothing can prove the release.
    let status = fixture.instance.wait_for_state(&agent.session, "quarantined");
    assert_eq!(status["state_reason"], "indicator_lost");
}

#[test]
fn without_the_extension_doctor_says_what_it_would_add() {
    let fixture = Fixture::start(Shell::GnomeWayland, None);
    let report = fixture.doctor(&[]).to_string();
    assert!(
        report.contains("semantic access at most") && report.contains("would add the mouse and keyboard"),
        "{report}"
    );
    let full = json!({"op": "start", "desktop": "attached", "access": "full"});
    fixture
        .client()
        .call("computer_session", full)
        .fails_with("unsupported_operation")
        .detail_contains("extension install");
}
