//! Makes this process the only Handrail host of a compositor.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{DisplayClaim, Result};

use crate::connection::Connection;
use crate::outputs::Outputs;

/// An exclusive claim on a compositor: a locked file beside its socket, which the kernel unlocks however the process ends.
pub struct WaylandClaim {
    connection: Arc<Connection>,
    is_login_seat: bool,
    _lock: File,
}

impl WaylandClaim {
    /// Claims the compositor at `socket`, or refuses if another service has claimed it.
    pub fn take(socket: &Path) -> Result<Self> {
        let connection = Connection::open(socket, || ())?;
        let cannot_lock = |error: std::io::Error| {
            Reason::PrerequisiteMissing
                .because(format!("no lock can be made beside {}: {error}", socket.display()))
        };
        let mut path = socket.canonicalize().map_err(cannot_lock)?.into_os_string();
        path.push(".handrail");
        let lock = File::create(path).map_err(cannot_lock)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                Reason::DesktopBusy.because("another Handrail service is this display's host")
            }
            TryLockError::Error(error) => cannot_lock(error),
        })?;
        let monitors = Outputs::new(connection.clone())?.read()?;
        let is_headless = monitors.outputs.iter().all(|output| output.name.starts_with("HEADLESS-"));
        Ok(Self { connection, is_login_seat: !is_headless, _lock: lock })
    }
}

impl DisplayClaim for WaylandClaim {
    fn is_held(&self) -> bool {
        self.connection.round_trip().is_ok()
    }

    fn is_login_seat(&self) -> bool {
        self.is_login_seat
    }

    /// Does nothing, because a headless compositor never blanks its screen by itself.
    fn keep_awake(&self) -> Result<()> {
        Ok(())
    }
}
