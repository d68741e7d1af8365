//! A service that runs on a thread of the test, and clients of its socket and its HTTP listener.

use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use handrail_contract::Reply;
use handrail_core::{NewToken, TokenRole};
use handrail_fake::{FakePlatform, WAIT_TIMEOUT};
use handrail_ipc::client::Client;
use handrail_ipc::lock::ServiceLock;
use handrail_ipc::wire::{Command, Scope};
use handrail_server::service::{ServiceOptions, serve};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::support::agent::Agent;
use crate::support::editor::platform_with_editor;
use crate::support::host::TestHome;

/// A service that listens on a free loopback port. It shuts down when it is dropped.
pub struct TestService {
    pub platform: FakePlatform,
    pub address: SocketAddr,
    /// A client of the socket, as the command line is.
    pub owner: SocketClient,
    pub home: TestHome,
    /// The service's runtime, which its thread drives.
    pub runtime: Handle,
    shutdown: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl TestService {
    /// Starts a service, and waits until clients can connect.
    pub fn start() -> Self {
        let home = TestHome::new();
        let platform = platform_with_editor();
        let mut options = ServiceOptions::default();
        options.display.display = Some("fake".into());
        options.http.listen = Some("127.0.0.1:0".parse().unwrap());
        let shutdown = options.shutdown.clone();

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let handle = runtime.handle().clone();
        let (ready, address) = mpsc::channel();
        let service_home = home.home.clone();
        let service_platform = Arc::new(platform.clone());
        let thread = thread::spawn(move || {
            let lock = ServiceLock::acquire(&service_home).unwrap();
            let on_ready = |address: Option<SocketAddr>| ready.send(address.unwrap()).unwrap();
            runtime.block_on(serve(service_home, &lock, service_platform, options, on_ready)).unwrap();
        });

        let client = Client::for_command_line(home.home.clone(), Default::default());
        Self {
            platform,
            address: address.recv_timeout(WAIT_TIMEOUT).unwrap(),
            owner: SocketClient { client, runtime: handle.clone() },
            home,
            runtime: handle,
            shutdown,
            thread: Some(thread),
        }
    }

    /// Connects to the socket as `handrail mcp` does, whose sessions end with its connection.
    pub fn connect(&self) -> SocketClient {
        let client = Client::for_connection(self.home.home.clone(), Default::default());
        SocketClient { client, runtime: self.runtime.clone() }
    }

    /// Creates a token for one machine, and returns an HTTP client that sends it.
    pub fn http_client(&self, name: &str, role: TokenRole, machine: &str) -> HttpClient {
        let request = NewToken {
            name: name.into(),
            role,
            machines: vec![machine.into()],
            watch: false,
            max_sessions: None,
        };
        let created = self.owner.run(Command::CreateToken(request));
        let authorization = format!("Bearer {}", created["token"].as_str().unwrap());
        HttpClient::anonymous(self.address).with_header("authorization", &authorization)
    }
}

impl Drop for TestService {
    fn drop(&mut self) {
        self.owner.disconnect();
        self.shutdown.cancel();
        let outcome = self.thread.take().unwrap().join();
        assert!(outcome.is_ok() || thread::panicking(), "the service panicked");
    }
}

/// A blocking client of the service's socket.
pub struct SocketClient {
    client: Client,
    runtime: Handle,
}

impl SocketClient {
    /// Runs a command, and returns its result.
    pub fn run(&self, command: Command) -> Value {
        self.runtime.block_on(self.client.call(command, &CancellationToken::new()))
    }

    /// Closes the connection.
    pub fn disconnect(&self) {
        self.client.disconnect_token().cancel();
    }
}

impl Agent for SocketClient {
    fn call_tool(&self, name: &str, arguments: Value) -> Reply {
        let command = Command::Tool { name: name.into(), arguments, scope: Scope::default() };
        serde_json::from_value(self.run(command)).unwrap()
    }
}

/// A client of the HTTP listener. As an [`Agent`] it calls the tools through MCP.
#[derive(Clone)]
pub struct HttpClient {
    address: SocketAddr,
    headers: Vec<(String, String)>,
}

/// A response's status and body.
#[derive(Debug)]
pub struct HttpResponse {
    pub status: u16,
    pub body: String,
}

impl HttpResponse {
    /// Parses the body as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect("the body is JSON")
    }

    /// Parses the body as a reply.
    #[track_caller]
    pub fn reply(&self) -> Reply {
        serde_json::from_value(self.json()).unwrap()
    }
}

impl HttpClient {
    /// Creates a client that sends no token.
    pub fn anonymous(address: SocketAddr) -> Self {
        Self { address, headers: Vec::new() }
    }

    /// Returns a client that also sends this header.
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.into(), value.into()));
        client
    }

    /// Sends a GET.
    pub fn get(&self, path: &str) -> HttpResponse {
        self.send("GET", path, "")
    }

    /// Posts JSON.
    pub fn post(&self, path: &str, body: Value) -> HttpResponse {
        self.with_header("content-type", "application/json").send("POST", path, &body.to_string())
    }

    /// Sends a request. Its path is under `/api/computer` unless it starts with a slash.
    pub fn send(&self, method: &str, path: &str, body: &str) -> HttpResponse {
        let prefix = if path.starts_with('/') { "" } else { "/api/computer/" };
        let url = format!("http://{}{prefix}{path}", self.address);
        let mut request = ureq::http::Request::builder().method(method).uri(url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(WAIT_TIMEOUT));
        let mut response = config.build().new_agent().run(request.body(body).unwrap()).unwrap();
        HttpResponse {
            status: response.status().as_u16(),
            body: response.body_mut().read_to_string().unwrap(),
        }
    }

    /// Calls a tool through MCP, and returns the call's result.
    pub fn call_mcp(&self, name: &str, arguments: Value) -> Value {
        let params = serde_json::json!({"name": name, "arguments": arguments});
        let request =
            serde_json::json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let response =
            self.with_header("accept", "application/json, text/event-stream").post("/mcp", request);
        assert_eq!(response.status, 200, "{response:?}");
        response.json()["result"].take()
    }
}

impl Agent for HttpClient {
    fn call_tool(&self, name: &str, arguments: Value) -> Reply {
        serde_json::from_str(self.call_mcp(name, arguments)["content"][0]["text"].as_str().unwrap()).unwrap()
    }
}

/// Returns the path of a route under the reply's session.
pub fn session_path(reply: &Reply, route: &str) -> String {
    format!("sessions/{}/{route}", reply.session.as_ref().unwrap())
}
