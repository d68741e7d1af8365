//! Every refusal of `recover`, `release`, `reconcile` and `acknowledge_legacy`, on real quarantines.

use handrail_testkit::processes::{Process, Signal};
use handrail_testkit::{HttpClient, QuarantinedSession, Response};
use serde_json::{Value, json};

use crate::new_instance;

/// The routes that can clear a quarantine. The last two need an acknowledgment.
const REMEDIES: [&str; 4] = ["recover", "release", "reconcile", "acknowledge_legacy"];

/// Returns a valid body for a recovery route: the current generation, and the acknowledgment if it takes one.
fn remedy_body(admin: &HttpClient, route: &str, session: &str) -> Value {
    let status = admin.get("").ok();
    let listed =
        status["sessions"].as_array().unwrap().iter().find(|entry| entry["session"] == session).unwrap();
    let mut body = json!({"session_id": session, "generation": listed["generation"]});
    if REMEDIES[2..].contains(&route) {
        body["acknowledgment"] = format!("ACKNOWLEDGE UNVERIFIED CLEANUP {session}").into();
    }
    body
}

/// Posts a valid request to a recovery route.
fn post_remedy(admin: &HttpClient, route: &str, session: &str) -> Response {
    admin.post(route, remedy_body(admin, route, session))
}

#[test]
fn only_release_clears_held_input_and_it_works_while_disabled() {
    let fixture = QuarantinedSession::create(new_instance(), "");
    let own = &fixture.api;
    let session = &*fixture.session;
    let other = fixture.instance.http_client("other", &["admin"]);
    let agent = fixture.instance.http_client("agent", &["agent"]);
    let elsewhere = fixture.instance.http_client("far", &["admin", "--machine", "far"]);
    own.post("sessions", json!({"desktop": "attached"})).fails(409, "quarantined");
    other.post("enabled", json!({"enabled": false})).ok();
    for route in REMEDIES {
        let with = |field: &str, value: Value| {
            let mut body = remedy_body(own, route, session);
            body[field] = value;
            own.post(route, body)
        };
        with("generation", 1.into()).fails(409, "stale_generation");
        with("session_id", "s_unknown".into()).fails(404, "not_found");
        for api in [&agent, &elsewhere] {
            api.post(route, remedy_body(own, route, session)).fails(403, "access_denied");
        }
    }
    post_remedy(&other, "recover", session).fails(403, "access_denied");
    post_remedy(own, "recover", session).fails(409, "recovery_unavailable").detail_contains("use release");
    post_remedy(own, "acknowledge_legacy", session)
        .fails(409, "recovery_unavailable")
        .detail_contains("use reconcile");
    assert_eq!(fixture.held_count(), 2);
    let released = post_remedy(&other, "release", session).ok();
    assert_eq!(released["sessions"][0]["cleanup"]["resolution"], "release_verified");
    assert_eq!(fixture.held_count(), 0);
    post_remedy(own, "reconcile", session).fails(409, "recovery_unavailable").detail_contains("closed");
}

#[test]
fn reconcile_takes_the_exact_sentence_keeps_the_failure_and_shows_no_evidence() {
    let mut fixture = QuarantinedSession::create(new_instance(), "");
    fixture.instance.desktop().x_server().set_root_property("_HANDRAIL_INSTANCE", "another run");
    let other = fixture.instance.http_client("other", &["admin"]);
    let session = &*fixture.session;
    post_remedy(&other, "release", session).fails(409, "recovery_unavailable").detail_contains("restarted");
    let mut body = remedy_body(&other, "release", session);
    other.post("reconcile", body.clone()).fails(400, "acknowledgment_required");
    let sentence = format!("ACKNOWLEDGE UNVERIFIED CLEANUP {session}");
    for wrong in [sentence.to_lowercase(), format!("{sentence} "), sentence.replace(session, "s_other")] {
        body["acknowledgment"] = wrong.into();
        other.post("reconcile", body.clone()).fails(400, "acknowledgment_required");
    }
    let mut cleanup = other.get("").ok()["sessions"][0]["cleanup"].clone();
    cleanup["resolution"] = "operator_acknowledged_unverified".into();
    let reconciled = post_remedy(&other, "reconcile", session);
    assert_eq!(reconciled.ok()["sessions"][0]["cleanup"], cleanup);
    assert_eq!(cleanup["complete"], false);
    assert!(!reconciled.text().contains("image") && fixture.held_count() == 2);
    assert_eq!(fixture.api.get(&format!("sessions/{session}")).ok()["receipt"]["status"], "unknown");
}

