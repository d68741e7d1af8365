//! A connection to the extension's socket.

use std::io::{self, BufReader};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use handrail_contract::{Reason, Refusal};
use handrail_desktop::Result;
use handrail_os::json_lines;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::connection::{REPLY_TIMEOUT, compositor_lost};
use crate::windows::{CompositorScript, LayoutReport};

/// The version of the requests and replies, which `service.js` has too.
const PROTOCOL: u32 = 1;
/// The longest reply, which is a layout.
pub(super) const MAX_LINE_BYTES: usize = 4 << 20;

/// What the extension says of the seat.
#[derive(Deserialize)]
pub(super) struct SeatState {
    pub is_locked: bool,
    pub is_held_by_person: bool,
    /// What Handrail's devices hold down, such as "key 65505" or "button 1".
    pub held: Vec<String>,
    pub has_caps_lock: bool,
}

/// One connection to the extension. The extension undoes what it holds down or shows when it closes.
pub(crate) struct Extension {
    path: PathBuf,
    compositor_pid: u32,
    stream: Mutex<Stream>,
}

/// The socket, with the state of its exchange.
struct Stream {
    lines: BufReader<UnixStream>,
    /// How many requests have had no reply in time. Their replies come before any other's.
    unanswered: usize,
}

impl Extension {
    /// Connects to the extension in the compositor with this pid, beside its Wayland socket.
    ///
    /// Returns `None` if there is none, or if it was installed by another program or another version.
    pub fn find(wayland_socket: &Path, compositor_pid: u32) -> Option<Self> {
        let path = wayland_socket.with_file_name(format!("handrail-shell.{compositor_pid}.sock"));
        let stream = connect(&path, compositor_pid).ok()?;
        let extension = Self {
            path,
            compositor_pid,
            stream: Mutex::new(Stream { lines: BufReader::new(stream), unanswered: 0 }),
        };
        (extension.request(&json!({"op": "hello"})) == Ok(PROTOCOL)).then_some(extension)
    }

    /// Sends a request, and parses its reply.
    pub fn request<T: DeserializeOwned>(&self, request: &Value) -> Result<T> {
        let mut stream = self.stream.try_lock_for(REPLY_TIMEOUT).ok_or_else(compositor_lost)?;
        // Nothing more is sent while the Shell is frozen, because it would all be carried out afterwards.
        while stream.unanswered > 0 {
            stream.receive()?;
        }
        json_lines::write(stream.lines.get_ref(), request).map_err(extension_lost)?;
        stream.unanswered += 1;
        serde_json::from_value(stream.receive()?)
            .map_err(|error| extension_lost(json_lines::without_content(&error)))
    }

    /// Asks for the state of the seat.
    pub(super) fn state(&self) -> Result<SeatState> {
        self.request(&json!({"op": "state"}))
    }

    /// Opens another connection, on which the extension reports what the person does.
    pub(super) fn listen(&self) -> Result<BufReader<UnixStream>> {
        let stream = connect(&self.path, self.compositor_pid).map_err(extension_lost)?;
        json_lines::write(&stream, &json!({"op": "listen"})).map_err(extension_lost)?;
        let mut stream = Stream { lines: BufReader::new(stream), unanswered: 1 };
        stream.receive()?;
        stream.lines.get_ref().set_read_timeout(None).map_err(extension_lost)?;
        Ok(stream.lines)
    }

    /// Ends the connection, whoever else still holds it.
    pub(super) fn close(&self) {
        // It fails only if the connection has ended already.
        let _ = self.stream.lock().lines.get_ref().shutdown(std::net::Shutdown::Both);
    }
}

impl Stream {
    /// Reads the next reply. The extension writes each in one piece.
    fn receive(&mut self) -> Result<Value> {
        let reply = json_lines::read(&mut self.lines, MAX_LINE_BYTES).map_err(extension_lost)?;
        let reply = reply.ok_or_else(|| extension_lost(io::ErrorKind::UnexpectedEof.into()))?;
        self.unanswered -= 1;
        Ok(reply)
    }
}

impl CompositorScript for Extension {
    fn report(&self) -> Result<LayoutReport> {
        self.request(&json!({"op": "layout"}))
    }

    fn command(&self, request: Value) -> Result<()> {
        self.request(&request)
    }
}

/// Opens the socket with time limits, and checks that the compositor itself is at its other end.
fn connect(path: &Path, compositor_pid: u32) -> io::Result<UnixStream> {
    let stream = UnixStream::connect(path)?;
    if rustix::net::sockopt::socket_peercred(&stream)?.pid.as_raw_nonzero().get() as u32 != compositor_pid {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
    stream.set_write_timeout(Some(REPLY_TIMEOUT))?;
    Ok(stream)
}

/// Returns the refusal for an extension that does not answer.
fn extension_lost(error: io::Error) -> Refusal {
    Reason::CaptureLost.because("Handrail's extension in GNOME Shell does not answer").caused_by(error)
}
