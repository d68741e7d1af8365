//! Tells a service whether the one before it crashed.

use std::path::PathBuf;

use handrail_ipc::Home;

/// A file in the state folder that exists from a service's start until its orderly end.
pub(crate) struct CrashMarker {
    path: PathBuf,
    /// The file was there already, so the last service did not end in order.
    pub was_left_behind: bool,
}

impl CrashMarker {
    /// Creates the file. It is empty, so that even a full disk has room for it.
    pub fn set(home: &Home) -> Self {
        let path = home.state.join("running");
        let was_left_behind = path.exists();
        if was_left_behind {
            tracing::warn!("the last service crashed or was killed");
        } else if let Err(error) = std::fs::File::create(&path) {
            tracing::warn!(%error, "a crash of this service would go unreported");
        }
        Self { path, was_left_behind }
    }

    /// Removes the file, because the service is ending in order.
    pub fn clear(&self) {
        // It is missing if it could not be created.
        let _ = std::fs::remove_file(&self.path);
    }
}
