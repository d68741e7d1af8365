//! A client for sway's IPC, which is the only source of window positions.

use std::io::{self, Read as _, Write as _};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use handrail_desktop::Result;
use handrail_os::json_lines;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::connection::{REPLY_TIMEOUT, compositor_lost};

/// The bytes that start every message.
const MAGIC: &[u8] = b"i3-ipc";

/// The kinds of IPC request that Handrail makes, with sway's numbers for them.
#[derive(Clone, Copy)]
pub(crate) enum MessageType {
    RunCommand = 0,
    GetTree = 4,
    GetSeats = 101,
}

/// A connection to sway's IPC socket, which is opened when it is first needed.
pub(crate) struct SwayIpc {
    path: PathBuf,
    /// It is dropped after a failure, because the late reply could be mistaken for the next one.
    stream: Mutex<Option<UnixStream>>,
}

impl SwayIpc {
    /// Finds the IPC socket of the compositor with this pid, beside its Wayland socket. `None` means it is not sway.
    ///
    /// `SWAYSOCK` is not used, because it may be unset or belong to another sway.
    pub fn find(wayland_socket: &Path, pid: u32) -> Option<Self> {
        let suffix = format!(".{pid}.sock");
        let is_ipc_socket = |name: &str| name.starts_with("sway-ipc.") && name.ends_with(&suffix);
        // A folder that cannot be listed counts as having no such socket.
        let mut entries = wayland_socket.parent()?.read_dir().ok()?.flatten();
        let entry = entries.find(|entry| entry.file_name().to_str().is_some_and(is_ipc_socket))?;
        Some(Self { path: entry.path(), stream: Mutex::default() })
    }

    /// Sends a request, and parses its JSON reply.
    pub fn request<T: DeserializeOwned>(&self, message_type: MessageType, payload: &str) -> Result<T> {
        let lost = |error: io::Error| compositor_lost().caused_by(error);
        let mut idle_stream = self.stream.try_lock_for(REPLY_TIMEOUT).ok_or_else(compositor_lost)?;
        let mut stream = match idle_stream.take() {
            Some(stream) => stream,
            None => self.connect().map_err(lost)?,
        };
        let body = exchange(&mut stream, message_type, payload).map_err(lost)?;
        *idle_stream = Some(stream);
        // sway passes titles on as applications give them, which need not be UTF-8.
        serde_json::from_str(&String::from_utf8_lossy(&body))
            .map_err(|error| lost(json_lines::without_content(&error)))
    }

    /// Opens the socket, with time limits on reading and writing.
    fn connect(&self) -> io::Result<UnixStream> {
        let stream = UnixStream::connect(&self.path)?;
        stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
        stream.set_write_timeout(Some(REPLY_TIMEOUT))?;
        Ok(stream)
    }
}

/// Writes one request, and returns the body of its reply. A header is the magic, the body's length and the type.
fn exchange(stream: &mut UnixStream, message_type: MessageType, payload: &str) -> io::Result<Vec<u8>> {
    let header = [payload.len() as u32, message_type as u32].map(u32::to_ne_bytes);
    stream.write_all(&[MAGIC, header.as_flattened(), payload.as_bytes()].concat())?;
    stream.read_exact(&mut [0; MAGIC.len()])?;
    let mut reply_header = [[0; 4]; 2];
    stream.read_exact(reply_header.as_flattened_mut())?;
    let mut body = vec![0; u32::from_ne_bytes(reply_header[0]) as usize];
    stream.read_exact(&mut body)?;
    Ok(body)
}
