//! Clearing a quarantine: by checking that processes are gone, by releasing input, or on an operator's confirmation.

use handrail_contract::{Reason, Refusal, Resolution, SessionState};
use serde::{Deserialize, Serialize};

use crate::record::unproven;
use crate::session::{Session, no_such_session};
use crate::{Rules, SessionId, SessionRecord, Time, Token};

/// The kind of manual confirmation with which an operator clears a quarantine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attestation {
    /// For a record that names its display, or a session on a revoked machine.
    Reconcile,
    /// For a record that names no processes and no display server.
    Legacy,
}

/// A way out of a quarantine that the owner can ask for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecoveryAction {
    /// Check that the session's processes are gone.
    Recover,
    /// Release what the ledger lists, and have the display server confirm it.
    Release,
    /// Accept the operator's confirmation. It holds the acknowledgment that they typed.
    Reconcile(String),
    /// The same, for a record that names no display.
    AcknowledgeLegacy(String),
}

impl RecoveryAction {
    /// Refuses a token that may not take this action on this session.
    ///
    /// `lender_is_registered` says, for a session on a joined machine, whether that machine can still give proof itself.
    pub fn authorize(
        &self,
        by: &Token,
        record: &SessionRecord,
        lender_is_registered: bool,
    ) -> Result<(), Refusal> {
        by.check_reaches(record.machine())?;
        if record.lender.is_some() {
            if lender_is_registered {
                return Err(unavailable(
                    "recovery runs on the lending machine, and its proof clears this record",
                ));
            }
            if !matches!(self, Self::Reconcile(_)) {
                return Err(unavailable(
                    "its machine has been revoked, and can prove nothing; use reconcile",
                ));
            }
        }
        if matches!(self, Self::Recover) && !by.is_owner() && !by.has_started(record) {
            return Err(Reason::AccessDenied
                .because("only the session's own token or the local owner can recover it"));
        }
        Ok(())
    }
}

impl Attestation {
    /// Returns the acknowledgment that the operator must type for this session.
    pub fn sentence(id: &SessionId) -> String {
        format!("ACKNOWLEDGE UNVERIFIED CLEANUP {id}")
    }
}

impl Rules {
    /// Loads a session from the store.
    ///
    /// One that a dead service left unfinished is quarantined, until [`Self::handle_recover`] or another remedy clears
    /// it.
    pub fn handle_restore(&mut self, now: Time, record: SessionRecord) {
        let id = record.id.clone();
        if self.sessions.contains_key(&id) {
            return;
        }
        self.forget_old_sessions();
        if record.lender.is_some() {
            let has_lost_its_client = matches!(record.started_by.origin, crate::Origin::Connection(_));
            self.insert_session(Session::new(record, now));
            if has_lost_its_client {
                self.handle_end(&id, Reason::ControllerLost);
            }
            self.on_disconnect(&id);
            return;
        }
        let unfinished = record.is_open() || record.state == SessionState::Stopping;
        let cause = if record.lacks_identity() {
            Reason::LegacyRuntimeIdentityMissing
        } else {
            Reason::ControllerLost
        };
        let reason = if record.is_open() { cause } else { record.state_reason.unwrap_or(cause) };
        self.insert_session(Session::new(record, now));
        if unfinished {
            let cleanup = unproven("the service ended before it could measure");
            self.fence(&id, reason);
            self.update(&id, |record| {
                record.state = SessionState::Quarantined;
                record.state_reason = Some(reason);
                record.cleanup = Some(cleanup);
            });
        }
    }

    /// Closes a quarantined session whose processes are gone. It sends no input.
    ///
    /// An isolated display went with its processes. On an attached one their absence is not enough: the last batch
    /// needs a verified release on record, and no intent after it.
    pub fn handle_recover(
        &mut self,
        id: &SessionId,
        generation: u64,
        processes_gone: bool,
        release_on_record: bool,
    ) -> Result<(), Refusal> {
        let Some(record) = self.quarantined(id, generation)? else { return Ok(()) };
        require_identity(record)?;
        require_devices_unchanged(record)?;
        require_gone(record, processes_gone)?;
        if record.is_attached() && !release_on_record {
            return Err(unavailable("its last batch has no verified release on record; use release"));
        }
        self.resolve(id, Resolution::AbsenceVerified);
        Ok(())
    }

    /// Returns the record of a quarantined session that `release` applies to, or `None` if it is closed already.
    pub fn releasable_record(
        &self,
        id: &SessionId,
        generation: u64,
    ) -> Result<Option<&SessionRecord>, Refusal> {
        let Some(record) = self.quarantined(id, generation)? else { return Ok(None) };
        require_identity(record)?;
        if record.is_attached() {
            Ok(Some(record))
        } else {
            Err(unavailable("an isolated desktop needs only recover"))
        }
    }

