//! What `config.toml` sets, and how its mistakes are reported.

use handrail_testkit::McpAgent;
use serde_json::json;

use crate::new_instance;

#[test]
fn the_configuration_sets_size_shares_access_and_the_number_of_desktops() {
    let instance = new_instance();
    instance.write("docs/note.txt", "from the host");
    // With a byte-order mark and CRLF, as a Windows editor saves it.
    let config = "\u{feff}[isolated]\r\nwidth = 900\r\nheight = 700\r\nmax-desktops = 1\r\nshare = ['../docs']\r\n\r\n[policy]\r\naccess = 'observe'\r\n";
    instance.write("home/config.toml", config);
    let mut agent = McpAgent::start(instance.mcp(&[]), json!({"app": "mousepad shared/docs/note.txt"}));
    let started = &agent.latest.json;
    assert_eq!(started["observation"]["width"], 900);
    assert_eq!(started["observation"]["height"], 700);
    assert_eq!(started["access"], "observe");
    agent.act(json!([{"action": "wait", "expect": {"element": agent.latest.element("textbox"), "value": "from the host"}}])).ok();
    agent.act(json!([{"action": "focus", "window": "w1"}])).refused_with("access_denied");
    agent.mcp.call("computer_session", json!({"op": "start", "access": "full"})).fails_with("access_denied");
    agent.mcp.call("computer_session", json!({"op": "start"})).fails_with("limit_exceeded");
}

#[test]
fn a_mistake_is_named_by_key_and_line_and_never_keeps_the_owner_from_stop() {
    let instance = new_instance();
    let mut agent = McpAgent::start(instance.mcp(&[]), json!({}));
    for (config, key, line) in [
        ("[isolated]\nwidth = 900\nwidht = 5\n", "widht", "line 3"),
        ("# sizes\n\n[isolated]\nheight = \"tall\"\n", "isolated.height", "line 4"),
        ("[isolated]\nwidth = 99999\n", "isolated.width", "line 2"),
        ("[policy]\naccess = \"root\"\n", "policy.access", "line 2"),
        ("[policy]\naccess = full\n", "access", "line 2"),
        ("\n[isolate]\n", "isolate", "line 2"),
    ] {
        instance.write("home/config.toml", config);
        agent
            .mcp
            .call("computer_session", json!({"op": "start"}))
            .fails_with("invalid_request")
            .detail_contains(key)
            .detail_contains(line);
        let doctor = instance.run(&["doctor"]);
        assert!(
            doctor.status == 1 && doctor.stdout.contains(key) && doctor.stdout.contains(line),
            "{doctor:?}"
        );
    }
    assert_eq!(instance.json(&["stop"])["sessions"][0]["state"], "closed");
}
