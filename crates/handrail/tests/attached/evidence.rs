use std::os::unix::fs::PermissionsExt as _;

use handrail_testkit::processes::Signal;
use serde_json::json;

use crate::{Scene, start, typing};

impl Scene {
    fn evidence(&self) -> Vec<Vec<u8>> {
        let files = self.rig.home.join("evidence").read_dir().into_iter().flatten();
        files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect()
    }
}

#[test]
fn disable_is_read_back_purges_the_pictures_and_keeps_the_receipts() {
    let scene = Scene::unattended();
    let mut agent = scene.agent("full");
    let png = agent.act(typing("a")).ok().png;
    assert!(scene.evidence().contains(&png));

    let status = scene.rig.json(&["disable"]);
    let session = &status["sessions"][0];
    assert_eq!(
        json!([
            status["enabled"],
            status["revoked"],
            session["state_reason"],
            session["cleanup"]["complete"]
        ]),
        json!([false, true, "disabled", true])
    );
    assert!(scene.evidence().is_empty());
    scene.rig.end_service(Signal::TERM);
    agent.mcp = scene.client();
    agent.mcp.call("computer_session", json!({"op": "start"})).fails_with("disabled");
    assert_eq!(agent.op("status").ok().step(0)["sent"], 1);
    assert_eq!(scene.rig.json(&["enable"])["revoked"], false);
    agent.mcp.call("computer_session", json!({"op": "start"})).ok();
    scene.rig.end_service(Signal::TERM);
    assert!(scene.evidence().is_empty());
}

#[test]
fn a_disabled_start_up_leaves_the_folder_to_the_next_enabled_one() {
    let scene = Scene::unattended();
    scene.rig.json(&["disable"]);
    scene.rig.end_service(Signal::KILL);
    let folder = scene.rig.write("home/evidence/left.png", "by a crash").with_file_name("");
    std::fs::set_permissions(folder, std::fs::Permissions::from_mode(0o700)).unwrap();
    scene.rig.json(&["status"]);
    scene.rig.end_service(Signal::TERM);
    scene.rig.json(&["enable"]);
    assert_eq!(scene.evidence().len(), 1);
    scene.rig.end_service(Signal::KILL);
    scene.rig.json(&["status"]);
    assert!(scene.evidence().is_empty());
}

#[test]
fn an_unsafe_folder_is_refused_and_not_repaired() {
    let scene = Scene::unattended();
    let (folder, elsewhere) =
        (scene.rig.home.join("evidence"), scene.rig.write("elsewhere/keep.txt", "kept"));
    std::os::unix::fs::symlink(elsewhere.parent().unwrap(), &folder).unwrap();
    scene
        .client()
        .call("computer_session", start("observe"))
        .fails_with("storage_unavailable")
        .naming("link");
    scene.rig.json(&["disable"]);
    scene.rig.json(&["enable"]);
    assert!(elsewhere.exists());

    std::fs::remove_file(&folder).and_then(|()| std::fs::create_dir(&folder)).unwrap();
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o755)).unwrap();
    scene.client().call("computer_session", start("observe")).fails_with("storage_unavailable").naming("700");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn markers_in_text_titles_labels_and_the_purpose_reach_no_record() {
    let mut scene = Scene::attended();
    scene.probe.run("set_title", json!(["marker-title"]));
    scene.probe.run_until("add_focused_button", json!(["marker-label"]), "button_placed");
    let mut agent = scene.consented_agent("full");
    agent.act(json!([{"action": "click", "name": "marker-label"}, {"action": "click", "name": "Note"}, {"action": "type", "text": "marker-text"}])).ok();
    agent.act(json!([{"action": "press", "name": "marker-missing"}])).refused_with("target_missing");
    assert!(
        ["marker-title", "marker-label", "marker-text"]
            .iter()
            .all(|marker| agent.mcp.transcript.contains(marker))
    );
    let records = scene.rig.everything_stored()
        + &scene.rig.run(&["audit"]).stdout
        + &scene.rig.run(&["status"]).stdout;
    assert!(records.contains("released_verified") && records.contains("serving"));
    assert!(!records.contains("marker-") && !records.contains("expense"));
}
