//! The pictures that are kept as evidence, and what `disable` does to them.

use std::os::unix::fs::PermissionsExt as _;

use handrail_testkit::processes::Signal;
use serde_json::json;

use crate::{Fixture, start_arguments, typing};

impl Fixture {
    /// Returns the content of every file in the evidence folder.
    fn evidence(&self) -> Vec<Vec<u8>> {
        let files = self.instance.home.join("evidence").read_dir().into_iter().flatten();
        files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect()
    }
}

#[test]
fn disable_is_read_back_purges_the_pictures_and_keeps_the_receipts() {
    let fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    let png = agent.act(typing("a")).ok().png;
    assert!(fixture.evidence().contains(&png));

    let status = fixture.instance.json(&["disable"]);
    let session = &status["sessions"][0];
    assert_eq!(status["enabled"], false);
    assert_eq!(status["revoked"], true);
    assert_eq!(session["state_reason"], "disabled");
    assert_eq!(session["cleanup"]["complete"], true);
    assert!(fixture.evidence().is_empty());
    fixture.instance.end_service(Signal::TERM);
    agent.mcp = fixture.client();
    agent.mcp.call("computer_session", json!({"op": "start"})).fails_with("disabled");
    assert_eq!(agent.session_op("status").ok().step(0)["sent"], 1);
    assert_eq!(fixture.instance.json(&["enable"])["revoked"], false);
    agent.mcp.call("computer_session", json!({"op": "start"})).ok();
    fixture.instance.end_service(Signal::TERM);
    assert!(fixture.evidence().is_empty());
}

#[test]
fn a_disabled_start_up_leaves_the_folder_to_the_next_enabled_one() {
    let fixture = Fixture::unattended();
    fixture.instance.json(&["disable"]);
    fixture.instance.end_service(Signal::KILL);
    let folder = fixture.instance.write("home/evidence/left.png", "by a crash").with_file_name("");
    std::fs::set_permissions(folder, std::fs::Permissions::from_mode(0o700)).unwrap();
    fixture.instance.json(&["status"]);
    fixture.instance.end_service(Signal::TERM);
    fixture.instance.json(&["enable"]);
    assert_eq!(fixture.evidence().len(), 1);
    fixture.instance.end_service(Signal::KILL);
    fixture.instance.json(&["status"]);
    assert!(fixture.evidence().is_empty());
}

#[test]
fn an_unsafe_folder_is_refused_and_not_repaired() {
    let fixture = Fixture::unattended();
    let folder = fixture.instance.home.join("evidence");
    let elsewhere = fixture.instance.write("elsewhere/keep.txt", "kept");
    std::os::unix::fs::symlink(elsewhere.parent().unwrap(), &folder).unwrap();
    fixture
        .client()
        .call("computer_session", start_arguments("observe"))
        .fails_with("storage_unavailable")
        .detail_contains("link");
    fixture.instance.json(&["disable"]);
    fixture.instance.json(&["enable"]);
    assert!(elsewhere.exists());

    std::fs::remove_file(&folder).unwrap();
    std::fs::create_dir(&folder).unwrap();
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o755)).unwrap();
    fixture
        .client()
        .call("computer_session", start_arguments("observe"))
        .fails_with("storage_unavailable")
        .detail_contains("700");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn markers_in_text_titles_labels_and_the_purpose_reach_no_record() {
    let mut fixture = Fixture::attended();
    fixture.probe.run("set_title", json!(["marker-title"]));
    fixture.probe.run_until("add_focused_button", json!(["marker-label"]), "button_placed");
    let mut agent = fixture.consented_agent("full");
    agent
        .act(json!([
            {"action": "click", "name": "marker-label"},
            {"action": "click", "name": "Note"},
            {"action": "type", "text": "marker-text"},
        ]))
        .ok();
    agent.act(json!([{"action": "press", "name": "marker-missing"}])).refused_with("target_missing");
    assert!(
        ["marker-title", "marker-label", "marker-text"]
            .iter()
            .all(|marker| agent.mcp.transcript.contains(marker))
    );
    let records = fixture.instance.everything_stored()
        + &fixture.instance.run(&["audit"]).stdout
        + &fixture.instance.run(&["status"]).stdout;
    assert!(records.contains("released_verified") && records.contains("serving"));
    assert!(!records.contains("marker-") && !records.contains("expense"));
}
