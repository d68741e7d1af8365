//! The desktop that most of the benchmark runs on.

use std::path::Path;

use handrail_testkit::{Instance, McpAgent, Probe, Reply, X11Desktop};
use serde_json::{Value, json};

/// A display full of text, with the probe on it, and a session attached to it.
///
/// The fields are dropped in this order, so the service ends before its display.
pub struct Fixture {
    pub agent: McpAgent,
    pub instance: Instance,
    pub probe: Probe,
    _backdrop: Probe,
    pub desktop: X11Desktop,
}

impl Fixture {
    /// Starts the display, whose `size` is written like `1920x1080`, and a session on it.
    pub fn new(binary: &Path, size: &str) -> Self {
        let mut desktop = X11Desktop::start_with(&["-screen", "0", &format!("{size}x24")]);
        let mut backdrop = desktop.open_probe();
        backdrop.run_until("become_backdrop", json!([]), "drawn");
        let mut probe = desktop.open_probe();
        probe.run_until("add_counter", json!([]), "drawn");
        let mut instance = Instance::new(binary);
        instance.serve_unattended(&desktop);
        let agent = McpAgent::start(instance.mcp(&[]), json!({"desktop": "attached"}));
        Self { agent, instance, probe, _backdrop: backdrop, desktop }
    }

    /// Takes an observation. It clears the client's transcript first, so that it does not grow.
    pub fn observe(&mut self, arguments: Value) -> Reply {
        self.agent.mcp.transcript.clear();
        self.agent.observe(arguments).ok()
    }

    /// Makes the probe draw something new, so that no driver can reuse its last picture.
    pub fn change_screen(&mut self) {
        self.probe.run_until("count", json!([]), "drawn");
    }

    /// Opens another probe in front, to which `command` adds this many buttons or rows.
    pub fn open_large_probe(&mut self, command: &str, count: usize) -> Probe {
        let mut probe = self.desktop.open_probe();
        probe.run("set_title", json!([format!("{command} {count}.")]));
        probe.run_until(command, json!([count]), "list_placed");
        self.observe(json!({}));
        probe
    }
}
