//! The `paste` part: how long a long text takes to reach an editor on a web page.

use std::path::Path;
use std::time::UNIX_EPOCH;

use handrail_testkit::{Instance, McpAgent, TestSite, wait_until};
use serde_json::json;

use crate::measure::{Timings, print_heading};

/// A page with one editor, which shows the time at which its text last changed.
const PAGE: &str = "<title>Editor</title><p id=changed></p><textarea aria-label=Draft rows=20 cols=80 \
    oninput='changed.textContent = `Changed at ${Date.now()}.`'></textarea>";

/// Times an act that replaces the editor's text with 20,000 characters and reads them back, in each browser.
pub fn run(binary: &Path) {
    let site = TestSite::serve("127.0.0.1", vec![("/", PAGE.into())]);
    let instance = Instance::new(binary);
    print_heading(&[
        "20,000 characters in",
        "Until the page has them, median ms",
        "The whole act, median ms",
    ]);
    for browser in ["chromium", "firefox-esr"] {
        let mcp = instance.mcp(&["--allow-port", &site.port.to_string()]);
        let mut agent =
            McpAgent::start(mcp, json!({"app": format!("{browser} http://127.0.0.1:{}/", site.port)}));
        wait_until("the page shows", || agent.observe(json!({})).tree.contains("\"Draft\""));
        let mut timings = Timings::default();
        let mut arrivals = Vec::new();
        for round in 0..9 {
            agent
                .act(json!([{"action": "click", "name": "Draft"}, {"action": "key", "keys": "ctrl+a"}]))
                .ok();
            let text = format!("    line {round} of a long and plain text....\n").repeat(500);
            assert_eq!(text.len(), 20_000);
            let began = UNIX_EPOCH.elapsed().unwrap().as_millis();
            let reply = timings.time(|| agent.act(json!([{"action": "paste", "text": text}]))).ok();
            assert_eq!(reply.step(0)["effect"], "verified");
            arrivals.push(read_time_of_change(&mut agent) - began);
        }
        arrivals.sort();
        println!("| {browser} | {} | {:.0} |", arrivals[arrivals.len() / 2], timings.median());
    }
}

/// Returns when the page says that its editor last changed, in milliseconds since 1970.
fn read_time_of_change(agent: &mut McpAgent) -> u128 {
    let tree = agent.observe(json!({})).ok().tree;
    let (_, rest) = tree.split_once("Changed at ").unwrap();
    let (time, _) = rest.split_once('.').unwrap();
    time.parse().unwrap()
}
