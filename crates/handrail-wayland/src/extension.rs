//! What the owner can add to their desktop so that Handrail can do more there. Nothing is added unless they ask.

use std::io;
use std::path::{Path, PathBuf};

use crate::{gnome, kwin};

/// A desktop for which Handrail has something to install.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtensibleDesktop {
    /// It gets a Shell extension.
    Gnome,
    /// It gets a desktop entry that lets Handrail take pictures.
    Kde,
}

impl ExtensibleDesktop {
    /// Returns the desktop whose compositor has this process id, if it is one of these.
    pub fn of_compositor(pid: u32) -> Option<Self> {
        let name = handrail_os::processes::inspect(pid as i32).ok()??.name;
        if name == "gnome-shell" { Some(Self::Gnome) } else { name.starts_with("kwin").then_some(Self::Kde) }
    }

    /// Installs this desktop's part into the user's data folder, for the Handrail at `program`. Returns what it has written.
    pub fn install(self, data_folder: &Path, program: &Path) -> io::Result<PathBuf> {
        match self {
            Self::Gnome => gnome::install(data_folder, program),
            Self::Kde => kwin::grant_permission(data_folder, program),
        }
    }

    /// Removes this desktop's part. Returns what it has deleted, or `None` if nothing was installed.
    pub fn remove(self, data_folder: &Path) -> io::Result<Option<PathBuf>> {
        match self {
            Self::Gnome => gnome::remove(data_folder),
            Self::Kde => kwin::revoke_permission(data_folder),
        }
    }
}
