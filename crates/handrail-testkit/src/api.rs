//! A client of the HTTP API.

use std::io::{BufRead as _, BufReader, Write as _};
use std::net::TcpStream;

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::{PATIENCE, Probe, Reply, Rig};

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
    headers: Vec<(String, String)>,
    connections: ureq::Agent,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

/// One session over HTTP, which always acts on the latest observation.
pub struct Remote {
    pub api: Api,
    pub session: String,
    pub seen: Reply,
}

impl Rig {
    /// With a new token. `flags` follow `--role`.
    pub fn api(&self, name: &str, flags: &[&str]) -> Api {
        let created = self.run(&[&["token", "create", name, "--role"], flags].concat());
        assert_eq!(created.status, 0, "{created:?}");
        Api::new(&self.url, created.stdout.trim_end())
    }

    pub fn remote_with_probe(&self, api: &Api) -> (Remote, Probe) {
        let folder = tempfile::tempdir_in(&self.scratch).unwrap().keep().join("probe");
        let listener = Probe::prepare(&folder);
        self.write("home/config.toml", format!("[isolated]\nshare = [{folder:?}]"));
        (api.start(json!({"app": Probe::COMMAND})), Probe::accept(&listener))
    }
}

impl Api {
    /// An empty token sends no Authorization.
    pub fn new(url: &str, token: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(PATIENCE));
        Self { url: url.into(), token: token.into(), headers: Vec::new(), connections: config.build().into() }
    }

    pub fn with(&self, header: &str, value: &str) -> Self {
        Self { headers: [self.headers.clone(), vec![(header.into(), value.into())]].concat(), ..self.clone() }
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, &[])
    }

    pub fn post(&self, path: &str, body: Value) -> Response {
        self.with("Content-Type", "application/json").send("POST", path, body.to_string().as_bytes())
    }

    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Response {
        let (head, mut body) = self.open(method, path, body).into_parts();
        let bytes = body.with_config().limit(u64::MAX).read_to_vec().unwrap();
        Response { status: head.status.as_u16(), headers: head.headers, bytes }
    }

    pub fn lines(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.open("GET", path, &[]).into_body().into_reader()).lines().map(Result::unwrap)
    }

    /// Sends a request's head and this much of its body. Dropping the connection hangs up.
    pub fn begin(&self, method: &str, path: &str, length: usize, body: &str) -> TcpStream {
        let mut stream = self.connect();
        let headers: String =
            self.all_headers().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!(
            "{method} {} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {length}",
            whole(path)
        );
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        stream
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.url.split_once("://").unwrap().1).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    pub fn start(&self, arguments: Value) -> Remote {
        let seen = self.post("sessions", arguments).reply().ok();
        Remote { api: self.clone(), session: seen.json["session"].as_str().unwrap().into(), seen }
    }

    fn all_headers(&self) -> impl Iterator<Item = (String, String)> {
        let bearer =
            (!self.token.is_empty()).then(|| ("Authorization".into(), format!("Bearer {}", self.token)));
        self.headers.iter().cloned().chain(bearer)
    }

    fn open(&self, method: &str, path: &str, body: &[u8]) -> ureq::http::Response<ureq::Body> {
        let request = Request::builder().method(method).uri(format!("{}{}", self.url, whole(path)));
        let request = self.all_headers().fold(request, |request, (name, value)| request.header(name, value));
        match method {
            "GET" | "DELETE" => self.connections.run(request.body(()).unwrap()),
            _ => self.connections.run(request.body(body).unwrap()),
        }
        .unwrap()
    }
}

/// A path with no leading slash lies under `/api/computer`.
fn whole(path: &str) -> String {
    if path.starts_with('/') {
        path.into()
    } else {
        format!("/api/computer/{path}").trim_end_matches('/').into()
    }
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes)
            .unwrap_or_else(|_| panic!("{}: {:.500}", self.status, self.text()))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{:.900}", self.text());
        self.json()
    }

    #[track_caller]
    pub fn fails(&self, status: u16, reason: &str) -> Reply {
        let reply = self.reply().fails_with(reason);
        assert_eq!(self.status, status, "{reply:?}");
        reply
    }

    /// Taken apart, as an MCP result is.
    #[track_caller]
    pub fn reply(&self) -> Reply {
        let mut json = self.json();
        let mut take =
            |field| json.pointer_mut(field).map(Value::take).and_then(|it| Some(it.as_str()?.to_owned()));
        let (tree, image) = (take("/observation/tree"), take("/observation/image"));
        let png =
            base64::Engine::decode(&base64::engine::general_purpose::STANDARD, image.unwrap_or_default());
        Reply { json, tree: tree.unwrap_or_default(), png: png.unwrap(), is_error: self.status != 200 }
    }
}

impl Remote {
    pub fn path(&self, below: &str) -> String {
        format!("sessions/{}/{below}", self.session)
    }

    pub fn post(&mut self, route: &str, body: Value) -> Response {
        let response = self.api.post(&self.path(route), body);
        if response.json()["observation"]["tree"].is_string() && ["observe", "act"].contains(&route) {
            self.seen = response.reply();
        }
        response
    }

    pub fn observation(&self) -> &str {
        self.seen.json["observation"]["id"].as_str().unwrap()
    }

    pub fn act(&mut self, actions: Value) -> Response {
        self.post("act", json!({"observation": self.observation(), "actions": actions}))
    }

    pub fn begin_act(&self, actions: Value) -> TcpStream {
        let body = json!({"observation": self.observation(), "actions": actions}).to_string();
        self.api.begin("POST", &self.path("act"), body.len(), &body)
    }

    /// Holds Shift and the left button on the probe's canvas, for as long as a drag may last.
    pub fn begin_shift_drag(&self, probe: &mut Probe) -> TcpStream {
        let call = self.begin_act(crate::shift_drag(self.seen.centre("Canvas")));
        probe.wait_for("button_down");
        call
    }

    pub fn status(&self) -> Value {
        self.api.get(&self.path("")).ok()
    }
}
