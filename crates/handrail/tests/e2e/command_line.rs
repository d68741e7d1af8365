//! The commands that drive a session from a shell.

use handrail_testkit::{CommandOutput, Probe};
use serde_json::json;

use crate::{as_text, new_instance};

#[test]
fn the_shell_commands_do_the_main_job() {
    let instance = new_instance();
    let started =
        instance.json(&["start", "--app", "mousepad shell.txt", "--width", "900", "--height", "700"]);
    let session = as_text(&started["session"]);
    let observed =
        instance.json(&["observe", session, "--max-size", "450", "--output", "seen.png"])["observation"]
            .clone();
    assert!(
        observed["width"] == 450
            && observed["image"].is_string()
            && as_text(&observed["tree"]).contains("textbox")
    );
    assert!(std::fs::read(instance.scratch.path().join("seen.png")).unwrap().starts_with(b"\x89PNG"));

    let typed = instance.json(&[
        "act",
        session,
        as_text(&observed["id"]),
        r#"[{"action": "type", "text": "--help $(id)"}]"#,
    ]);
    // As a Windows editor would save it.
    let save = "\u{feff}[{\"action\": \"key\", \"keys\": \"ctrl+s\",\r\n \"expect\": {\"title\": \"*\", \"gone\": true}}]\r\n";
    let saved = CommandOutput::capture(
        &mut instance.command(&["act", session, as_text(&typed["observation"]["id"]), "-"]),
        save.as_bytes(),
    );
    assert!(saved.status == 0 && saved.stdout.contains("key: done, 1 sent, verified"), "{saved:?}");

    let file = instance.json(&["export", session, "shell.txt"])["file"].clone();
    assert_eq!(std::fs::read(as_text(&file["path"])).unwrap(), b"--help $(id)");
    assert!(instance.run(&["end", session]).stdout.contains("complete: no input in flight"));
    assert_eq!(instance.home.join("pictures").read_dir().unwrap().count(), 0);
    let status = instance.json(&["status"]);
    assert_eq!(status["enabled"], true);
    assert_eq!(status["revoked"], false);
    assert_eq!(status["sessions"][0]["state_reason"], "agent_stopped");
}

#[test]
fn the_exit_status_tells_a_refusal_from_wrong_usage() {
    let instance = new_instance();
    assert_eq!(instance.run(&["observe"]).status, 2);
    for arguments in [&["observe", "s_unknown"][..], &["stop", "s_unknown"], &["audit", "s_unknown"]] {
        let output = instance.run(arguments);
        assert!(output.status == 1 && output.stderr.contains("no such session"), "{output:?}");
    }
    let malformed = instance.run(&["act", "s", "o", "[{", "--json"]);
    assert_eq!(malformed.status, 1);
    assert_eq!(malformed.json()["receipt"]["status"], "refused");
    let huge = CommandOutput::capture(
        &mut instance.command(&["act", "s", "o", "-", "--json"]),
        &vec![b' '; 100 << 20],
    );
    assert_eq!(huge.json()["reason"], "limit_exceeded");
    assert!(instance.run(&["start", "--share", "absent"]).stderr.contains("absent"));
    assert_eq!(instance.run(&["status"]).stdout, "No sessions.\n");
}

#[test]
fn text_from_the_screen_cannot_command_the_terminal() {
    let instance = new_instance();
    let listener = Probe::prepare(&instance.scratch.path().join("probe"));
    let started = instance.json(&["start", "--share", "probe", "--app", Probe::COMMAND]);
    let mut probe = Probe::accept(&listener);
    probe.run("set_note", json!(["\u{1b}[2J\u{9b}31m"]));
    let printed = instance.run(&["observe", as_text(&started["session"])]).stdout;
    assert!(
        printed.contains(r#"value="\u001b[2J\u009b31m""#) && !printed.contains(['\u{1b}', '\u{9b}']),
        "{printed}"
    );
}

#[test]
fn after_the_owner_s_stop_the_command_line_starts_nothing_until_resume() {
    let instance = new_instance();
    instance.json(&["start"]);
    assert!(instance.run(&["stop"]).stdout.contains("handrail resume"));
    assert_eq!(instance.run(&["start", "--json"]).json()["reason"], "user_stopped");
    instance.json(&["resume"]);
    instance.json(&["start"]);
}
