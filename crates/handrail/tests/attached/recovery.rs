//! Quarantine after a crash, and the commands that clear it.

use handrail_testkit::McpAgent;
use handrail_testkit::processes::Signal;
use serde_json::{Value, json};

use crate::{Fixture, start_arguments, typing};

/// The X11 code of the left Shift key.
const SHIFT: u8 = 50;

impl Fixture {
    /// Kills the service and the guardian in a drag, and starts a new service while the drag is still held.
    fn with_quarantine() -> (Self, McpAgent) {
        let mut fixture = Self::unattended();
        let mut agent = fixture.agent("full");
        fixture.begin_shift_drag(&mut agent);
        fixture.instance.kill_service_and_guardian();
        fixture.instance.serve_unattended(&fixture.desktop);
        (fixture, agent)
    }

    /// Runs a recovery command on the agent's session, with its current generation, and returns what it printed.
    fn run_remedy(&self, command: &str, agent: &McpAgent, more: &[&str]) -> Value {
        let generation = self.instance.session_status(&agent.session)["generation"].to_string();
        self.instance
            .run(&[&[command, &agent.session, "--generation", &generation, "--json"], more].concat())
            .json()
    }

    /// Runs a recovery command with the acknowledgment that it needs.
    fn run_with_acknowledgment(&self, command: &str, agent: &McpAgent) -> Value {
        self.run_remedy(
            command,
            agent,
            &["--acknowledgment", &format!("ACKNOWLEDGE UNVERIFIED CLEANUP {}", agent.session)],
        )
    }
}

#[test]
fn when_both_die_the_next_start_quarantines_and_only_release_clears_it() {
    let (mut fixture, agent) = Fixture::with_quarantine();
    fixture.client().call("computer_session", start_arguments("observe")).fails_with("quarantined");
    McpAgent::start(fixture.client(), json!({})).session_op("stop").ok();
    assert_eq!(fixture.run_remedy("recover", &agent, &[])["reason"], "recovery_unavailable");
    assert_eq!(fixture.x_server.held_count(), 2, "neither the start-up nor recover lets go");
    let printed = fixture.instance.run(&["status"]).stdout;
    assert!(
        printed.contains("may still be held")
            && printed.contains(&format!("handrail release {} --generation 2", agent.session)),
        "{printed}"
    );

    assert_eq!(fixture.instance.run(&["disable"]).status, 3);
    assert_eq!(
        fixture.instance.run(&["release", &agent.session, "--generation", "1", "--json"]).json()["reason"],
        "stale_generation"
    );
    let released = fixture.run_remedy("release", &agent, &[])["sessions"][0].clone();
    assert_eq!(released["state"], "closed");
    assert_eq!(released["cleanup"]["resolution"], "release_verified");
    assert_eq!(fixture.x_server.held_count(), 0);
    fixture.instance.json(&["enable"]);
    fixture.probe.wait_for("button_up");
    fixture.agent("full").act(typing("again")).ok();
}

#[test]
fn a_crash_between_batches_needs_no_one() {
    let fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    agent.act(typing("done")).ok();
    fixture.instance.kill_service_and_guardian();
    let status = fixture.instance.session_status(&agent.session);
    assert_eq!(status["state"], "closed");
    assert_eq!(status["cleanup"]["resolution"], "absence_verified");
}

#[test]
fn another_run_of_the_server_proves_nothing_and_reconcile_only_records_a_word() {
    let (fixture, mut agent) = Fixture::with_quarantine();
    fixture.x_server.set_root_property("_HANDRAIL_INSTANCE", "another run");
    assert_eq!(fixture.run_remedy("release", &agent, &[])["reason"], "recovery_unavailable");
    assert_eq!(
        fixture.run_remedy("reconcile", &agent, &["--acknowledgment", "yes"])["reason"],
        "acknowledgment_required"
    );
    assert_eq!(
        fixture.run_with_acknowledgment("acknowledge-legacy", &agent)["reason"],
        "recovery_unavailable"
    );
    let cleanup = fixture.run_with_acknowledgment("reconcile", &agent)["sessions"][0]["cleanup"].clone();
    assert_eq!(cleanup["resolution"], "operator_acknowledged_unverified");
    assert_eq!(cleanup["complete"], false);
    assert_eq!(cleanup["released"], json!(null));
    assert!(fixture.instance.run(&["status"]).stdout.contains("NOT VERIFIED"));
    assert_eq!(agent.session_op("status").json["receipt"]["status"], "unknown");
    fixture.client().call("computer_session", start_arguments("full")).fails_with("stranded_input");
}

