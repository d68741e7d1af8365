//! The `paste` part: how long a long text takes to reach an editor on a web page.

use std::path::Path;

use handrail_testkit::{Instance, McpAgent, TestSite, wait_until};
use serde_json::json;

use crate::measure::{Timings, print_heading};

/// A page with one editor.
const PAGE: &str = "<title>Editor</title><textarea aria-label=Draft rows=20 cols=80></textarea>";

/// Times an act that replaces the editor's text with 20,000 characters and reads them back, in each browser.
pub fn run(binary: &Path) {
    let site = TestSite::serve("127.0.0.1", vec![("/", PAGE.into())]);
    let instance = Instance::new(binary);
    print_heading(&["20,000 characters in", "Median, ms", "Most, ms"]);
    for browser in ["chromium", "firefox-esr"] {
        let mcp = instance.mcp(&["--allow-port", &site.port.to_string()]);
        let mut agent =
            McpAgent::start(mcp, json!({"app": format!("{browser} http://127.0.0.1:{}/", site.port)}));
        wait_until("the page shows", || agent.observe(json!({})).tree.contains("\"Draft\""));
        let mut timings = Timings::default();
        for round in 0..9 {
            agent
                .act(json!([{"action": "click", "name": "Draft"}, {"action": "key", "keys": "ctrl+a"}]))
                .ok();
            let text = format!("    line {round} of a long and plain text....\n").repeat(500);
            assert_eq!(text.len(), 20_000);
            let reply = timings.time(|| agent.act(json!([{"action": "paste", "text": text}])));
            assert_eq!(reply.ok().step(0)["effect"], "verified");
        }
        println!("| {browser} | {:.0} | {:.0} |", timings.median(), timings.percentile(100));
    }
}
