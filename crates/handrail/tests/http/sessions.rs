//! A session's life over HTTP, and the admin's routes.

use serde_json::json;

use crate::{new_instance, probe_session, read_status, typing};

#[test]
fn a_session_is_started_driven_and_ended_and_a_resent_act_runs_once() {
    let (_instance, mut agent, mut probe) = probe_session();
    assert!(agent.latest.png.starts_with(b"\x89PNG") && agent.latest.tree.contains("textbox \"Note\""));
    let observation = agent.observation().to_owned();
    let receipt = agent.path(&format!("receipts/{}", agent.observation()));
    agent.api.get(&receipt).fails(404, "not_found");
    let first = agent.act(typing("héllo")).ok();
    let again = agent.post("act", json!({"observation": observation, "actions": typing("héllo")})).ok();
    assert_eq!(again["receipt"]["duplicate"], true);
    assert_eq!(probe.state()["note"], "héllo");
    assert_eq!(agent.api.get(&receipt).ok()["receipt"], first["receipt"]);

    let stale = agent.post("act", json!({"observation": observation, "actions": typing("other")}));
    stale.fails(409, "stale_observation").refused_with("stale_observation");
    agent
        .api
        .send("POST", &agent.path("act"), b"{nonsense")
        .fails(400, "invalid_request")
        .refused_with("invalid_request");
    agent
        .post("observe", json!({"session": "s_other"}))
        .fails(400, "invalid_request")
        .detail_contains("session");
    agent.post("observe", json!({"max_size": "300", "find": null})).ok();
    assert_eq!(agent.api.send("POST", &agent.path("stop"), b"").ok()["cleanup"]["complete"], true);
    agent.post("observe", json!({})).fails(409, "agent_stopped");
}

#[test]
fn a_dropped_connection_ends_the_batch_and_leaves_the_session() {
    let (_instance, agent, mut probe) = probe_session();
    drop(agent.begin_shift_drag(&mut probe));
    let reply = agent.api.get(&agent.path(&format!("receipts/{}", agent.observation()))).ok();
    assert_eq!(reply["state"], "active");
    assert_eq!(reply["receipt"]["reason"], "cancelled");
    assert_eq!(probe.x_server().held_count(), 0);
}

#[test]
fn the_admin_pauses_resumes_stops_and_disables() {
    let (instance, mut agent, mut probe) = probe_session();
    let admin = instance.http_client("admin", &["admin"]);
    let call = agent.begin_shift_drag(&mut probe);
    assert_eq!(
        admin.post("pause", json!({"session_id": agent.session})).ok()["sessions"][0]["state"],
        "paused"
    );
    assert_eq!(probe.x_server().held_count(), 0);
    assert_eq!(read_status(&call), 409);
    agent.post("observe", json!({})).fails(409, "user_paused");
    admin.post("resume", json!({})).ok();
    assert_eq!(admin.get("").ok(), instance.json(&["status"]));

    admin.send("POST", "stop", b"").ok();
    agent.api.with_header("Handrail-Turn", "later").post("sessions", json!({})).fails(409, "user_stopped");
    admin.post("resume", json!({})).ok();
    agent.api.start(json!({}));
    let off = admin.post("enabled", json!({"enabled": false})).ok();
    assert_eq!(off["enabled"], false);
    assert_eq!(off["revoked"], true);
    assert_eq!(off["sessions"][0]["cleanup"]["complete"], true);
    agent.api.post("sessions", json!({})).fails(403, "disabled");
    assert_eq!(admin.get("machines").ok()["machines"][0]["name"], "local");
}

#[test]
fn admin_routes_take_no_lenient_form() {
    let instance = new_instance().serving_http(&[]);
    let agent = instance.http_client("agent", &["agent"]).start(json!({}));
    let admin = instance.http_client("admin", &["admin"]);
    for (route, body) in [
        ("stop", json!({"session_id": null})),
        ("stop", json!({"session": agent.session})),
        ("stop", json!([agent.session])),
        ("enabled", json!({"enabled": "false"})),
        ("enabled", json!({})),
        ("recover", json!({"session_id": agent.session, "generation": "1"})),
        ("recover", json!({"session_id": agent.session, "generation": true})),
        ("release", json!({"session_id": agent.session, "generation": 1.5})),
    ] {
        admin.post(route, body).fails(400, "invalid_request");
    }
    admin.post(&format!("stop?session_id={}", agent.session), json!({})).fails(400, "invalid_request");
    assert_eq!(agent.status()["state"], "active");
}

#[test]
fn clearing_a_turn_ends_its_sessions_and_bars_a_late_start_for_that_token_only() {
    let instance = new_instance().serving_http(&[]);
    let [own, other] = ["own", "other"]
        .map(|name| instance.http_client(name, &["agent"]).with_header("Handrail-Conversation", "c"));
    let [session, others] = [&own, &other].map(|api| api.with_header("Handrail-Turn", "1").start(json!({})));
    own.post("clear", json!({"conversation": "c"})).fails(400, "invalid_request").detail_contains("turn");
    for turn in ["1", "2"] {
        own.post("clear", json!({"conversation": "c", "turn": turn})).ok();
        assert_eq!(own.with_header("Handrail-Turn", turn).post("sessions", json!({})).status, 409);
    }
    assert_eq!(session.status()["state"], "closed");
    assert_eq!(others.status()["state"], "active");
    own.with_header("Handrail-Turn", "3").start(json!({}));
}

#[test]
fn events_the_audit_and_metrics_tell_what_happened_and_hold_no_content() {
    let (instance, mut agent, mut probe) = probe_session();
    let admin = instance.http_client("admin", &["admin"]);
    let mut events = admin.lines("events");
    assert!(events.any(|line| line.contains(&agent.session)));
    probe.run("set_title", json!(["MARKER"]));
    agent.act(typing("MARKER")).ok();
    agent.api.get("/MARKER").fails(404, "not_found");
    agent.api.get(&agent.path("files/MARKER")).fails(404, "not_found");
    let event = events.find(|line| line.contains("\"receipt\"")).unwrap();
    let audit = admin.get(&format!("audit?session_id={}&limit=1", agent.session));
    let metrics = admin.get("/metrics").text();
    assert_eq!(format!("data: {}", audit.ok()["entries"][0]), event);
    assert!(admin.with_header("Last-Event-ID", "0").lines("events").any(|line| line == event));
    assert!(metrics.contains("handrail_sessions{state=\"active\"} 1"), "{metrics}");
    assert!(metrics.contains(
        "handrail_http_requests_total{route=\"/api/computer/sessions/{id}/act\",status=\"200\"} 1"
    ));
    assert!(![event, metrics].concat().contains("MARKER"));

    instance.json(&["token", "revoke", "admin"]);
    assert_eq!(events.filter(|line| line.contains("MARKER")).count(), 0, "the stream ends with its token");
}
