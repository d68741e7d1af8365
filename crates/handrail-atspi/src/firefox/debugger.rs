//! A small client of Firefox's remote debugging protocol, which can run a script in the frames of a tab.
//!
//! A packet is its length in decimal, a colon, and a JSON object. A request goes `to` an *actor*, which is an object in
//! the browser, and the reply comes `from` it. A packet that has a `type` is an event, and not a reply.

use std::io;

use handrail_desktop::Sockets;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::net::UnixStream;

/// The longest packet that is read. Any program in the desktop could be at the other end.
const MAX_PACKET_BYTES: usize = 1 << 20;
/// The most bytes of a packet's length and its colon.
const MAX_HEADER_BYTES: u64 = 8;
/// The most frames that a script is run in.
const MAX_FRAMES: usize = 64;

/// A connection to Firefox's debugger server. Dropping it detaches from every page.
pub(super) struct Debugger {
    stream: BufReader<UnixStream>,
    /// The console actor of each frame that the server has announced.
    consoles: Vec<Value>,
}

impl Debugger {
    /// Connects, and waits for the server's greeting.
    pub async fn connect(sockets: &dyn Sockets) -> io::Result<Self> {
        let stream = sockets.connect_to_firefox()?;
        stream.set_nonblocking(true)?;
        let mut debugger =
            Self { stream: BufReader::new(UnixStream::from_std(stream)?), consoles: Vec::new() };
        debugger.receive().await?;
        Ok(debugger)
    }

    /// Attaches to every frame of the tabs that show this URL, and of the tab that is in front.
    pub async fn attach(&mut self, url: &str) -> io::Result<()> {
        let listing = self.request(json!({"to": "root", "type": "listTabs"})).await?;
        for tab in listing["tabs"].as_array().into_iter().flatten() {
            if tab["isZombieTab"] == true || (tab["selected"] != true && tab["url"] != url) {
                continue;
            }
            let watcher = self
                .request(
                    json!({"to": tab["actor"], "type": "getWatcher", "isServerTargetSwitchingEnabled": true}),
                )
                .await?;
            self.request(json!({"to": watcher["actor"], "type": "watchTargets", "targetType": "frame"}))
                .await?;
        }
        Ok(())
    }

    /// Evaluates an expression in each attached frame, and returns the first result that is a string.
    pub async fn evaluate(&mut self, expression: &str) -> io::Result<Option<String>> {
        for console in self.consoles.clone() {
            let request =
                json!({"to": console, "type": "evaluateJSAsync", "text": expression, "disableBreaks": true});
            self.send(&request).await?;
            loop {
                let packet = self.receive().await?;
                // A frame that has just gone answers with an error.
                let is_last = packet["type"] == "evaluationResult" || packet.get("error").is_some();
                if packet["from"] != console || !is_last {
                    continue;
                }
                if let Some(result) = packet["result"].as_str() {
                    return Ok(Some(result.into()));
                }
                break;
            }
        }
        Ok(None)
    }

    /// Sends a request, and returns its reply.
    async fn request(&mut self, request: Value) -> io::Result<Value> {
        self.send(&request).await?;
        loop {
            let packet = self.receive().await?;
            if packet["from"] != request["to"] || packet.get("type").is_some() {
                continue;
            }
            if packet.get("error").is_some() {
                // The error's text could quote the page.
                return Err(io::Error::other(format!("the request {} was refused", request["type"])));
            }
            return Ok(packet);
        }
    }

    /// Sends one packet.
    async fn send(&mut self, packet: &Value) -> io::Result<()> {
        let body = packet.to_string();
        self.stream.write_all(format!("{}:{body}", body.len()).as_bytes()).await
    }

    /// Receives one packet, and takes note of a frame that it announces.
    async fn receive(&mut self) -> io::Result<Value> {
        let mut header = Vec::new();
        (&mut self.stream).take(MAX_HEADER_BYTES).read_until(b':', &mut header).await?;
        let digits = header.strip_suffix(b":").ok_or(io::ErrorKind::UnexpectedEof)?;
        let length: usize = serde_json::from_slice(digits)?;
        if length > MAX_PACKET_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut body = vec![0; length];
        self.stream.read_exact(&mut body).await?;
        let packet: Value = serde_json::from_slice(&body)?;
        if packet["type"] == "target-available-form" && self.consoles.len() < MAX_FRAMES {
            self.consoles.push(packet["target"]["consoleActor"].clone());
        }
        Ok(packet)
    }
}
