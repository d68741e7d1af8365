//! What may be held down or changed, in a file that outlives the guardian and the service.
//!
//! The file is one page of JSON padded with spaces, written in place: a keystroke costs no commit, and a full
//! disk cannot block a write. It is not synced, since a machine that goes down takes its held keys with it.

use std::fs::{File, OpenOptions};
use std::io::{self, Read as _, Seek as _, Write as _};
use std::path::Path;

use handrail_desktop::{InputCode, KeyCode, LockState};
use serde::{Deserialize, Serialize};

const PAGE: usize = 4096;

/// This is a stored format: new fields need defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// Pressed, or about to be, and not yet known to be up.
    pub held: Vec<InputCode>,
    /// Unused keys that were given a meaning.
    pub borrowed: Vec<KeyCode>,
    /// The locks to put back.
    pub locks: Option<LockState>,
    /// The last job that was about to send anything.
    pub job: u64,
    /// How much of it the display server is known to have got.
    pub sent: usize,
}

pub struct Ledger(File);

impl Ledger {
    pub fn create(path: &Path) -> io::Result<()> {
        Self(OpenOptions::new().write(true).create_new(true).open(path)?).write(&Entry::default())
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        OpenOptions::new().read(true).write(true).open(path).map(Self)
    }

    pub fn read(&self) -> io::Result<Entry> {
        let mut page = [0; PAGE];
        self.at_start()?.read_exact(&mut page)?;
        Ok(serde_json::from_slice(&page)?)
    }

    pub fn write(&self, entry: &Entry) -> io::Result<()> {
        let mut page = [b' '; PAGE];
        serde_json::to_writer(&mut page[..], entry)?;
        self.at_start()?.write_all(&page)
    }

    fn at_start(&self) -> io::Result<&File> {
        (&self.0).rewind().map(|()| &self.0)
    }
}
