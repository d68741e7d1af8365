//! The file that this process was started from, which an upgrade may have replaced since.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::files::{FileVersion, file_version};

/// The binary's path, and the version of the file that was there when it was first asked for.
static AT_START: LazyLock<(PathBuf, Option<FileVersion>)> = LazyLock::new(|| {
    let path = std::env::current_exe().unwrap_or_default();
    let version = file_version(&path);
    (path, version)
});

/// Returns the path at which the binary is installed. After an upgrade, the new binary is there.
///
/// `main` calls this first of all, while the system still knows the path.
pub fn path() -> &'static Path {
    &AT_START.0
}

/// Whether the file at [`path`] has been replaced or removed since this process started.
pub fn is_replaced() -> bool {
    file_version(path()) != AT_START.1
}
