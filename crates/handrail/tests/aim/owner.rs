//! An owner's own set-up: swapped buttons, an input method, and a clipboard that is in use.

use std::process::Command;

use handrail_testkit::{CommandOutput, Instance, McpAgent, wait_until};
use serde_json::json;

use crate::new_instance;
use crate::page::click;

/// Runs a shell command on the attached desktop to its end, and returns what it printed.
fn run(instance: &mut Instance, line: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", line]).envs(instance.desktop().environment());
    command.env("HOME", instance.desktop().home());
    CommandOutput::capture(&mut command, b"").stdout
}

/// Starts Mousepad on the attached desktop, with these variables set.
fn open_editor(instance: &mut Instance, variables: &str) -> McpAgent {
    instance.open_app(&format!("env {variables} mousepad"), "textbox")
}

#[test]
fn a_click_is_of_the_primary_button_for_a_left_hand_too() {
    let (mut instance, mut agent, mut probe) = new_instance().with_attached_desktop().with_probe();
    for swap in [
        "xmodmap -e 'pointer = 3 2 1'",
        "xinput set-button-map 'Virtual core XTEST pointer' 3 2 1",
        "xmodmap -e 'pointer = default'",
    ] {
        assert_eq!(run(&mut instance, &format!("{swap} && echo done")), "done\n");
        let reply = agent.act(json!([click("Canvas")])).ok();
        assert_eq!(reply.json["receipt"]["input_outcome"], "released_verified");
    }
    assert_eq!(probe.field_of_each("button_down", "button"), json!([1, 1, 1]));
}

#[test]
fn typing_through_an_input_method_fails_and_a_paste_gets_past_it() {
    let mut instance = new_instance().with_attached_desktop();
    instance.write_owner_settings(
        ".config/glib-2.0/settings/keyfile",
        "[org/freedesktop/ibus/engine/hangul]\ninitial-input-mode='hangul'\n",
    );
    instance.desktop().run(&["env", "GSETTINGS_BACKEND=keyfile", "ibus-daemon", "--panel", "disable"]);
    wait_until("the input method is on", || {
        run(&mut instance, "ibus engine hangul; ibus engine") == "hangul\n"
    });
    let mut agent = open_editor(&mut instance, "GTK_IM_MODULE=ibus");

    let typed =
        agent.act(json!([{"action": "type", "text": "hello world "}])).fails_with("expectation_failed");
    assert_eq!(typed.step(0)["effect"], "not_satisfied");
    let pasted = agent.act(json!([{"action": "paste", "text": "hello world"}])).ok();
    assert_eq!(pasted.step(0)["effect"], "verified");
}

#[test]
fn a_paste_puts_the_owners_clipboard_back_and_never_shows_it() {
    let mut instance = new_instance().with_attached_desktop();
    let mut agent = open_editor(&mut instance, "");
    // The second is large enough to be handed over in chunks.
    for (format, content) in
        [("UTF8_STRING", "marker-private".to_owned()), ("image/png", "pixels".repeat(500_000))]
    {
        let file = instance.write("copied", &content);
        instance.desktop().run(&[
            "xclip",
            "-quiet",
            "-selection",
            "clipboard",
            "-target",
            format,
            file.to_str().unwrap(),
        ]);
        let read = format!("xclip -out -selection clipboard -target {format}");
        wait_until("the owner has copied", || run(&mut instance, &read) == content);

        let pastes = json!([{"action": "paste", "text": "one "}, {"action": "paste", "text": "two "}]);
        assert_eq!(agent.act(pastes).ok().step(1)["effect"], "verified");
        wait_until("the clipboard is back", || run(&mut instance, &read) == content);
    }
    assert!(agent.observe(json!({})).tree.contains("value=\"one two one two \""));
    assert!(!(instance.everything_stored() + &agent.mcp.transcript).contains("marker-private"));
}
