//! The display, service and probe that the campaign's runs share.

use std::path::Path;

use handrail_testkit::{Instance, McpAgent, Probe, X11Desktop, XServer};
use serde_json::json;

/// One display with its service and its probe, used for run after run.
///
/// The fields are dropped in this order, so the service ends before its display.
pub struct Fixture {
    pub instance: Instance,
    pub probe: Probe,
    pub x_server: XServer,
    pub desktop: X11Desktop,
}

impl Fixture {
    /// Starts a desktop with the probe on it. It starts no service.
    pub fn new(binary: &Path) -> Self {
        let mut desktop = X11Desktop::start();
        Self {
            instance: Instance::new(binary),
            probe: desktop.open_probe(),
            x_server: desktop.x_server(),
            desktop,
        }
    }

    /// Starts a service for this display, unless one runs.
    pub fn ensure_service(&mut self) {
        if self.instance.service().is_none() {
            self.instance.serve_unattended(&self.desktop);
        }
    }

    /// Resets the probe, and starts a session in which the probe has the focus.
    pub fn start_session(&mut self) -> McpAgent {
        self.ensure_service();
        self.instance.json(&["resume"]);
        self.probe.run("reset", json!([]));
        self.probe.log.clear();
        let mut agent = McpAgent::start(self.instance.mcp(&[]), json!({"desktop": "attached"}));
        agent.act(json!([{"action": "focus", "window": agent.latest.window("Probe")["id"]}])).ok();
        agent.observe(json!({})).ok();
        agent
    }

    /// Waits until this many more keys have reached the probe.
    pub fn wait_for_keys(&mut self, count: usize) {
        for _ in 0..count {
            self.probe.wait_for("key_down");
        }
    }
}
