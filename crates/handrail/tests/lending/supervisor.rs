use serde_json::json;

use crate::{Scene, start};

#[test]
fn the_supervisor_can_only_ask_and_stop_and_closing_its_input_fences_the_screen() {
    let mut scene = Scene::lending("full");
    let mut agent = scene.agent("full");
    for line in [r#"{"command":"allow"}"#, r#"{"command":"status","consent":true}"#, r#"["stop"]"#, "stop"] {
        scene.join.say(line);
        assert_eq!(scene.join.wait_for(|event| event["event"] == "error")["reason"], "invalid_request");
    }
    scene.join.say(r#"{"command":"status"}"#);
    scene.join.wait_for(|event| event["status"]["sessions"][0]["state"] == "active");
    scene.begin_shift_drag(&mut agent);
    scene.join.say(r#"{"command":"stop"}"#);
    let stopped = scene.join.wait_for(|event| event["event"] == "stopped")["status"].clone();
    assert_eq!(
        json!([stopped["running"], stopped["quiescent"], scene.desk.x().held()]),
        json!([true, true, 0])
    );
    scene.hub.wait_for_state(&agent.session, "closed");
    agent.mcp.call("computer_session", start("observe")).fails_with("user_stopped");

    let mut agent = scene.agent("full");
    scene.begin_shift_drag(&mut agent);
    assert_eq!((scene.join.abandon(), scene.desk.x().held()), (0, 0));
    assert_eq!(scene.hub.wait_for_state(&agent.session, "closed")["state_reason"], "supervisor_lost");
    let status = scene.pc.json(&["join", "status"]);
    assert_eq!(
        json!([status["running"], status["registered"], status["quiescent"]]),
        json!([false, true, true])
    );
}

/// `UPDATE_DOCS=1` rewrites it.
#[test]
fn the_published_schema_equals_the_events_type() {
    let schema =
        serde_json::to_string_pretty(&schemars::schema_for!(handrail_contract::JoinEvent)).unwrap() + "\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/join-events.schema.json");
    std::env::var_os("UPDATE_DOCS").inspect(|_| std::fs::write(path, &schema).unwrap());
    assert!(std::fs::read_to_string(path).unwrap() == schema, "{path} is out of date");
}
