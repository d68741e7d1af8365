//! `handrail backup`: copies the database. It needs no service, and does not disturb one that runs.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use handrail_contract::Refusal;
use handrail_ipc::Home;
use serde::Serialize;

use crate::output::Output;
use crate::show;

/// The copy that was made.
#[derive(Serialize)]
struct BackupFile {
    path: String,
    bytes: u64,
}

/// Makes the copy, and prints where it is.
pub fn run(home: &Home, file: &Path, output: Output) -> Result<ExitCode, Refusal> {
    let bytes = handrail_host::back_up(home, file)?;
    let path: PathBuf = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let backup = BackupFile { path: path.display().to_string(), bytes };
    output.print(&backup, || {
        show::escape_control_characters(&format!(
            "The database was copied to {} ({bytes} bytes).",
            backup.path
        ))
    });
    Ok(ExitCode::SUCCESS)
}