#[test]
fn a_record_with_no_identity_takes_acknowledge_legacy_alone() {
    let fixture = QuarantinedSession::create(new_instance(), QuarantinedSession::WITHOUT_IDENTITY);
    let own = &fixture.api;
    let session = &*fixture.session;
    for route in &REMEDIES[..3] {
        post_remedy(own, route, session).fails(409, "legacy_runtime_identity_missing");
    }
    own.post("acknowledge_legacy", remedy_body(own, "release", session))
        .fails(400, "acknowledgment_required");
    let closed = post_remedy(own, "acknowledge_legacy", session).ok();
    assert_eq!(closed["sessions"][0]["cleanup"]["resolution"], "operator_acknowledged_unverified");
}

#[test]
fn a_surviving_process_blocks_recover_and_reconcile_and_an_isolated_desktop_is_never_attested() {
    for desktop in ["attached", "isolated"] {
        let mut survivor = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let identity = Process::from_child(&survivor).identity();
        let change =
            format!("json_set(record, '$.processes', json('[{identity}]'), '$.desktop', '{desktop}')");
        let fixture = QuarantinedSession::create(new_instance(), &change);
        let own = &fixture.api;
        let session = &*fixture.session;
        let refusals = ["recover", "reconcile"].map(|route| post_remedy(own, route, session));
        survivor.kill().unwrap();
        survivor.wait().unwrap();
        refusals[0].fails(409, "recovery_unavailable").detail_contains(&survivor.id().to_string());
        if desktop == "attached" {
            refusals[1].fails(409, "recovery_unavailable").detail_contains(&survivor.id().to_string());
            continue;
        }
        for route in &REMEDIES[1..] {
            post_remedy(own, route, session)
                .fails(409, "recovery_unavailable")
                .detail_contains("only recover");
        }
        assert_eq!(
            post_remedy(own, "recover", session).ok()["sessions"][0]["cleanup"]["resolution"],
            "absence_verified"
        );
    }
}

#[test]
fn a_process_that_cannot_be_inspected_does_not_count_as_gone() {
    let mut survivor = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let change =
        format!("json_set(record, '$.processes', json('[{}]'))", Process::from_child(&survivor).identity());
    let mut fixture = QuarantinedSession::create(new_instance(), &change);
    fixture.instance.service().unwrap().signal(Signal::TERM);
    fixture.instance.serve_in_namespaces(&format!("mount --bind /dev/null /proc/{}/stat", survivor.id()));
    let sentence = format!("ACKNOWLEDGE UNVERIFIED CLEANUP {}", fixture.session);
    let refused = fixture.instance.run(&[
        "reconcile",
        &fixture.session,
        "--generation",
        "2",
        "--acknowledgment",
        &sentence,
    ]);
    survivor.kill().unwrap();
    survivor.wait().unwrap();
    assert!(refused.status == 1 && refused.stderr.contains("could not be inspected"), "{refused:?}");
}

#[test]
fn a_live_session_a_silent_server_a_shared_guardian_and_changed_devices_are_refused() {
    let mut instance = new_instance().with_serve_flags(&["--listen", "0"]).with_attached_desktop();
    let admin = instance.http_client("admin", &["admin"]);
    let session = admin.start(json!({"desktop": "attached"})).session;
    for (state, next) in [("active", "pause"), ("paused", "resume")] {
        for route in REMEDIES {
            post_remedy(&admin, route, &session).fails(409, "recovery_unavailable").detail_contains(state);
        }
        admin.post(next, json!({})).ok();
    }
    admin.start(json!({"desktop": "attached", "access": "observe"}));
    instance.desktop().x_server().add_master_device("Stray");
    assert_eq!(
        admin.post("stop", json!({"session_id": session})).ok()["sessions"][0]["state"],
        "quarantined"
    );
    post_remedy(&admin, "reconcile", &session).fails(409, "recovery_unavailable").detail_contains("share");
    post_remedy(&admin, "recover", &session).fails(409, "recovery_unavailable").detail_contains("devices");
    post_remedy(&admin, "release", &session).fails(409, "recovery_unavailable").detail_contains("devices");
    instance.desktop().server.signal(Signal::STOP);
    let unconfirmed = post_remedy(&admin, "release", &session);
    instance.desktop().server.signal(Signal::CONT);
    unconfirmed.fails(409, "recovery_unavailable").detail_contains("did not confirm");
}
