//! Passwords and screen content stay out of replies, logs and stored files.

use serde_json::json;

use crate::probe_session;

#[test]
fn a_password_is_in_no_reply_log_or_stored_file() {
    let (instance, mut agent, mut probe) = probe_session();
    let field = agent.latest.element("\"Password\"");
    let reply = agent
        .act(json!([
            {"action": "set_value", "element": field, "text": "hush-one "},
            {"action": "append_text", "element": field, "text": "hush-two "},
            {"action": "click", "element": field},
            {"action": "type", "text": "hush-three"},
        ]))
        .ok();
    assert_eq!(probe.state()["password"], "hush-one hush-two hush-three");
    assert!([0, 1, 3].iter().all(|step| reply.step(*step)["effect"] == "unverified"));

    let line = agent.observe(json!({"tree": "all"})).ok().line("\"Password\"").to_owned();
    assert!(line.ends_with("secure"), "{line}");
    assert_eq!(agent.observe(json!({"find": "hush"})).ok().tree, "[no element matches]");
    agent.observe(json!({"read": field})).fails_with("secure_input");
    let guess = json!({"element": field, "value": "hush-guess"});
    agent.act(json!([{"action": "type", "text": "x", "expect": guess}])).refused_with("secure_input");
    for mistake in [
        json!({"action": "key", "keys": "hush-four"}),
        json!({"action": "click", "x": "hush-five"}),
        json!({"action": "hush-six"}),
    ] {
        agent.act(mistake).refused_with("invalid_request");
    }

    let stored = instance.everything_stored();
    assert!(stored.contains("append_text"), "the search reaches the database");
    for text in [agent.mcp.transcript.clone(), stored, instance.run(&["audit"]).stdout] {
        assert!(!text.contains("hush-"));
    }
}

#[test]
fn the_audit_and_the_logs_hold_kinds_and_counts_but_no_content() {
    let (instance, mut agent, _probe) = probe_session();
    agent.act(json!([{"action": "type", "text": "marker-text"}, {"action": "press", "name": "Agree"}])).ok();
    agent.act(json!([{"action": "press", "name": "marker-name"}])).refused_with("target_missing");
    agent.session_op("stop").ok();

    let audit = instance.json(&["audit", &agent.session]);
    let events: Vec<_> =
        audit["entries"].as_array().unwrap().iter().map(|entry| entry["event"].clone()).collect();
    assert_eq!(events, ["active", "act", "act", "stopping", "closed"]);
    assert_eq!(audit["entries"][1]["receipt"]["steps"][0]["sent"], 11);
    let stored = instance.everything_stored();
    for content in ["marker-", "Agree", "Probe", "probe.py"] {
        assert!(!stored.contains(content), "{content}");
    }
}
