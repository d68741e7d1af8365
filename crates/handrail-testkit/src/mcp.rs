//! A minimal MCP client that can also misbehave.

use std::io::Write as _;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc;

use base64::Engine as _;
use serde_json::{Value, json};

use crate::processes::Process;
use crate::{PATIENCE, Reply, lines_of};

pub struct Mcp {
    server: Child,
    input: Option<ChildStdin>,
    messages: mpsc::Receiver<String>,
    /// Answers that came while another was awaited.
    early: Vec<Value>,
    requests_sent: u64,
    /// Sent as `_meta` with every request.
    pub meta: Value,
    /// Everything that the server has said.
    pub transcript: String,
}

impl Mcp {
    /// Has said nothing yet.
    pub fn spawn(mut command: Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, messages) = (server.stdin.take(), lines_of(server.stdout.take().unwrap()));
        Self {
            server,
            input,
            messages,
            early: Vec::new(),
            requests_sent: 0,
            meta: json!({}),
            transcript: String::new(),
        }
    }

    pub fn with_handshake(command: Command, revision: &str) -> Self {
        let mut mcp = Self::spawn(command);
        let client = json!({"name": "handrail-testkit", "version": "1"});
        let answer = mcp.request(
            "initialize",
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client}),
        );
        assert_eq!(answer["result"]["protocolVersion"], revision, "{answer}");
        mcp.notify("notifications/initialized", json!({}));
        mcp
    }

    pub fn send_line(&mut self, line: &[u8]) {
        self.input.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    /// The next message with this id, which is `null` for an answer to a line that had none.
    pub fn answer_to(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        loop {
            if let Some(index) = self.early.iter().position(|message| message["id"] == id) {
                return self.early.remove(index);
            }
            let line = self.messages.recv_timeout(PATIENCE).expect("the server answers");
            self.transcript += &line;
            self.early.push(serde_json::from_str(&line).expect("the server writes only JSON"));
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin_request(method, params);
        self.answer_to(id)
    }

    /// Sends a call and gives its id, without waiting.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin_request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn finish(&mut self, id: u64) -> Reply {
        let answer = self.answer_to(id);
        let result = &answer["result"];
        let blocks = result["content"].as_array().unwrap_or_else(|| panic!("not a tool's result: {answer}"));
        assert!(blocks.len() <= 3 && result.get("structuredContent").is_none());
        let field =
            |name: &str| blocks[1..].iter().find_map(|block| block[name].as_str()).unwrap_or_default();
        Reply {
            json: serde_json::from_str(blocks[0]["text"].as_str().unwrap()).unwrap(),
            tree: field("text").into(),
            png: base64::engine::general_purpose::STANDARD.decode(field("data")).unwrap(),
            is_error: result["isError"] == true,
        }
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments);
        self.finish(id)
    }

    pub fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    /// Ends the server's input, and waits for it to exit.
    pub fn hang_up(&mut self) -> std::process::ExitStatus {
        self.input = None;
        self.server.wait().unwrap()
    }

    pub fn process(&self) -> Process {
        Process::of_child(&self.server)
    }

    pub fn kill(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }

    fn begin_request(&mut self, method: &str, mut params: Value) -> u64 {
        self.requests_sent += 1;
        params["_meta"] = self.meta.clone();
        // The id comes last, as some clients write it.
        let request = json!({"jsonrpc": "2.0", "method": method, "params": params, "id": self.requests_sent});
        self.send_line(request.to_string().as_bytes());
        self.requests_sent
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string().as_bytes());
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.kill();
    }
}
