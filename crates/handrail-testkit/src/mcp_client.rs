//! A minimal MCP client that can also misbehave.

use std::io::Write as _;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc;

use base64::Engine as _;
use serde_json::{Value, json};

use crate::processes::Process;
use crate::reply::Reply;
use crate::waiting::{TIMEOUT, spawn_line_reader};

/// An MCP client that runs its server as a child process. Dropping it kills the server.
pub struct McpClient {
    server: Child,
    input: Option<ChildStdin>,
    lines: mpsc::Receiver<String>,
    /// Messages that arrived while the response to another request was awaited.
    unclaimed: Vec<Value>,
    requests_sent: u64,
    /// Sent as `_meta` with every request.
    pub meta: Value,
    /// Everything that has been read from the server.
    pub transcript: String,
}

impl McpClient {
    /// Starts the server, and sends it nothing.
    pub fn spawn(mut command: Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let input = server.stdin.take();
        let lines = spawn_line_reader(server.stdout.take().unwrap());
        Self {
            server,
            input,
            lines,
            unclaimed: Vec::new(),
            requests_sent: 0,
            meta: json!({}),
            transcript: String::new(),
        }
    }

    /// Starts the server, and makes the handshake for this revision of the protocol.
    pub fn with_handshake(command: Command, revision: &str) -> Self {
        let mut mcp = Self::spawn(command);
        let client = json!({"name": "handrail-testkit", "version": "1"});
        let params = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
        let response = mcp.request("initialize", params);
        assert_eq!(response["result"]["protocolVersion"], revision, "{response}");
        mcp.notify("notifications/initialized", json!({}));
        mcp
    }

    /// Writes these bytes and a newline to the server. They need not be valid JSON.
    pub fn send_line(&mut self, line: &[u8]) {
        self.input.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    /// Waits for the next message with this id. The id is `null` in the response to a line that had none.
    pub fn response_to(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        loop {
            if let Some(index) = self.unclaimed.iter().position(|message| message["id"] == id) {
                return self.unclaimed.remove(index);
            }
            let line = self.lines.recv_timeout(TIMEOUT).expect("the server answers");
            self.transcript += &line;
            self.unclaimed.push(serde_json::from_str(&line).expect("the server writes only JSON"));
        }
    }

    /// Sends a JSON-RPC request, and returns the whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin_request(method, params);
        self.response_to(id)
    }

    /// Sends a tool call without waiting, and returns its id for [`Self::finish`].
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin_request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// Waits for the result of a tool call, and parses it.
    pub fn finish(&mut self, id: u64) -> Reply {
        let response = self.response_to(id);
        let result = &response["result"];
        let blocks =
            result["content"].as_array().unwrap_or_else(|| panic!("not a tool's result: {response}"));
        assert!(blocks.len() <= 3 && result.get("structuredContent").is_none());
        let later_blocks = &blocks[1..];
        let tree = later_blocks.iter().find_map(|block| block["text"].as_str()).unwrap_or_default();
        let image = later_blocks.iter().find_map(|block| block["data"].as_str()).unwrap_or_default();
        Reply {
            json: serde_json::from_str(blocks[0]["text"].as_str().unwrap()).unwrap(),
            tree: tree.into(),
            png: base64::engine::general_purpose::STANDARD.decode(image).unwrap(),
            is_error: result["isError"] == true,
        }
    }

    /// Calls a tool, and waits for its result.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments);
        self.finish(id)
    }

    /// Notifies the server that this request is cancelled.
    pub fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    /// Closes the server's standard input, and waits for it to exit.
    pub fn close_input(&mut self) -> ExitStatus {
        self.input = None;
        self.server.wait().unwrap()
    }

    /// Returns the server's process.
    pub fn process(&self) -> Process {
        Process::from_child(&self.server)
    }

    /// Kills the server, and waits for it to exit.
    pub fn kill(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }

    /// Sends a JSON-RPC request without waiting, and returns its id.
    fn begin_request(&mut self, method: &str, mut params: Value) -> u64 {
        self.requests_sent += 1;
        params["_meta"] = self.meta.clone();
        // The id comes last, as some clients write it.
        let request = json!({"jsonrpc": "2.0", "method": method, "params": params, "id": self.requests_sent});
        self.send_line(request.to_string().as_bytes());
        self.requests_sent
    }

    /// Sends a JSON-RPC notification.
    fn notify(&mut self, method: &str, params: Value) {
        let notification = json!({"jsonrpc": "2.0", "method": method, "params": params});
        self.send_line(notification.to_string().as_bytes());
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        self.kill();
    }
}
