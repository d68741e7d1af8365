//! `handrail extension`, on the systems that have no use for it.

use std::process::ExitCode;

use handrail_contract::{Reason, Refusal};
use handrail_ipc::Home;

use crate::arguments::ExtensionCommand;
use crate::output::Output;

/// Refuses the command.
pub fn run(_: ExtensionCommand, _: &Home, _: Output) -> Result<ExitCode, Refusal> {
    Err(Reason::UnsupportedPlatform.because("only GNOME and KDE on Linux have an extension"))
}
