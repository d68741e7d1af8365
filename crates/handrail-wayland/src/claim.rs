use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{DisplayClaim, Result};

use crate::link::Link;
use crate::outputs::Outputs;

/// Locks a file beside the compositor's socket, which the kernel unlocks however the process ends.
pub struct WaylandClaim {
    link: Arc<Link>,
    is_login_seat: bool,
    _lock: File,
}

impl WaylandClaim {
    pub fn take(socket: &Path) -> Result<Self> {
        let link = Link::open(socket, || ())?;
        let unusable = |error: std::io::Error| {
            Reason::PrerequisiteMissing
                .because(format!("no lock can be made beside {}: {error}", socket.display()))
        };
        let mut path = socket.canonicalize().map_err(unusable)?.into_os_string();
        path.push(".handrail");
        let lock = File::create(path).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                Reason::DesktopBusy.because("another Handrail service is this display's host")
            }
            TryLockError::Error(error) => unusable(error),
        })?;
        let is_headless =
            Outputs::new(link.clone())?.read()?.outputs.iter().all(|it| it.name.starts_with("HEADLESS-"));
        Ok(Self { link, is_login_seat: !is_headless, _lock: lock })
    }
}

impl DisplayClaim for WaylandClaim {
    fn is_held(&self) -> bool {
        self.link.round_trip().is_ok()
    }

    fn is_login_seat(&self) -> bool {
        self.is_login_seat
    }

    /// A headless compositor blanks nothing by itself.
    fn keep_awake(&self) -> Result<()> {
        Ok(())
    }
}
