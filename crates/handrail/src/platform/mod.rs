//! Picks this operating system's platform, and runs the guardian on it.

use std::path::Path;
use std::process::{Command, ExitCode};

use handrail_contract::Reason;
use handrail_desktop::{DisplayAddress, Result};
use handrail_guardian::ledger::Ledger;

#[cfg(target_os = "linux")]
mod linux_launcher;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use self::native::*;

/// Runs this process as the display's guardian, which takes commands on its standard input until that closes.
pub fn run_guardian(display: &DisplayAddress, ledger: &Path) -> Result<ExitCode> {
    let ledger = Ledger::open(ledger).map_err(|error| {
        Reason::StorageUnavailable.because(format!("the ledger: {error}")).caused_by(error)
    })?;
    let mut input = native::connect_input(display)?;
    handrail_guardian::serve(&mut *input, ledger, std::io::stdin(), std::io::stdout())?;
    Ok(ExitCode::SUCCESS)
}

/// Adds the arguments that make the `handrail` binary run as a guardian.
fn as_guardian(mut program: Command, display: &DisplayAddress, ledger: &Path) -> Command {
    program.args(["guardian", "--", &display.name]).arg(ledger).args(&display.authority);
    program
}

/// Refuses if an upgrade has replaced the running binary.
///
/// Only Linux can start a guardian from a binary that has been replaced, and a newer one might misread this one.
#[cfg(not(target_os = "linux"))]
fn check_not_upgraded() -> Result<()> {
    if handrail_os::installation::is_replaced() {
        return Err(Reason::PrerequisiteMissing
            .because("Handrail has been upgraded. Restart this client, and `serve` if it runs"));
    }
    Ok(())
}
