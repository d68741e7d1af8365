//! A small client of the Chrome DevTools Protocol, over the pipe that an isolated desktop starts Chromium with.
//!
//! A message is a JSON object followed by a zero byte. A *target* is a tab, or a frame that has a process of its own.
//! A request goes to the browser itself, or to a *session* that is attached to one target.

use std::collections::{HashMap, VecDeque};
use std::io;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::net::UnixStream;

/// The longest message that is read. Any program in the desktop could be at the other end.
const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// A tab, or a frame that has a process of its own. Its id is also that of its outermost frame.
#[derive(Deserialize)]
pub(super) struct Target {
    #[serde(rename = "targetId")]
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub url: String,
}

/// The connection to one running Chromium, which exits if it is closed.
///
/// So it lasts as long as the browser, and a request that is dropped half way leaves it usable.
pub(super) struct Debugger {
    stream: BufReader<UnixStream>,
    unsent: VecDeque<u8>,
    /// The start of the message that is being received.
    received: Vec<u8>,
    last_id: u64,
    /// The session of each target that has been attached to.
    sessions: HashMap<String, String>,
    /// The id of the last request to each session that has not yet answered it.
    unanswered: HashMap<String, u64>,
}

impl Debugger {
    /// Takes over a browser's pipe. It must be called inside the runtime.
    pub fn new(pipe: std::os::unix::net::UnixStream) -> io::Result<Self> {
        pipe.set_nonblocking(true)?;
        Ok(Self {
            stream: BufReader::new(UnixStream::from_std(pipe)?),
            unsent: VecDeque::new(),
            received: Vec::new(),
            last_id: 0,
            sessions: HashMap::new(),
            unanswered: HashMap::new(),
        })
    }

    /// Lists the browser's targets, and forgets the sessions of those that have gone.
    pub async fn list_targets(&mut self) -> io::Result<Vec<Target>> {
        let mut listing = self.request(None, "Target.getTargets", json!({})).await?;
        let targets: Vec<Target> = serde_json::from_value(listing["targetInfos"].take())?;
        self.sessions.retain(|id, _| targets.iter().any(|target| target.id == *id));
        self.unanswered.retain(|session, _| self.sessions.values().any(|kept| kept == session));
        Ok(targets)
    }

    /// Whether a target still owes an answer to a request that was given up, as it does while it shows an alert.
    pub fn is_stalled(&self, target: &str) -> bool {
        self.sessions.get(target).is_some_and(|session| self.unanswered.contains_key(session))
    }

    /// Calls a method of a target, and returns its result.
    pub async fn call(&mut self, target: &str, method: &str, parameters: Value) -> io::Result<Value> {
        if !self.sessions.contains_key(target) {
            let attach = json!({"targetId": target, "flatten": true});
            let mut attached = self.request(None, "Target.attachToTarget", attach).await?;
            self.sessions.insert(target.into(), serde_json::from_value(attached["sessionId"].take())?);
        }
        self.request(self.sessions.get(target).cloned(), method, parameters).await
    }

    /// Sends a request, and waits for its reply. Events, and the replies to dropped requests, are passed over.
    async fn request(
        &mut self,
        session: Option<String>,
        method: &str,
        parameters: Value,
    ) -> io::Result<Value> {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = session {
            request["sessionId"] = session.as_str().into();
            self.unanswered.insert(session, self.last_id);
        }
        self.unsent.extend(request.to_string().bytes().chain([0]));
        self.stream.write_all_buf(&mut self.unsent).await?;
        loop {
            let mut message = self.receive().await?;
            self.unanswered.retain(|_, id| message["id"] != *id);
            if message["id"] != self.last_id {
                continue;
            }
            if !message["result"].is_object() {
                // The error's text could quote the page.
                return Err(io::Error::other(format!("the request {method} was refused")));
            }
            return Ok(message["result"].take());
        }
    }

    /// Receives one message.
    async fn receive(&mut self) -> io::Result<Value> {
        let room = MAX_MESSAGE_BYTES.saturating_sub(self.received.len()) as u64;
        (&mut self.stream).take(room).read_until(0, &mut self.received).await?;
        let message = std::mem::take(&mut self.received);
        match message.strip_suffix(&[0]) {
            Some(text) => Ok(serde_json::from_slice(text)?),
            None if message.is_empty() => Err(io::ErrorKind::BrokenPipe.into()),
            None => Err(io::ErrorKind::FileTooLarge.into()),
        }
    }
}
