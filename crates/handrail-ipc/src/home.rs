use std::path::{Path, PathBuf};

use handrail_contract::Reason;

use handrail_desktop::Result;

/// Where one user's Handrail keeps things.
#[derive(Clone, Debug)]
pub struct Home {
    pub config_file: PathBuf,
    /// The database, the socket, ledgers and exports.
    pub state: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self> {
        if let Some(folder) = std::env::var_os("HANDRAIL_HOME").filter(|value| !value.is_empty()) {
            let state = std::path::absolute(&folder).map_err(|error| unusable(folder.as_ref(), &error))?;
            return Ok(Self { config_file: state.join("config.toml"), state });
        }
        let no_home = Reason::StorageUnavailable.because("this user has no home folder; set HANDRAIL_HOME");
        let usual = handrail_os::user_folders().ok_or(no_home)?;
        Ok(Self { config_file: usual.config.join("config.toml"), state: usual.state })
    }

    /// The state folder, or one below it, made private if it has to be made.
    pub fn folder(&self, below: impl AsRef<Path>) -> Result<PathBuf> {
        let path: PathBuf = self.state.join(below).components().collect();
        handrail_os::files::create_private_folder(&path).map_err(|error| unusable(&path, &error))?;
        Ok(path)
    }

    /// Where the command line writes a session's latest picture. It goes when the session ends.
    pub fn picture(&self, session: &str) -> Result<PathBuf> {
        Ok(self.folder("pictures")?.join(format!("latest-{session}.png")))
    }

    /// Removes what only a running desktop needs. A file that is absent or stays does no harm.
    pub fn discard_working_files(&self, name: &str) {
        for file in [self.ledger(name), self.picture(name)].into_iter().flatten() {
            let _ = std::fs::remove_file(file);
        }
    }

    pub fn ledger(&self, name: &str) -> Result<PathBuf> {
        Ok(self.folder("ledgers")?.join(name))
    }
}

pub fn unusable(path: &Path, error: &std::io::Error) -> handrail_contract::Refusal {
    Reason::StorageUnavailable.because(format!("{}: {error}", path.display()))
}
