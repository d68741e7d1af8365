//! A full disk, a read-only folder, and a database from a newer version.

use std::io::Write as _;

use handrail_testkit::CommandOutput;
use handrail_testkit::processes::Signal;
use serde_json::json;

use crate::{new_instance, typing};

#[test]
fn on_a_full_disk_nothing_is_sent_and_stop_still_works() {
    let mut instance = new_instance();
    instance.serve_in_namespaces("mount -t tmpfs -o size=2m tmpfs \"$HANDRAIL_HOME\"");
    let (mut agent, mut probe) = instance.agent_with_probe(json!({}));
    let filler = instance.home.join("filler");
    let fill = || std::fs::File::create(&filler).unwrap().write_all(&vec![0; 4 << 20]).unwrap_err();

    fill();
    let arguments = agent.act_arguments(typing("once"));
    agent.call("computer_act", arguments.clone()).refused_with("storage_unavailable");
    probe.assert_got_no_input();
    std::fs::remove_file(&filler).unwrap();
    agent.call("computer_act", arguments).ok();
    assert_eq!(probe.state()["note"], "once");

    fill();
    let stopped = instance.run(&["stop", "--json"]);
    assert_eq!(stopped.json()["sessions"][0]["cleanup"]["complete"], true);
    assert!(probe.process.is_gone());
    assert_eq!(stopped.status, 1);
    assert!(stopped.json()["save_error"].as_str().unwrap().contains("full"));

    // With room again, it is saved unasked.
    std::fs::remove_file(&filler).unwrap();
    handrail_testkit::wait_until("the Stop is saved", || {
        instance.json(&["status"]).get("save_error").is_none()
    });
}

#[test]
fn an_act_whose_result_cannot_be_stored_is_unknown_from_then_on() {
    let mut instance = new_instance();
    instance.serve_in_namespaces("mount -t tmpfs -o size=2m tmpfs \"$HANDRAIL_HOME\"");
    let (mut agent, mut probe) = instance.agent_with_probe(json!({}));
    let arguments = agent.act_arguments(typing("once"));
    probe.run_at_key(1, "freeze");
    let call = agent.mcp.begin("computer_act", arguments.clone());
    probe.wait_for("frozen");
    std::fs::write(instance.home.join("filler"), vec![0; 4 << 20]).unwrap_err();
    probe.thaw();
    assert_eq!(agent.finish(call).fails_with("storage_unavailable").step(0)["sent"], 4);
    assert_eq!(
        agent.call("computer_act", arguments).fails_with("outcome_unknown").json["receipt"]["duplicate"],
        true
    );
    agent.act(typing("more")).refused_with("outcome_unknown");
    assert_eq!(probe.state()["note"], "once");
}

#[test]
fn a_read_only_folder_starts_no_session() {
    let instance = new_instance();
    std::fs::create_dir(&instance.home).unwrap();
    let read_only = "mount -t tmpfs -o ro tmpfs \"$HANDRAIL_HOME\"";
    let start = CommandOutput::capture(&mut instance.command_in_namespaces(read_only, &["start"]), b"");
    assert!(
        start.status == 1
            && start.stderr.contains("storage_unavailable")
            && start.stderr.contains("Read-only"),
        "{start:?}"
    );
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let instance = new_instance();
    instance.json(&["status"]);
    instance.end_service(Signal::TERM);
    let path = instance.home.join("handrail.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(&path).unwrap();

    instance
        .mcp(&[])
        .call("computer_session", json!({"op": "start"}))
        .fails_with("storage_unavailable")
        .detail_contains("newer");
    assert!(instance.run(&["doctor"]).stdout.contains("format 99"));
    assert!(std::fs::read(&path).unwrap() == before);
}
