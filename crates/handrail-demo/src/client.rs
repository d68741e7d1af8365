//! A minimal MCP client, which makes one call at a time and panics on any failure.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use base64::Engine as _;
use serde_json::{Value, json};

/// How long to wait for a response before the demo fails.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A running `handrail mcp`, and the connection to it. Dropping it ends the process.
pub struct McpClient {
    server: Child,
    input: ChildStdin,
    lines: mpsc::Receiver<String>,
    requests_sent: u64,
}

/// The result of a tool call that succeeded.
pub struct Reply {
    pub json: Value,
    /// The screenshot. It is empty if the reply had none.
    pub png: Vec<u8>,
}

impl McpClient {
    /// Starts `handrail mcp` with its state in `home`, and makes the handshake.
    pub fn start(binary: &Path, home: &Path) -> Self {
        let mut command = Command::new(binary);
        // Many MCP clients pass such a bare environment.
        command.arg("mcp").env_clear().env("HANDRAIL_HOME", home);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("it starts");
        let input = server.stdin.take().expect("its input is a pipe");
        let output = BufReader::new(server.stdout.take().expect("its output is a pipe"));

        // A thread does the reading, so that the wait for a line can time out.
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });

        let mut client = Self { server, input, lines, requests_sent: 0 };
        let info = json!({"name": "handrail-demo", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        client.request("initialize", hello);
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    /// Calls a tool, and panics with its reply if it fails.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let blocks = result["content"].as_array().expect("a result has content");
        let text = blocks[0]["text"].as_str().expect("the first block is text");
        let json: Value = serde_json::from_str(text).expect("the first block is JSON");
        assert!(result["isError"] != true && json.get("reason").is_none(), "{tool} failed: {json}");

        let image = blocks.iter().find_map(|block| block["data"].as_str()).unwrap_or_default();
        let png = base64::engine::general_purpose::STANDARD.decode(image).expect("an image is in base64");
        Reply { json, png }
    }

    /// Sends a JSON-RPC request, and returns its result.
    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests_sent += 1;
        let id = self.requests_sent;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        loop {
            let line = self.lines.recv_timeout(TIMEOUT).expect("the server responds");
            let mut message: Value = serde_json::from_str(&line).expect("the server writes only JSON");
            if message["id"] == id {
                assert!(message.get("error").is_none(), "{method} failed: {message}");
                return message["result"].take();
            }
        }
    }

    /// Writes one message to the server.
    fn send(&mut self, message: &Value) {
        self.input.write_all(format!("{message}\n").as_bytes()).expect("the server reads its input");
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
