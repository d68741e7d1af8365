//! The `pages` and `sessions` parts: whether memory grows over many page loads in one window, and over many sessions.

use std::path::Path;

use handrail_testkit::{Instance, McpAgent, TestSite};
use serde_json::json;

use crate::measure::{memory_megabytes, print_heading};

/// A page whose links are different at every load, with a first link that loads it again.
const PAGE: &str = "<title>Pages</title><p><a href='/'>Next page</a><p><script>
    for (let link = 0; link < 100; link++) document.write(`<a href='#'>${Math.random().toString(36).slice(2, 9)}</a> `)
</script>";

/// Loads 2,000 pages in one window of Chromium, with a tree of each.
pub fn run_pages(binary: &Path) {
    let site = TestSite::serve("127.0.0.1", vec![("/", PAGE.into())]);
    let instance = Instance::new(binary);
    let mcp = instance.mcp(&["--allow-port", &site.port.to_string()]);
    let mut agent = McpAgent::start(mcp, json!({"app": format!("chromium http://127.0.0.1:{}/", site.port)}));
    handrail_testkit::wait_until("the page shows", || agent.observe(json!({})).tree.contains("Next page"));
    soak(&instance, "Page loads", 2_000, || {
        agent.mcp.transcript.clear();
        agent.act(json!([{"action": "key", "keys": "F5"}])).ok();
    });
}

/// Starts and ends 1,000 isolated desktops, with one act on each.
pub fn run_sessions(binary: &Path) {
    let instance = Instance::new(binary);
    soak(&instance, "Sessions", 1_000, || {
        let mut agent = McpAgent::start(instance.mcp(&[]), json!({"width": 640, "height": 480}));
        agent.act(json!([{"action": "move", "x": 10, "y": 10}])).ok();
        agent.session_op("stop").ok();
    });
}

/// Does the work this many times, and prints the memory after the first time and after each quarter.
fn soak(instance: &Instance, unit: &str, count: usize, mut work: impl FnMut()) {
    print_heading(&[unit, "Service and guardians, MB"]);
    for done in 1..=count {
        work();
        if done == 1 || done % (count / 4) == 0 {
            println!("| {done} | {:.1} |", memory_megabytes(instance));
        }
    }
}
