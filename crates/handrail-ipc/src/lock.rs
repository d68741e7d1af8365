//! Being the one service of a home.

use std::fs::{File, TryLockError};

use crate::{Home, unusable};
use handrail_contract::{Reason, Refusal};

const LOCK: &str = "handrail.lock";
/// Apart from the lock, which on Windows keeps others from reading its file.
const PID: &str = "handrail.pid";

/// The kernel gives it up if the process dies.
pub struct Claim {
    _lock: File,
}

impl Claim {
    pub fn take(home: &Home) -> Result<Self, Refusal> {
        let path = home.folder("")?.join(LOCK);
        let lock = File::options().create(true).read(true).append(true).open(&path);
        let lock = lock.map_err(|error| unusable(&path, &error))?;
        match lock.try_lock() {
            Ok(()) => {
                // Only a hint for an owner whose service has stopped answering.
                let _ = std::fs::write(home.state.join(PID), std::process::id().to_string());
                Ok(Self { _lock: lock })
            }
            Err(TryLockError::WouldBlock) => {
                Err(Reason::DesktopBusy
                    .because(format!("a service already runs for {}", home.state.display())))
            }
            Err(TryLockError::Error(error)) => Err(unusable(&path, &error)),
        }
    }
}

/// The pid of the service that last took the lock.
pub fn holder(home: &Home) -> Option<u32> {
    std::fs::read_to_string(home.state.join(PID)).ok()?.parse().ok()
}
