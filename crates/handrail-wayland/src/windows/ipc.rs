//! sway's IPC, which alone says where windows are.

use std::io::{self, Read as _, Write as _};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use handrail_desktop::Result;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::link::{PATIENCE, lost};

const MAGIC: &[u8] = b"i3-ipc";

#[derive(Clone, Copy)]
pub(super) enum Message {
    Command = 0,
    Tree = 4,
    Seats = 101,
}

pub(crate) struct Ipc {
    path: PathBuf,
    /// Dropped after a failure, since the answer may still come.
    stream: Mutex<Option<UnixStream>>,
}

impl Ipc {
    /// That of the compositor with this pid. `SWAYSOCK` may be missing, or another sway's.
    pub fn beside(wayland_socket: &Path, pid: u32) -> Option<Self> {
        let is_its_own =
            |name: &str| name.starts_with("sway-ipc.") && name.ends_with(&format!(".{pid}.sock"));
        let mut entries = wayland_socket.parent()?.read_dir().ok()?.flatten();
        let entry = entries.find(|entry| entry.file_name().to_str().is_some_and(is_its_own))?;
        Some(Self { path: entry.path(), stream: Mutex::default() })
    }

    pub(super) fn ask<T: DeserializeOwned>(&self, message: Message, text: &str) -> Result<T> {
        let mut kept = self.stream.try_lock_for(PATIENCE).ok_or_else(lost)?;
        let mut exchange = || -> io::Result<T> {
            let mut stream = kept.take().map_or_else(|| self.connect(), Ok)?;
            let head = [text.len() as u32, message as u32].map(u32::to_ne_bytes);
            stream.write_all(&[MAGIC, head.as_flattened(), text.as_bytes()].concat())?;
            let (mut magic, mut head) = ([0; MAGIC.len()], [[0; 4]; 2]);
            stream.read_exact(&mut magic).and_then(|()| stream.read_exact(head.as_flattened_mut()))?;
            let mut body = vec![0; u32::from_ne_bytes(head[0]) as usize];
            stream.read_exact(&mut body)?;
            *kept = Some(stream);
            // sway passes titles on as applications give them, which need not be UTF-8.
            Ok(serde_json::from_str(&String::from_utf8_lossy(&body))?)
        };
        exchange().map_err(|_| lost())
    }

    fn connect(&self) -> io::Result<UnixStream> {
        let stream = UnixStream::connect(&self.path)?;
        stream.set_read_timeout(Some(PATIENCE)).and(stream.set_write_timeout(Some(PATIENCE))).map(|()| stream)
    }
}