#[test]
fn a_record_without_identity_takes_acknowledge_legacy_and_nothing_else() {
    let fixture = Fixture::unattended();
    let agent = fixture.agent("observe");
    assert_eq!(fixture.run_with_acknowledgment("reconcile", &agent)["reason"], "recovery_unavailable");
    fixture.instance.kill_service_and_guardian();
    let strip =
        "UPDATE sessions SET record = json_set(json_remove(record, '$.display'), '$.processes', json('[]'))";
    rusqlite::Connection::open(fixture.instance.home.join("handrail.db"))
        .unwrap()
        .execute(strip, [])
        .unwrap();
    for refused in [
        fixture.run_remedy("recover", &agent, &[]),
        fixture.run_remedy("release", &agent, &[]),
        fixture.run_with_acknowledgment("reconcile", &agent),
    ] {
        assert_eq!(refused["reason"], "legacy_runtime_identity_missing");
    }
    assert!(fixture.instance.run(&["status"]).stdout.contains("handrail acknowledge-legacy"));
    assert_eq!(
        fixture.run_with_acknowledgment("acknowledge-legacy", &agent)["sessions"][0]["state"],
        "closed"
    );
}

#[test]
fn a_stop_on_a_frozen_server_quarantines_and_the_guardian_lets_go_when_it_thaws() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    fixture.begin_shift_drag(&mut agent);
    fixture.desktop.server.signal(Signal::STOP);
    let stop = fixture.instance.run(&["stop", "--json"]);
    let status = &stop.json()["sessions"][0];
    assert_eq!(stop.status, 3);
    assert_eq!(status["state"], "quarantined");
    assert_eq!(status["state_reason"], "user_stopped");
    assert_eq!(status["cleanup"]["released"], json!(null));
    fixture.desktop.server.signal(Signal::CONT);
    fixture.probe.wait_for("button_up");
    assert_eq!(fixture.run_remedy("release", &agent, &[])["sessions"][0]["state"], "closed");
    assert_eq!(fixture.x_server.held_count(), 0);
}

#[test]
fn held_synthetic_input_and_changed_devices_are_caught_and_no_device_is_deleted() {
    let fixture = Fixture::unattended();
    fixture.x_server.synthetic_key(SHIFT, true);
    fixture.client().call("computer_session", start_arguments("full")).fails_with("stranded_input");
    fixture.x_server.synthetic_key(SHIFT, false);

    let mut agent = fixture.agent("full");
    fixture.x_server.add_master_device("Handrail");
    let devices = fixture.x_server.devices();
    let stopped = agent.session_op("stop").fails_with("quarantined").json;
    assert_eq!(stopped["cleanup"]["devices_unchanged"], false);
    assert_eq!(stopped["cleanup"]["released"], true);
    for remedy in ["recover", "release"] {
        assert!(fixture.run_remedy(remedy, &agent, &[])["detail"].as_str().unwrap().contains("reconcile"));
    }
    fixture.run_with_acknowledgment("reconcile", &agent);
    fixture.client().call("computer_session", start_arguments("full")).fails_with("stranded_input");
    assert_eq!(fixture.x_server.devices(), devices);
}

#[test]
fn release_clears_a_session_that_only_looked_when_its_server_froze() {
    let fixture = Fixture::unattended();
    let agent = fixture.agent("observe");
    fixture.desktop.server.signal(Signal::STOP);
    assert_eq!(fixture.instance.run(&["stop"]).status, 3);
    fixture.desktop.server.signal(Signal::CONT);
    assert_eq!(fixture.run_remedy("release", &agent, &[])["sessions"][0]["state"], "closed");
}
