//! The host's folders that are shared with an isolated desktop.

use std::path::{Path, PathBuf};

use handrail_contract::Reason;
use handrail_desktop::Result;

use super::paths::HOME;

/// A folder of the host's that appears read-only in the desktop, as `~/shared/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    /// Its canonical path on the host.
    pub(crate) folder: PathBuf,
    /// Its path inside the desktop.
    pub(crate) inside: PathBuf,
}

impl Share {
    /// Checks that these are existing folders with distinct names, and returns one share for each.
    ///
    /// A folder that is listed twice is shared once.
    pub fn resolve(folders: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Self>> {
        let mut shares: Vec<Self> = Vec::new();
        for given in folders {
            let refuse =
                |problem: &str| Reason::InvalidRequest.because(format!("share {given:?}: {problem}"));
            let folder = given.canonicalize().map_err(|error| refuse(&error.to_string()).caused_by(error))?;
            let name =
                given.file_name().or(folder.file_name()).ok_or_else(|| refuse("name a folder below /"))?;
            let share = Self { inside: Path::new(HOME).join("shared").join(name), folder };
            if !share.folder.is_dir() {
                return Err(refuse("it is not a folder"));
            }
            match shares.iter().find(|other| other.inside == share.inside) {
                Some(other) if *other == share => {}
                Some(_) => return Err(refuse("another shared folder has the same name")),
                None => shares.push(share),
            }
        }
        Ok(shares)
    }
}
