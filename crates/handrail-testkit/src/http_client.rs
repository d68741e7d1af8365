//! A client of the HTTP API, and a simulated agent that drives one session with it.

use std::io::{BufRead as _, BufReader, Write as _};
use std::net::TcpStream;

use serde_json::{Value, json};
use ureq::http::Request;

use crate::batches::shift_drag;
use crate::http_response::Response;
use crate::probe::Probe;
use crate::reply::Reply;
use crate::waiting::TIMEOUT;

/// An HTTP client with a bearer token. A path without a leading slash is relative to `/api/computer`.
#[derive(Clone)]
pub struct HttpClient {
    pub url: String,
    pub token: String,
    headers: Vec<(String, String)>,
    connections: ureq::Agent,
}

/// A simulated agent with one session over HTTP. It always acts on the latest observation.
pub struct HttpAgent {
    pub api: HttpClient,
    /// The session's id.
    pub session: String,
    /// The latest reply that held an observation.
    pub latest: Reply,
}

impl HttpClient {
    /// Creates a client of the server at `url`. With an empty token, it sends no Authorization header.
    pub fn new(url: &str, token: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(TIMEOUT));
        Self { url: url.into(), token: token.into(), headers: Vec::new(), connections: config.build().into() }
    }

    /// Returns a copy of this client that adds a header to every request.
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.into(), value.into()));
        client
    }

    /// Sends a GET request.
    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, &[])
    }

    /// Sends a POST request with a JSON body.
    pub fn post(&self, path: &str, body: Value) -> Response {
        self.with_header("Content-Type", "application/json").send("POST", path, body.to_string().as_bytes())
    }

    /// Sends a request, and reads the whole response.
    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Response {
        let (head, mut body) = self.send_streaming(method, path, body).into_parts();
        let bytes = body.with_config().limit(u64::MAX).read_to_vec().unwrap();
        Response { status: head.status.as_u16(), headers: head.headers, bytes }
    }

    /// Sends a GET request, and returns the lines of the response as they arrive.
    pub fn lines(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let body = self.send_streaming("GET", path, &[]).into_body();
        BufReader::new(body.into_reader()).lines().map(Result::unwrap)
    }

    /// Sends a request's head and the start of its body on a new connection, and does not wait for the response.
    ///
    /// `length` is the declared Content-Length. Dropping the connection abandons the request.
    pub fn begin(&self, method: &str, path: &str, length: usize, body: &str) -> TcpStream {
        let mut stream = self.connect();
        let mut head = format!("{method} {} HTTP/1.1\r\nHost: localhost\r\n", absolute_path(path));
        for (name, value) in self.all_headers() {
            head += &format!("{name}: {value}\r\n");
        }
        head += &format!("Content-Length: {length}");
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        stream
    }

    /// Opens a TCP connection to the server, and sends nothing.
    pub fn connect(&self) -> TcpStream {
        let (_scheme, address) = self.url.split_once("://").unwrap();
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream
    }

    /// Starts a session with these arguments, and asserts that it started.
    pub fn start(&self, arguments: Value) -> HttpAgent {
        let latest = self.post("sessions", arguments).reply().ok();
        let session = latest.json["session"].as_str().unwrap().into();
        HttpAgent { api: self.clone(), session, latest }
    }

    /// Returns the added headers, followed by Authorization if there is a token.
    fn all_headers(&self) -> Vec<(String, String)> {
        let mut headers = self.headers.clone();
        if !self.token.is_empty() {
            headers.push(("Authorization".into(), format!("Bearer {}", self.token)));
        }
        headers
    }

    /// Sends a request, and returns the response with its body still unread.
    fn send_streaming(&self, method: &str, path: &str, body: &[u8]) -> ureq::http::Response<ureq::Body> {
        let mut request =
            Request::builder().method(method).uri(format!("{}{}", self.url, absolute_path(path)));
        for (name, value) in self.all_headers() {
            request = request.header(name, value);
        }
        match method {
            "GET" | "DELETE" => self.connections.run(request.body(()).unwrap()).unwrap(),
            _ => self.connections.run(request.body(body).unwrap()).unwrap(),
        }
    }
}

/// Puts `/api/computer` before a path that has no leading slash.
fn absolute_path(path: &str) -> String {
    if path.starts_with('/') {
        path.into()
    } else {
        format!("/api/computer/{path}").trim_end_matches('/').into()
    }
}

impl HttpAgent {
    /// Returns the path of one of this session's routes.
    pub fn path(&self, route: &str) -> String {
        format!("sessions/{}/{route}", self.session)
    }

    /// Posts to one of this session's routes, and remembers the observation that `observe` or `act` returns.
    pub fn post(&mut self, route: &str, body: Value) -> Response {
        let response = self.api.post(&self.path(route), body);
        if response.json()["observation"]["tree"].is_string() && ["observe", "act"].contains(&route) {
            self.latest = response.reply();
        }
        response
    }

    /// Returns the id of the latest observation.
    pub fn observation(&self) -> &str {
        self.latest.json["observation"]["id"].as_str().unwrap()
    }

    /// Runs a batch of actions on the latest observation, and waits for the response.
    pub fn act(&mut self, actions: Value) -> Response {
        self.post("act", json!({"observation": self.observation(), "actions": actions}))
    }

    /// Sends a batch of actions without waiting, and returns the connection that the response will arrive on.
    pub fn begin_act(&self, actions: Value) -> TcpStream {
        let body = json!({"observation": self.observation(), "actions": actions}).to_string();
        self.api.begin("POST", &self.path("act"), body.len(), &body)
    }

    /// Starts a long drag on the probe's canvas, and returns once Shift and the left button are down.
    pub fn begin_shift_drag(&self, probe: &mut Probe) -> TcpStream {
        let call = self.begin_act(shift_drag(self.latest.centre("Canvas")));
        probe.wait_for("button_down");
        call
    }

    /// Fetches this session's status.
    pub fn status(&self) -> Value {
        self.api.get(&self.path("")).ok()
    }
}
