//! The ledger: a file that lists what may be held down or changed, and that outlives the guardian and the service.
//!
//! The file is one page of JSON padded with spaces, written in place: a keystroke costs no commit, and a full
//! disk cannot block a write. It is not synced, since a machine that goes down takes its held keys with it.
//!
//! One byte past that page is the *stop mark*, with which `handrail stop` ends input when the service does not answer.

use std::fs::{File, OpenOptions};
use std::io::{self, Read as _, Seek as _, Write as _};
use std::path::Path;

use handrail_desktop::{InputCode, KeyCode, LockState};
use serde::{Deserialize, Serialize};

/// The size of the file.
const PAGE_BYTES: usize = 4096;

/// The content of a ledger. This is a stored format, so new fields need defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// Keys and buttons that are pressed, or about to be, and not yet known to be up.
    pub held: Vec<InputCode>,
    /// Unused key codes that were bound to keys that the keymap lacks.
    pub borrowed: Vec<KeyCode>,
    /// The lock state to restore.
    pub locks: Option<LockState>,
    /// The number of the last job that was about to send anything.
    pub job: u64,
    /// How many of that job's keys or chords the display server is known to have received.
    pub sent: usize,
}

/// An open ledger file.
pub struct Ledger(File);

impl Ledger {
    /// Creates a ledger that holds nothing. It fails if the file exists.
    pub fn create(path: &Path) -> io::Result<()> {
        let file = OpenOptions::new().write(true).create_new(true).open(path)?;
        Self(file).write(&Entry::default())
    }

    /// Opens an existing ledger for reading and writing.
    pub fn open(path: &Path) -> io::Result<Self> {
        OpenOptions::new().read(true).write(true).open(path).map(Self)
    }

    /// Sets the stop mark, for good. Making the file longer writes no data, so it works on a full disk.
    pub fn mark_stopped(&self) -> io::Result<()> {
        self.0.set_len(PAGE_BYTES as u64 + 1)
    }

    /// Whether the stop mark is set. It needs no new descriptor.
    pub fn is_marked_stopped(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| metadata.len() > PAGE_BYTES as u64)
    }

    /// Reads the ledger's content.
    pub fn read(&self) -> io::Result<Entry> {
        let mut page = [0; PAGE_BYTES];
        let mut file = &self.0;
        file.rewind()?;
        file.read_exact(&mut page)?;
        Ok(serde_json::from_slice(&page)?)
    }

    /// Replaces the ledger's content.
    pub fn write(&self, entry: &Entry) -> io::Result<()> {
        let mut page = [b' '; PAGE_BYTES];
        serde_json::to_writer(&mut page[..], entry)?;
        let mut file = &self.0;
        file.rewind()?;
        file.write_all(&page)
    }
}
