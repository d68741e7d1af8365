//! cua-driver, which Handrail is compared with, at its fastest settings and with its telemetry off.

use std::path::Path;
use std::process::Command;

use base64::Engine as _;
use handrail_testkit::{McpClient, Reply, X11Desktop, wait_until};
use serde_json::{Value, json};

/// The environment variables that cua-driver runs with.
const SETTINGS: [&str; 7] = [
    "CUA_DRIVER_RS_TELEMETRY_ENABLED=0",
    "CUA_TELEMETRY_ENABLED=0",
    "CUA_TELEMETRY=0",
    "DO_NOT_TRACK=1",
    "CUA_DRIVER_RS_UPDATE_CHECK=0",
    "CUA_DRIVER_WINDOW_CHANGE_TIMEOUT_MS=0",
    // It is slower where it finds ImageMagick.
    "PATH=/nonexistent",
];

/// An MCP connection to a running cua-driver.
pub struct CuaDriver {
    mcp: McpClient,
}

impl CuaDriver {
    /// Starts cua-driver's daemon on this desktop, and connects to it. Its files go into `scratch`.
    pub fn start(binary: &Path, desktop: &mut X11Desktop, scratch: &Path) -> Self {
        let binary = binary.to_str().unwrap();
        let socket = scratch.join("peer.sock");
        let socket_name = socket.to_str().unwrap();
        let serve = [binary, "serve", "--no-overlay", "--socket", socket_name];
        desktop.run(&[&["env"], &SETTINGS[..], &serve].concat());
        wait_until("cua-driver listens", || socket.exists());

        let mut client = Command::new("/usr/bin/env");
        client.args(SETTINGS).args([binary, "mcp", "--socket", socket_name]);
        client.env_clear().envs(desktop.environment()).env("HOME", scratch);
        Self { mcp: McpClient::with_handshake(client, "2025-06-18") }
    }

    /// Calls a tool, and parses its result as Handrail's are parsed, so that the client does the same work for both.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        self.mcp.transcript.clear();
        let mut result =
            self.mcp.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take();
        assert!(result.is_object() && result["isError"] != true, "{tool}: {result}");
        let json = result["structuredContent"].take();
        let blocks = result["content"].as_array().unwrap();
        let tree = blocks.iter().find_map(|block| block["text"].as_str()).unwrap_or_default();
        let image = blocks.iter().find_map(|block| block["data"].as_str()).unwrap_or_default();
        let png = base64::engine::general_purpose::STANDARD.decode(image).unwrap();
        Reply { json, tree: tree.into(), png, is_error: false }
    }

    /// Returns the arguments of `get_window_state` that ask for the whole state of the window with this title.
    pub fn window_state_arguments(&mut self, title: &str) -> Value {
        let listed = self.call("list_windows", json!({})).json;
        let windows = listed["windows"].as_array().unwrap();
        let window = windows.iter().find(|window| window["title"].as_str().unwrap().contains(title)).unwrap();
        json!({"pid": window["pid"], "window_id": window["window_id"], "max_elements": 10_000, "timeout_ms": 60_000})
    }
}
