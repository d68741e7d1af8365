//! The `web` part: Handrail and Playwright MCP click on the same page in Chromium, in turns.

use std::path::Path;
use std::process::Command;

use handrail_testkit::{Instance, McpAgent, McpClient, TestSite};
use serde_json::{Value, json};

use crate::measure::{Timings, print_heading};

/// A small form, with a button that counts its clicks.
const PAGE: &str = "<!doctype html><title>Order</title><h1>Your order</h1>\
    <p>Tea is <b>free</b> today. See <a href=#terms>the terms</a>.</p>\
    <p><label>Name <input></label> <label><input type=checkbox> Milk</label></p>\
    <button onclick='count.textContent = `Count is ${++clicks}.`'>Add</button><p id=count>Count is 0.</p>\
    <script>let clicks = 0</script>";
/// How many times each driver clicks and observes.
const ROUNDS: usize = 40;

/// Prints the time of a click with its observation, and of an observation alone, and the size of that.
pub fn run(binary: &Path, playwright_binary: &Path) {
    let site = TestSite::serve("127.0.0.1", vec![("/", PAGE.into())]);
    let url = format!("http://127.0.0.1:{}/", site.port);
    let instance = Instance::new(binary);
    let mcp = instance.mcp(&["--allow-port", &site.port.to_string()]);
    let mut agent = McpAgent::start(mcp, json!({"app": format!("chromium {url}")}));
    agent.act(json!([{"action": "wait", "expect": {"name": "Add"}}])).ok();
    let mut playwright = Playwright::start(playwright_binary, instance.scratch.path());
    playwright.call("browser_navigate", json!({"url": url}));

    let [mut steps, mut peer_steps, mut looks, mut peer_looks]: [Timings; 4] = Default::default();
    let mut sizes = [0, 0];
    for round in 1..=ROUNDS {
        let effect = format!("Count is {round}.");
        let mut arguments = agent.act_arguments(json!([{"action": "click", "name": "Add"}]));
        arguments["image"] = false.into();
        let reply = steps.time(|| agent.call("computer_act", arguments).ok());
        assert!(reply.tree.contains(&effect), "{reply:?}");
        let snapshot = peer_steps.time(|| {
            playwright.call("browser_click", json!({"target": "button"}));
            playwright.call("browser_snapshot", json!({}))
        });
        assert!(snapshot.contains(&effect), "{snapshot}");

        sizes = [
            looks.time(|| agent.observe(json!({"image": false})).ok()).tree.len(),
            peer_looks.time(|| playwright.call("browser_snapshot", json!({}))).len(),
        ];
    }
    print_heading(&["On a web page", "Handrail", "Playwright MCP"]);
    println!(
        "| A click and its observation, median ms | {:.0} | {:.0} |",
        steps.median(),
        peer_steps.median()
    );
    println!("| An observation, median ms | {:.1} | {:.1} |", looks.median(), peer_looks.median());
    println!("| Its tree, bytes | {} | {} |", sizes[0], sizes[1]);
    playwright.mcp.close_input();
}

/// An MCP connection to Playwright MCP, at its default settings with a headless Chromium.
struct Playwright {
    mcp: McpClient,
}

impl Playwright {
    /// Starts the server. Its files go into `scratch`.
    fn start(binary: &Path, scratch: &Path) -> Self {
        let mut server = Command::new(binary);
        server.args(["--headless", "--isolated", "--no-sandbox", "--executable-path", "/usr/bin/chromium"]);
        server.current_dir(scratch).env("HOME", scratch);
        Self { mcp: McpClient::with_handshake(server, "2025-06-18") }
    }

    /// Calls a tool, and returns its text.
    fn call(&mut self, tool: &str, arguments: Value) -> String {
        let result = &self.mcp.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"];
        assert!(result["isError"] != true, "{tool}: {result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }
}
