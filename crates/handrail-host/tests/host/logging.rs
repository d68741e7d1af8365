//! The log explains what happened to a session. Neither it nor the records hold anything from the screen.

use std::sync::Once;
use std::{fs, io};

use handrail_contract::Reason;
use handrail_fake::FakeDesktop;
use parking_lot::Mutex;
use serde_json::json;

use crate::support::agent::{Agent, observation_id, succeeded};
use crate::support::editor::{FIELD, TITLE};
use crate::support::host::TestHost;

/// The log of every test in this process. It is global, because the host logs on threads of its own.
static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Appends to [`LOG`].
struct LogWriter;

impl io::Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts to capture the log at every level, unless another test has done so.
fn capture_log() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let subscriber =
            tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(|| LogWriter);
        tracing::subscriber::set_global_default(subscriber.finish()).unwrap();
    });
}

/// Returns the log's lines that contain this text.
fn lines_with(text: &str) -> Vec<String> {
    String::from_utf8_lossy(&LOG.lock())
        .lines()
        .filter(|line| line.contains(text))
        .map(String::from)
        .collect()
}

#[test]
fn each_change_of_state_is_logged_with_its_reason() {
    capture_log();
    let host = TestHost::unattended();
    let started = host.start_attached();
    host.screen.on_key(1, FakeDesktop::kill_guardian);
    host.type_text(&started, "a");
    host.resume_all();
    host.stop_all();

    let mut lines = lines_with(started.session.as_ref().unwrap());
    lines.retain(|line| line.contains("the session is"));
    let expected = [
        ("active", ""),
        ("paused", "guardian_lost"),
        ("active", ""),
        ("stopping", "user_stopped"),
        ("closed", ""),
    ];
    assert_eq!(lines.len(), expected.len(), "{lines:#?}");
    for (line, (state, reason)) in lines.iter().zip(expected) {
        assert!(line.contains(&format!("the session is {state}")) && line.contains(reason), "{lines:#?}");
    }
}

#[test]
fn the_cause_of_a_failure_reaches_the_log_but_not_the_caller() {
    capture_log();
    let host = TestHost::attended();
    let cause = "the display server has no fonts";
    host.platform.fail_next_start(Reason::PrerequisiteMissing.caused_by(io::Error::other(cause)));
    let reply = host.try_start(json!({}));

    assert_eq!(reply.reason, Some(Reason::PrerequisiteMissing));
    assert!(!json!(reply).to_string().contains(cause));
    assert!(!lines_with(cause).is_empty());
}

#[test]
fn typed_text_titles_and_names_reach_neither_the_log_nor_the_records() {
    capture_log();
    let host = TestHost::attended();
    let started = host.start_isolated();
    let acted = succeeded(host.type_text(&started, "swordfish"));
    let actions = json!([{"action": "press", "name": "Unlisted button"}]);
    let arguments =
        json!({"session": acted.session, "observation": observation_id(&acted), "actions": actions});
    assert_eq!(host.call_tool("computer_act", arguments).reason, Some(Reason::TargetMissing));
    host.stop_all();

    let audit = host.host.owner.audit(None, 100).unwrap();
    assert!(audit.entries.iter().any(|entry| entry.receipt.is_some()));
    let mut records = json!(audit).to_string();
    for entry in fs::read_dir(&host.home.home.state).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            records += &String::from_utf8_lossy(&fs::read(path).unwrap());
        }
    }
    for content in ["swordfish", "Unlisted button", TITLE, FIELD] {
        assert_eq!(lines_with(content), [""; 0]);
        assert!(!records.contains(content), "the records hold {content:?}");
    }
}
