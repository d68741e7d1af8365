//! The owner's ways out of a quarantine. The rules decide; this looks, and releases.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{OwnerStatus, Reason, SessionState, limits};
use handrail_core::RecoveryAction;
use handrail_core::{Attestation, DisplayRecord, SessionId, SessionRecord};
use handrail_desktop::{Deadline, DisplayAddress};

use crate::{Host, Result, processes};
use handrail_core::Token;
use handrail_os::random_id;

/// Processes die with their service, but not in the same instant.
pub(crate) const DYING_TIME: Duration = Duration::from_secs(2);

impl Host {
    /// Works while Handrail is disabled too.
    pub fn remedy(
        &self,
        by: &Token,
        id: &SessionId,
        generation: u64,
        remedy: &RecoveryAction,
    ) -> Result<OwnerStatus> {
        let record = self.record(id)?;
        by.check_reaches(record.machine())?;
        if let Some(lender) = &record.lender {
            if self.coordinator.lenders().is_some_and(|lenders| lenders.is_registered(lender)) {
                return Err(Reason::RecoveryUnavailable
                    .because("recovery runs on the lending machine, and its proof clears this record"));
            }
            if !matches!(remedy, RecoveryAction::Reconcile(_)) {
                return Err(Reason::RecoveryUnavailable
                    .because("its machine has been revoked, and can prove nothing; use reconcile"));
            }
        }
        if matches!(remedy, RecoveryAction::Recover) && !(by.is_owner() || by.has_started(&record)) {
            return Err(Reason::AccessDenied
                .because("only the session's own token or the local owner can recover it"));
        }
        let are_gone = || {
            record.state == SessionState::Quarantined
                && processes::all_gone(&record.processes, &Deadline::after(DYING_TIME))
        };
        let attest = |kind, sentence| {
            let is_shared = self
                .display
                .lock()
                .station
                .as_ref()
                .is_some_and(|it| Some(&it.record) == record.display.as_ref());
            if is_shared && record.state == SessionState::Quarantined {
                return Err(Reason::RecoveryUnavailable
                    .because("other sessions share its input process; end them with `handrail stop` first"));
            }
            let gone = are_gone();
            self.coordinator.decide(|rules, _| rules.handle_attestation(id, generation, kind, sentence, gone))
        };
        match remedy {
            RecoveryAction::Recover => {
                let (gone, on_record) =
                    (are_gone(), self.coordinator.store.lock().has_release_on_record(id)?);
                self.coordinator.decide(|rules, _| rules.handle_recover(id, generation, gone, on_record))?;
            }
            RecoveryAction::Release => self.release(id, generation)?,
            RecoveryAction::Reconcile(sentence) => attest(Attestation::Reconcile, sentence)?,
            RecoveryAction::AcknowledgeLegacy(sentence) => attest(Attestation::Legacy, sentence)?,
        }
        self.coordinator.save()?;
        if record.state == SessionState::Quarantined {
            self.discard_files_of(&record);
        }
        Ok(self.status_of(|other| other == id))
    }

    fn release(&self, id: &SessionId, generation: u64) -> Result<()> {
        let record = self
            .coordinator
            .look(|state| state.rules.releasable(id, generation).map(Option::<&_>::cloned))?;
        let Some(SessionRecord { display: Some(display), processes: recorded, .. }) = record else {
            return Ok(());
        };
        let deadline = Deadline::after(limits::CLEANUP);
        let hosted = self.display.lock();
        let findings = match hosted.station.as_ref().filter(|station| station.record == display) {
            Some(station) => station.guardian.inspect(&deadline),
            None => {
                // An earlier guardian may be stopped with the server in its grip, and two must not share a ledger.
                recorded.iter().for_each(processes::kill);
                if !processes::all_gone(&recorded, &deadline) {
                    return Err(Reason::RecoveryUnavailable.because("its guardian could not be ended"));
                }
                let guardian = self.start_guardian(
                    self.find_again(&display)?,
                    self.home.ledger(&display.ledger)?,
                    Arc::new(|_| ()),
                )?;
                let findings = guardian.inspect(&deadline);
                guardian.dismiss();
                findings
            }
        };
        let confirmed = findings.is_some_and(|findings| findings.released == Some(true));
        self.coordinator.decide(|rules, _| rules.handle_release(id, generation, confirmed))
    }

    /// Another run of the server never had these keys down, and its word says nothing of them.
    fn find_again(&self, display: &DisplayRecord) -> Result<DisplayAddress> {
        let address = DisplayAddress {
            name: display.name.clone(),
            authority: display.authority.clone(),
            session_bus: None,
        };
        let unavailable =
            |why: &str| Reason::RecoveryUnavailable.because(format!("display {} {why}", display.name));
        let instance = self.platform.instance(&address, &random_id("x", 16)).map_err(|_| {
            unavailable("does not answer. Try again when it does; if it is gone for good, use reconcile")
        })?;
        if instance == display.instance {
            Ok(address)
        } else {
            Err(unavailable("has been restarted since; use reconcile"))
        }
    }

    /// A display's ledger stays while any session that is not closed names it.
    fn discard_files_of(&self, record: &SessionRecord) {
        self.home.discard_working_files(&record.id.0);
        let Some(display) = &record.display else { return };
        let needs_it = |other: &&SessionRecord| {
            other.state != SessionState::Closed && other.display.as_ref() == Some(display)
        };
        if !self.coordinator.look(|state| state.rules.records().iter().any(needs_it)) {
            self.home.discard_working_files(&display.ledger);
        }
    }
}
