//! MCP over HTTP.

use handrail_testkit::{HttpAgent, HttpClient, Response};
use serde_json::{Value, json};

use crate::{probe_session, typing};

/// Returns a copy of the client that sends the Accept header that MCP requires.
fn with_mcp_accept(api: &HttpClient) -> HttpClient {
    api.with_header("Accept", "application/json, text/event-stream")
}

/// Returns a JSON-RPC request.
fn json_rpc(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

/// Returns a JSON-RPC request that runs these actions on the agent's latest observation.
fn act_request(id: u32, agent: &HttpAgent, actions: Value) -> Value {
    let arguments = json!({"session": agent.session, "observation": agent.observation(), "actions": actions});
    json_rpc(id, "tools/call", json!({"name": "computer_act", "arguments": arguments}))
}

/// Returns the JSON of the tool's reply in this response.
fn parse_tool_reply(response: Response) -> Value {
    serde_json::from_str(response.ok()["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
}

/// Makes the MCP handshake, and returns a client that sends the id of the new MCP session.
fn make_handshake(api: &HttpClient, client_name: &str) -> HttpClient {
    let hello = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": client_name, "version": "1"},
    });
    let answer = with_mcp_accept(api).post("/mcp", json_rpc(0, "initialize", hello));
    assert_eq!(answer.ok()["result"]["protocolVersion"], "2025-06-18");
    with_mcp_accept(api).with_header("Mcp-Session-Id", answer.headers["mcp-session-id"].to_str().unwrap())
}

#[test]
fn the_tools_work_with_a_handshake_and_without_and_sessions_belong_to_the_token() {
    let (instance, mut agent, mut probe) = probe_session();
    let mcp = make_handshake(&agent.api, "test");
    assert_eq!(
        mcp.post("/mcp", json_rpc(1, "tools/list", json!({}))).ok()["result"],
        instance.mcp(&[]).request("tools/list", json!({}))["result"]
    );
    assert_eq!(
        mcp.post("/mcp", act_request(2, &agent, typing("old"))).ok()["result"]["content"][2]["type"],
        "image"
    );

    agent.post("observe", json!({})).ok();
    let mut call = act_request(3, &agent, typing(" new"));
    assert_eq!(
        parse_tool_reply(
            with_mcp_accept(&instance.http_client("other", &["agent"])).post("/mcp", call.clone())
        )["reason"],
        "not_found"
    );
    call["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let stateless = with_mcp_accept(&agent.api)
        .with_header("MCP-Protocol-Version", "2026-07-28")
        .with_header("Mcp-Method", "tools/call");
    assert_eq!(
        parse_tool_reply(stateless.with_header("Mcp-Name", "computer_act").post("/mcp", call))["receipt"]["status"],
        "completed"
    );
    assert_eq!(probe.state()["note"], "old new");

    agent.api.post("clear", json!({"conversation": "c", "turn": "t"})).ok();
    let start =
        json!({"name": "computer_session", "arguments": {"op": "start"}, "_meta": {"handrail/turn": "t"}});
    let late = parse_tool_reply(
        mcp.with_header("Handrail-Conversation", "c").post("/mcp", json_rpc(4, "tools/call", start)),
    );
    assert!(late["reason"] == "user_stopped" && late.get("session").is_none(), "{late}");
}

#[test]
fn a_cancellation_or_a_hang_up_ends_the_batch() {
    let (_instance, mut agent, mut probe) = probe_session();
    let mcp = make_handshake(&agent.api, "test");
    let [x, y] = agent.latest.centre("Canvas");
    let drag = json!([{"action": "drag", "path": [[x, y], [x + 200, y]], "ms": 10_000}]);
    std::thread::scope(|scope| {
        let call = scope.spawn(|| parse_tool_reply(mcp.post("/mcp", act_request(7, &agent, drag.clone()))));
        probe.wait_for("button_down");
        let cancel =
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
        assert_eq!(mcp.post("/mcp", cancel).status, 202);
        assert_eq!(call.join().unwrap()["reason"], "cancelled");
    });

    agent.post("observe", json!({})).ok();
    let body = act_request(8, &agent, drag).to_string();
    let call = mcp.with_header("Content-Type", "application/json").begin("POST", "/mcp", body.len(), &body);
    probe.wait_for("button_down");
    drop(call);
    assert_eq!(
        agent.api.get(&agent.path(&format!("receipts/{}", agent.observation()))).ok()["receipt"]["reason"],
        "cancelled"
    );
}

#[test]
fn a_long_call_begins_its_answer_early_and_a_client_is_known_by_its_handshake() {
    let (_instance, mut agent, _probe) = probe_session();
    let mcp = make_handshake(&agent.api, "claude-code");
    let failing = json!([{"action": "wait", "ms": 11_000}, {"action": "click", "name": "No such thing"}]);
    let answer = mcp.post("/mcp", act_request(1, &agent, failing));
    assert!(answer.text().starts_with(' '));
    assert_eq!(answer.ok()["result"]["isError"], false);
    assert_eq!(parse_tool_reply(answer)["reason"], "target_missing");

    agent.post("observe", json!({})).ok();
    let mut call = act_request(2, &agent, json!([{"action": "wait", "ms": 6_000}]));
    call["params"]["_meta"] = json!({"progressToken": 7});
    let events = mcp.post("/mcp", call).text();
    let (_, after_progress) = events.split_once("notifications/progress").unwrap();
    assert!(after_progress.contains("completed"), "{events}");
}
