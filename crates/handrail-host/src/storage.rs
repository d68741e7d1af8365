//! The state folder and its database: checking them, opening the database, and copying it.

use std::io::Write as _;
use std::path::Path;

use handrail_contract::Reason;
use handrail_desktop::Result;
use handrail_ipc::{Home, storage_error};
use handrail_store::evidence::{self, Evidence};
use handrail_store::{Error, Store, damage};

/// Checks that a service could keep its records in `home`, and leaves the database as it is.
///
/// Returns a warning if a damaged database has been set aside there.
pub fn check_storage(home: &Home) -> Result<Option<String>> {
    let probe =
        tempfile::tempfile_in(home.create_folder("")?).and_then(|mut file| file.write_all(&[0; 4096]));
    probe.map_err(|error| storage_error(&home.state, &error))?;
    check_evidence_folder(home)?;
    match damage::check(&home.state) {
        Err(error @ Error::Damaged(_)) => Err(Reason::StorageUnavailable.because(format!(
            "{error}. The next service keeps that file under another name, and starts disabled with a new database. To use a backup instead, see docs/guides/recovery.md"
        ))),
        Err(error) => Err(error.into()),
        Ok(()) => Ok(set_aside_warning(home)),
    }
}

/// Writes a whole copy of the database to a new file, whether or not a service runs. Returns its size in bytes.
pub fn back_up(home: &Home, destination: &Path) -> Result<u64> {
    if !home.state.join(handrail_store::DATABASE).exists() {
        return Err(
            Reason::InvalidRequest.because(format!("there is no database in {} yet", home.state.display()))
        );
    }
    handrail_store::back_up(&home.state, destination).map_err(|error| match error {
        Error::Backup { .. } => Reason::InvalidRequest.because(error.to_string()),
        error => error.into(),
    })
}

/// Opens the database. A damaged one is set aside first. That leaves Handrail disabled, as does one that has vanished.
pub(crate) fn open_store(home: &Home) -> Result<Store> {
    if damage::has_vanished(&home.state) {
        // Only its write-ahead log can be left to keep.
        damage::set_aside(&home.state)?;
        tracing::warn!("the database has been removed, so Handrail starts disabled with a new one");
    }
    match damage::check(&home.state) {
        Err(error @ Error::Damaged(_)) => {
            let kept = damage::set_aside(&home.state)?;
            tracing::error!("{error}. It is kept as {}, and Handrail is disabled", kept.display());
        }
        result => result?,
    }
    Ok(Store::open(&home.state)?)
}

/// Returns a warning for the owner, for as long as a damaged database lies in the state folder.
pub(crate) fn set_aside_warning(home: &Home) -> Option<String> {
    let kept = damage::last_set_aside(&home.state)?;
    Some(format!(
        "A damaged database was set aside as {}. Its tokens, machines, receipts and Stops are not in the new one, which began disabled. See docs/guides/recovery.md.",
        kept.display()
    ))
}

/// Refuses an evidence folder whose owner or mode is unsafe, or that is a symbolic link.
pub(crate) fn check_evidence_folder(home: &Home) -> Result<()> {
    Evidence::new(&home.state)
        .check()
        .map_err(|error| storage_error(&home.state.join(evidence::FOLDER), &error))
}
