//! The `endure` part: whether time and memory grow over 10,000 steps of one session.

use std::path::Path;

use serde_json::json;

use crate::fixture::Fixture;
use crate::measure::{Timings, memory_megabytes, print_heading};

/// Runs the steps, and prints a row for each thousand.
pub fn run(binary: &Path) {
    let mut fixture = Fixture::new(binary, "1920x1080");
    let window = fixture.agent.latest.window("Probe")["id"].clone();
    fixture.observe(json!({"window": window}));
    print_heading(&["Steps", "Median, ms", "Service and guardian, MB"]);
    for thousands in 1..=10 {
        let timings = Timings::repeat(1_000, || {
            fixture.agent.mcp.transcript.clear();
            fixture.agent.act(json!([{"action": "click", "name": "Count"}])).ok();
        });
        println!(
            "| {thousands},000 | {:.1} | {:.1} |",
            timings.median(),
            memory_megabytes(&fixture.instance)
        );
    }
}
