//! Checks on the state folder.

use std::io::Write as _;

use handrail_ipc::{Home, storage_error};
use handrail_store::evidence::{self, Evidence};

use handrail_desktop::Result;

/// Checks that a service could keep its records in `home`, and leaves the database as it is.
pub fn check_storage(home: &Home) -> Result<()> {
    let probe =
        tempfile::tempfile_in(home.create_folder("")?).and_then(|mut file| file.write_all(&[0; 4096]));
    probe.map_err(|error| storage_error(&home.state, &error))?;
    check_evidence_folder(home)?;
    Ok(handrail_store::check_version(&home.state)?)
}

/// Refuses an evidence folder whose owner or mode is unsafe, or that is a symbolic link.
pub(crate) fn check_evidence_folder(home: &Home) -> Result<()> {
    Evidence::new(&home.state)
        .check()
        .map_err(|error| storage_error(&home.state.join(evidence::FOLDER), &error))
}
