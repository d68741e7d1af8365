use handrail_testkit::{Api, Remote, Response};
use serde_json::{Value, json};

use crate::{probe_session, typing};

fn client(api: &Api) -> Api {
    api.with("Accept", "application/json, text/event-stream")
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn act(id: u32, agent: &Remote, actions: Value) -> Value {
    let arguments = json!({"session": agent.session, "observation": agent.observation(), "actions": actions});
    request(id, "tools/call", json!({"name": "computer_act", "arguments": arguments}))
}

fn reply_in(response: Response) -> Value {
    serde_json::from_str(response.ok()["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
}

fn after_handshake(api: &Api) -> Api {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let answer = client(api).post("/mcp", request(0, "initialize", hello));
    assert_eq!(answer.ok()["result"]["protocolVersion"], "2025-06-18");
    client(api).with("Mcp-Session-Id", answer.headers["mcp-session-id"].to_str().unwrap())
}

#[test]
fn the_tools_work_with_a_handshake_and_without_and_sessions_belong_to_the_token() {
    let (rig, mut agent, mut probe) = probe_session();
    let mcp = after_handshake(&agent.api);
    assert_eq!(
        mcp.post("/mcp", request(1, "tools/list", json!({}))).ok()["result"],
        rig.mcp(&[]).request("tools/list", json!({}))["result"]
    );
    assert_eq!(mcp.post("/mcp", act(2, &agent, typing("old"))).ok()["result"]["content"][2]["type"], "image");

    agent.post("observe", json!({})).ok();
    let mut call = act(3, &agent, typing(" new"));
    assert_eq!(
        reply_in(client(&rig.api("other", &["agent"])).post("/mcp", call.clone()))["reason"],
        "not_found"
    );
    call["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let stateless =
        client(&agent.api).with("MCP-Protocol-Version", "2026-07-28").with("Mcp-Method", "tools/call");
    assert_eq!(
        reply_in(stateless.with("Mcp-Name", "computer_act").post("/mcp", call))["receipt"]["status"],
        "completed"
    );
    assert_eq!(probe.state()["note"], "old new");

    agent.api.post("clear", json!({"conversation": "c", "turn": "t"})).ok();
    let start =
        json!({"name": "computer_session", "arguments": {"op": "start"}, "_meta": {"handrail/turn": "t"}});
    let late = reply_in(mcp.with("Handrail-Conversation", "c").post("/mcp", request(4, "tools/call", start)));
    assert!(late["reason"] == "user_stopped" && late.get("session").is_none(), "{late}");
}

#[test]
fn a_cancellation_or_a_hang_up_ends_the_batch() {
    let (_rig, mut agent, mut probe) = probe_session();
    let (mcp, [x, y]) = (after_handshake(&agent.api), agent.seen.centre("Canvas"));
    let drag = json!([{"action": "drag", "path": [[x, y], [x + 200, y]], "ms": 10_000}]);
    std::thread::scope(|scope| {
        let call = scope.spawn(|| reply_in(mcp.post("/mcp", act(7, &agent, drag.clone()))));
        probe.wait_for("button_down");
        let cancel =
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
        assert_eq!(mcp.post("/mcp", cancel).status, 202);
        assert_eq!(call.join().unwrap()["reason"], "cancelled");
    });

    agent.post("observe", json!({})).ok();
    let body = act(8, &agent, drag).to_string();
    let call = mcp.with("Content-Type", "application/json").begin("POST", "/mcp", body.len(), &body);
    probe.wait_for("button_down");
    drop(call);
    assert_eq!(
        agent.api.get(&agent.path(&format!("receipts/{}", agent.observation()))).ok()["receipt"]["reason"],
        "cancelled"
    );
}
