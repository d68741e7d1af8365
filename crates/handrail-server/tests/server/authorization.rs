//! Who may call what over HTTP.

use std::fs;

use handrail_contract::{LimitKind, Reason, SessionState};
use handrail_core::TokenRole::{Admin, Agent as AgentRole};
use handrail_ipc::wire::Command;
use serde_json::json;

use crate::service::{HttpClient, TestService, session_path};
use crate::support::agent::{Agent, assert_refused_unseen, observation_id, succeeded};
use crate::support::editor::typed;

#[test]
fn every_documented_route_and_mcp_need_a_token() {
    let service = TestService::start();
    let anonymous = HttpClient::anonymous(service.address);
    assert_eq!(anonymous.get("/healthz").status, 200);
    assert_eq!(anonymous.send("POST", "/mcp", "").status, 401);

    let document = anonymous.get("/openapi.json").json();
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key("/api/computer/sessions"));
    for (path, operations) in
        paths.iter().filter(|(path, _)| !["/healthz", "/openapi.json"].contains(&path.as_str()))
    {
        for method in operations.as_object().unwrap().keys() {
            let response = anonymous.send(&method.to_uppercase(), &path.replace(['{', '}'], ""), "");
            assert_eq!(response.status, 401, "{method} {path}");
        }
    }
}

#[test]
fn wrong_tokens_are_rate_limited_but_a_right_one_never_is() {
    let service = TestService::start();
    let wrong = HttpClient::anonymous(service.address).with_header("authorization", "Bearer wrong");
    for _ in 0..30 {
        assert_eq!(wrong.get("sessions").status, 401);
    }
    let limited = wrong.get("sessions");
    assert_eq!((limited.status, limited.reply().limit_kind), (429, Some(LimitKind::Concurrency)));
    assert_eq!(service.http_client("agent", AgentRole, "local").get("sessions").status, 200);
}

#[test]
fn only_an_admin_may_use_the_owners_controls() {
    let service = TestService::start();
    let agent = service.http_client("agent", AgentRole, "local");
    let admin = service.http_client("admin", Admin, "local");
    let started = agent.start_isolated();

    assert_eq!(admin.post("pause", json!({})).status, 200);
    for route in ["resume", "stop", "enabled", "release", "reconcile"] {
        assert_eq!(agent.send("POST", route, "").status, 403, "{route}");
    }
    for route in ["/api/computer", "audit", "/metrics"] {
        assert_eq!(agent.get(route).status, 403, "{route}");
    }
    assert_refused_unseen(&agent.observe(&started), Reason::UserPaused);
}

#[test]
fn a_token_cannot_find_or_use_anothers_session() {
    let service = TestService::start();
    let started = service.http_client("first", AgentRole, "local").start_isolated();
    let other = service.http_client("second", AgentRole, "local");

    assert_eq!(other.get("sessions").json()["sessions"], json!([]));
    for reply in [other.status(&started), other.observe(&started), other.type_text(&started, "a")] {
        assert_refused_unseen(&reply, Reason::NotFound);
        assert_eq!(reply.state, None);
    }
    assert_eq!(other.get(&session_path(&started, "files")).status, 404);
    assert_eq!(other.post(&session_path(&started, "stop"), json!({})).status, 404);
    assert_eq!(typed(&service.platform.isolated(0)), "");
}

#[test]
fn an_admin_sees_anothers_state_but_not_their_pictures_or_files() {
    let service = TestService::start();
    let started = service.http_client("agent", AgentRole, "local").start_isolated();
    fs::write(service.platform.home_folder(0).join("notes.txt"), "private").unwrap();
    let admin = service.http_client("admin", Admin, "local");

    assert_eq!(admin.get("/api/computer").json()["sessions"][0]["session"], json!(started.session));
    assert_eq!(admin.get(&session_path(&started, "frame")).status, 403);
    assert_eq!(admin.get(&session_path(&started, "files/notes.txt")).status, 403);
    assert_eq!(admin.get(&format!("evidence/{}", observation_id(&started))).status, 403);
}

#[test]
fn a_token_for_another_machine_starts_nothing_here() {
    let service = TestService::start();
    let agent = service.http_client("agent", AgentRole, "laptop");
    assert_eq!(agent.try_start(json!({})).reason, Some(Reason::AccessDenied));
    assert_eq!(service.platform.isolated_count(), 0);
}

#[test]
fn revoking_a_token_ends_its_sessions() {
    let service = TestService::start();
    let agent = service.http_client("agent", AgentRole, "local");
    succeeded(agent.try_start(json!({})));

    let status = service.owner.run(Command::RevokeToken("agent".into()));
    assert_eq!(status["sessions"][0]["state"], json!(SessionState::Closed));
    assert!(service.platform.isolated(0).read(|state| state.is_gone));
    assert_eq!(agent.get("sessions").status, 401);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_a_token() {
    let service = TestService::start();
    let agent = service.http_client("agent", AgentRole, "local");
    let status_with = |header, value: &str| agent.with_header(header, value).get("sessions").status;

    assert_eq!(status_with("host", "other.example"), 403);
    assert_eq!(status_with("origin", "https://other.example"), 403);
    assert_eq!(status_with("origin", "null"), 403);
    assert_eq!(status_with("host", "localhost"), 200);
    assert_eq!(status_with("origin", &format!("http://{}", service.address)), 200);
}