    /// Closes a quarantined, attached session after its input was released.
    ///
    /// `confirmed` says whether the recorded display server shows that nothing in the ledger is still held.
    pub fn handle_release(
        &mut self,
        id: &SessionId,
        generation: u64,
        confirmed: bool,
    ) -> Result<(), Refusal> {
        let Some(record) = self.releasable_record(id, generation)? else { return Ok(()) };
        let has_call_in_flight =
            record.cleanup.as_ref().is_some_and(|cleanup| cleanup.no_inflight_input == Some(false));
        if !confirmed {
            return Err(unavailable("the display server did not confirm the release"));
        }
        require_devices_unchanged(record)?;
        if has_call_in_flight {
            return Err(unavailable(
                "nothing is held, but an application never answered a call; use reconcile",
            ));
        }
        self.resolve(id, Resolution::ReleaseVerified);
        Ok(())
    }

    /// Closes a quarantined session on an operator's confirmation. That proves nothing, so the failed cleanup stays on
    /// record.
    pub fn handle_attestation(
        &mut self,
        id: &SessionId,
        generation: u64,
        kind: Attestation,
        sentence: &str,
        processes_gone: bool,
    ) -> Result<(), Refusal> {
        let record =
            self.quarantined(id, generation)?.ok_or_else(|| unavailable("the session is closed already"))?;
        if !record.is_attached() && record.lender.is_none() {
            return Err(unavailable("an isolated desktop needs only recover"));
        }
        if self.leases.values().any(|lease| lease.session == *id) {
            return Err(unavailable("one of its calls is still running"));
        }
        match kind {
            Attestation::Reconcile => require_identity(record)?,
            Attestation::Legacy if record.lacks_identity() => {}
            Attestation::Legacy => {
                return Err(unavailable("this record has a runtime identity; use reconcile"));
            }
        }
        require_gone(record, processes_gone)?;
        if sentence != Attestation::sentence(id) {
            return Err(Reason::AcknowledgmentRequired.because(Attestation::sentence(id)));
        }
        self.resolve(id, Resolution::OperatorAcknowledgedUnverified);
        Ok(())
    }

    /// Returns a quarantined session's record, or `None` if it is closed already. Refuses any other state.
    fn quarantined(&self, id: &SessionId, generation: u64) -> Result<Option<&SessionRecord>, Refusal> {
        let record = self.record(id).ok_or_else(no_such_session)?;
        record.check_generation(generation)?;
        match record.state {
            SessionState::Closed => Ok(None),
            SessionState::Quarantined => Ok(Some(record)),
            state => Err(unavailable(&format!("the session is {state}; stop it"))),
        }
    }

    /// Closes a quarantined session, and records how it was cleared.
    fn resolve(&mut self, id: &SessionId, resolution: Resolution) {
        self.update(id, |record| {
            record.state = SessionState::Closed;
            let cleanup = record.cleanup.get_or_insert_default();
            cleanup.resolution = Some(resolution);
            if resolution != Resolution::OperatorAcknowledgedUnverified {
                cleanup.checks.remove("complete");
                cleanup.complete = Some(true);
            }
            if resolution == Resolution::ReleaseVerified {
                cleanup.checks.remove("released");
                cleanup.released = Some(true);
            }
        });
    }
}

/// Refuses a record that names no display to check.
fn require_identity(record: &SessionRecord) -> Result<(), Refusal> {
    if record.lacks_identity() { Err(Reason::LegacyRuntimeIdentityMissing.into()) } else { Ok(()) }
}

/// Refuses an attached session whose input devices had changed, which neither `recover` nor `release` can undo.
fn require_devices_unchanged(record: &SessionRecord) -> Result<(), Refusal> {
    let changed = record.cleanup.as_ref().is_some_and(|cleanup| cleanup.devices_unchanged == Some(false));
    if changed && record.is_attached() {
        Err(unavailable("the input devices had changed; check them, and use reconcile"))
    } else {
        Ok(())
    }
}

/// Refuses a session whose recorded processes may still be running.
fn require_gone(record: &SessionRecord, processes_gone: bool) -> Result<(), Refusal> {
    if processes_gone {
        return Ok(());
    }
    let pids = record.processes.iter().map(|process| process.pid.to_string()).collect::<Vec<_>>().join(", ");
    Err(unavailable(&format!("a recorded process ({pids}) runs, or could not be inspected")))
}

/// Returns the refusal for a remedy that does not apply.
fn unavailable(detail: &str) -> Refusal {
    Reason::RecoveryUnavailable.because(detail)
}
