//! Creates and checks folders that only their user can access, and detects that a file was replaced.

use std::io;
use std::os::unix::fs::{DirBuilderExt as _, MetadataExt as _};
use std::path::Path;

/// What changes when a file is replaced: its device and inode.
pub(crate) type FileVersion = (u64, u64);

/// Returns a file's version, or `None` if it cannot be read.
pub(crate) fn file_version(file: &Path) -> Option<FileVersion> {
    file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Creates a folder and any missing parents, for this user only. A folder that exists stays as it is.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Returns the reason why other users can access this folder, or `None` if it is private.
pub fn find_privacy_problem(folder: &Path) -> io::Result<Option<&'static str>> {
    Ok(match folder.symlink_metadata()? {
        found if found.uid() != rustix::process::geteuid().as_raw() => Some("it belongs to another user"),
        found if found.mode() & 0o077 != 0 => Some("others can get into it; its mode must be 700"),
        _ => None,
    })
}
