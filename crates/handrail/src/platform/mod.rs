//! Picks the platform, and runs the guardian on it.

use std::path::Path;
use std::process::{Command, ExitCode};

use handrail_contract::Reason;
use handrail_desktop::{DisplayAddress, Result};
use handrail_guardian::ledger::Ledger;

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use self::native::*;

pub fn run_guardian(display: &DisplayAddress, ledger: &Path) -> Result<ExitCode> {
    let ledger = Ledger::open(ledger)
        .map_err(|error| Reason::StorageUnavailable.because(format!("the ledger: {error}")))?;
    handrail_guardian::serve(&mut *input(display)?, ledger).map(|()| ExitCode::SUCCESS)
}

fn as_guardian(mut program: Command, display: &DisplayAddress, ledger: &Path) -> Command {
    program.args(["guardian", "--", &display.name]).arg(ledger).args(&display.authority);
    program
}

/// Only Linux can start a helper from a binary that has been replaced, and a newer one might misread this one.
#[cfg(not(target_os = "linux"))]
fn check_not_upgraded() -> Result<()> {
    match handrail_os::installation::is_replaced() {
        true => Err(Reason::PrerequisiteMissing
            .because("Handrail has been upgraded. Restart this client, and `serve` if it runs")),
        false => Ok(()),
    }
}
