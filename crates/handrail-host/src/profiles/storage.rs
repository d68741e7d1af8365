//! The files in which profiles are stored: `profiles/PRINCIPAL/NAME.tar` in the state folder.
//!
//! `PRINCIPAL` is a digest, and a file in that folder holds what it is the digest of.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use handrail_contract::{LimitKind, Reason};
use handrail_core::Principal;
use handrail_core::plan::check_limit;
use handrail_desktop::Result;
use handrail_ipc::{Home, storage_error};
use sha2::{Digest as _, Sha256};

/// The folder, in the state folder, of all profiles.
const PROFILES: &str = "profiles";
/// The file that names the principal of the profiles beside it.
const PRINCIPAL_FILE: &str = "principal";
/// The extension of a profile's file.
const ARCHIVE: &str = "tar";
/// The extension of a profile's next version, while that is written.
const PARTIAL: &str = "partial";
/// The most characters in a profile's name.
const MAX_NAME_CHARS: usize = handrail_contract::limits::PROFILE_NAME_CHARS;

/// Where one profile is stored, whether or not it exists.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ProfileFile {
    pub principal: Principal,
    pub name: String,
    path: PathBuf,
}

impl ProfileFile {
    /// Checks a profile's name, and returns where this principal's profile of that name belongs.
    pub fn locate(home: &Home, principal: &Principal, name: &str) -> Result<Self> {
        check_limit(
            LimitKind::Value,
            name.chars().count(),
            MAX_NAME_CHARS,
            "characters in a profile's name",
        )?;
        let is_allowed = |character: char| character.is_alphanumeric() || " -_.@+".contains(character);
        if name.is_empty() || name.starts_with('.') || name.trim() != name || !name.chars().all(is_allowed) {
            return Err(Reason::InvalidRequest.because(
                "profile must be a name of letters, digits, spaces and -_.@+ that does not start with a dot",
            ));
        }
        let folder = hex::encode(&Sha256::digest(&principal.0)[..16]);
        let path = home.state.join(PROFILES).join(folder).join(format!("{name}.{ARCHIVE}"));
        Ok(Self { principal: principal.clone(), name: name.into(), path })
    }

    /// Lists the profiles that are stored, in order.
    pub fn list(home: &Home) -> Vec<Self> {
        let mut profiles = Vec::new();
        for folder in home.state.join(PROFILES).read_dir().into_iter().flatten().flatten() {
            let Ok(principal) = fs::read_to_string(folder.path().join(PRINCIPAL_FILE)) else { continue };
            for path in folder.path().read_dir().into_iter().flatten().flatten().map(|file| file.path()) {
                if path.extension().is_some_and(|extension| extension == ARCHIVE) {
                    let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
                    profiles.push(Self { principal: Principal(principal.clone()), name, path });
                }
            }
        }
        profiles.sort();
        profiles
    }

    /// Deletes the half-written versions that a killed service has left. They hold sign-ins too.
    pub fn discard_partial_versions(home: &Home) {
        for folder in home.state.join(PROFILES).read_dir().into_iter().flatten().flatten() {
            for path in folder.path().read_dir().into_iter().flatten().flatten().map(|file| file.path()) {
                if path.extension().is_some_and(|extension| extension == PARTIAL) {
                    // One that stays is overwritten by its profile's next version.
                    let _ = fs::remove_file(path);
                }
            }
        }
    }

    /// Returns the path of its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens it, or returns `None` if it has never been saved. What is opened stays whole, whatever is saved later.
    pub fn open(&self) -> Result<Option<File>> {
        match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(|error| self.error(error)),
        }
    }

    /// Makes its folder, so that a profile that cannot be stored is refused before any work is done in it.
    pub fn prepare_folder(&self) -> Result<()> {
        let principal_file = self.path.with_file_name(PRINCIPAL_FILE);
        handrail_os::files::create_private_folder(&self.path.with_file_name(""))
            .map_err(|error| self.error(error))?;
        if fs::read_to_string(&principal_file).ok().as_ref() != Some(&self.principal.0) {
            fs::write(&principal_file, &self.principal.0).map_err(|error| self.error(error))?;
            File::options()
                .write(true)
                .open(&principal_file)
                .and_then(|file| file.sync_all())
                .map_err(|error| self.error(error))?;
        }
        Ok(())
    }

    /// Replaces it in one step with what `write` writes, so that a kill leaves the old version or the new.
    pub fn replace(&self, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
        let partial = self.path.with_extension(PARTIAL);
        let file = File::create(&partial).map_err(|error| self.error(error))?;
        let commit = || {
            file.sync_all()?;
            fs::rename(&partial, &self.path)
        };
        let replaced = write(&file).and_then(|()| commit().map_err(|error| self.error(error)));
        if replaced.is_err() {
            // The first failure is the one to report.
            let _ = fs::remove_file(&partial);
        }
        replaced
    }

    /// Deletes it.
    pub fn remove(&self) -> Result<()> {
        fs::remove_file(&self.path).map_err(|error| self.error(error))
    }

    /// Builds the refusal for a failure to store it.
    fn error(&self, error: io::Error) -> handrail_contract::Refusal {
        storage_error(&self.path.with_file_name(""), &error)
    }
}
