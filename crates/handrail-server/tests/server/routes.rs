//! What an agent's routes do, and how they answer.

use std::fs;

use handrail_contract::{LimitKind, Reason, limits};
use handrail_core::TokenRole;
use serde_json::{Value, json};

use crate::service::{HttpClient, TestService, session_path};
use crate::support::agent::{Agent, observation_id, receipt};
use crate::support::editor::{FIELD, typed};

/// Starts a service, and returns it with an agent's client.
fn service_and_agent() -> (TestService, HttpClient) {
    let service = TestService::start();
    let agent = service.http_client("agent", TokenRole::Agent, "local");
    (service, agent)
}

#[test]
fn an_act_runs_once_and_its_receipt_can_be_read_later() {
    let (service, agent) = service_and_agent();
    let started = agent.post("sessions", json!({"app": "editor"})).reply();
    let observation = observation_id(&started);
    let type_text = |text| {
        let body = json!({"observation": observation, "actions": [{"action": "type", "text": text}]});
        agent.post(&session_path(&started, "act"), body)
    };

    let first = type_text("once");
    assert_eq!(first.status, 200);
    assert!(receipt(&type_text("once").reply()).duplicate);
    assert_eq!(type_text("other").status, 409);
    let stored = agent.get(&session_path(&started, &format!("receipts/{observation}")));
    assert_eq!(stored.reply().receipt, first.reply().receipt);
    assert_eq!(typed(&service.platform.isolated(0)), "once");
}

#[test]
fn the_status_of_an_exceeded_limit_follows_its_kind() {
    let (service, agent) = service_and_agent();
    service.home.configure("max-desktops = 1");
    let refuse = |path: &str, body: Value| {
        let response = agent.post(path, body);
        (response.status, response.reply().limit_kind)
    };
    assert_eq!(
        refuse("sessions", json!({"width": limits::DESKTOP_WIDTH + 1})),
        (400, Some(LimitKind::Value))
    );

    let started = agent.start_isolated();
    assert_eq!(refuse("sessions", json!({})), (429, Some(LimitKind::Concurrency)));
    let actions = vec![json!({"action": "key", "keys": "a"}); limits::ACTIONS + 1];
    let body = json!({"observation": observation_id(&started), "actions": actions});
    assert_eq!(refuse(&session_path(&started, "act"), body), (413, Some(LimitKind::Size)));
}

#[test]
fn a_cleared_turn_starts_nothing_and_the_next_turn_does() {
    let (_service, agent) = service_and_agent();
    let in_turn =
        |turn| agent.with_header("handrail-conversation", "chat").with_header("handrail-turn", turn);
    let cleared = agent.post("clear", json!({"conversation": "chat", "turn": "1"}));
    assert_eq!(cleared.status, 200, "{cleared:?}");

    assert_eq!(in_turn("1").post("sessions", json!({})).reply().reason, Some(Reason::UserStopped));
    assert_eq!(in_turn("2").post("sessions", json!({})).status, 200);
}

#[test]
fn mcp_answers_with_the_reply_then_the_tree_then_the_picture() {
    let (_service, agent) = service_and_agent();
    let result = agent.call_mcp("computer_session", json!({"op": "start", "app": "editor"}));
    let [reply, tree, picture] = result["content"].as_array().unwrap().as_slice() else {
        panic!("there are not three blocks");
    };

    let reply: Value = serde_json::from_str(reply["text"].as_str().unwrap()).unwrap();
    assert_eq!(reply["state"], "active");
    assert!(reply["observation"]["tree"].is_null() && reply["observation"]["image"].is_null());
    assert!(tree["text"].as_str().unwrap().contains(FIELD));
    assert_eq!(picture["mimeType"], "image/png");
    assert!(result["structuredContent"].is_null());
    assert_eq!(agent.call_mcp("computer_observe", json!({"session": "unknown"}))["isError"], true);
}

#[test]
fn a_vendors_call_runs_once_and_is_answered_in_the_vendors_format() {
    let (service, agent) = service_and_agent();
    let started = agent.start_isolated();
    let input = json!({"action": "type", "text": "once"});
    let body = json!({"calls": [{"type": "tool_use", "id": "toolu_1", "name": "computer", "input": input}]});

    for is_resend in [false, true] {
        let answer = agent.post(&session_path(&started, "anthropic"), body.clone()).json();
        assert_eq!(answer["results"][0]["type"], "tool_result");
        assert_eq!(answer["results"][0]["tool_use_id"], "toolu_1");
        assert_eq!(answer["receipt"]["duplicate"], is_resend);
    }
    assert_eq!(typed(&service.platform.isolated(0)), "once");
}

#[test]
fn a_file_is_copied_in_listed_and_copied_out() {
    let (service, agent) = service_and_agent();
    let started = agent.start_isolated();
    let path = session_path(&started, "files/notes.txt");
    assert_eq!(agent.get(&path).status, 404);

    assert_eq!(agent.send("PUT", &path, "hello").status, 200);
    assert_eq!(fs::read_to_string(service.platform.home_folder(0).join("notes.txt")).unwrap(), "hello");
    let listed = agent.get(&session_path(&started, "files")).json();
    assert_eq!(listed["files"], json!([{"path": "notes.txt", "bytes": 5}]));
    assert_eq!(agent.get(&path).body, "hello");
}
