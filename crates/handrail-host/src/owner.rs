//! What the owner or an admin can do to any session.

use std::collections::HashSet;
use std::sync::Arc;

use handrail_contract::{
    AuditEntry, AuditLog, DesktopKind, Machine, OwnerStatus, Reason, SessionState, SessionSummary, limits,
};
use handrail_core::{Principal, Rules, SessionId, SessionRecord, Token, pool_of};
use handrail_desktop::{Deadline, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::coordinator::Coordinator;
use crate::evidence;
use crate::joined_machines::LenderCommand;
use crate::sessions::{Sessions, add_warning};

/// How many sessions a page of the history has.
const HISTORY_PAGE: u32 = 25;

/// A page of the sessions that have closed.
#[derive(Serialize, JsonSchema)]
pub struct History {
    /// Newest first.
    pub sessions: Vec<SessionSummary>,
    /// Whether older sessions match too.
    pub more: bool,
}

/// Status, Pause, Resume, Stop, the switch and the audit.
///
/// Where a method takes `only`, it applies to that session, or with `None` to all on the token's machines.
#[derive(Clone)]
pub struct OwnerControls {
    coordinator: Arc<Coordinator>,
    sessions: Sessions,
    start_up_warnings: Vec<String>,
}

/// A Stop that has fenced its sessions, and has still to wait for their cleanup.
pub struct PendingStop {
    controls: OwnerControls,
    by: Token,
    only: Option<SessionId>,
    /// The sessions that were stopped, or why none was.
    fenced: Result<Vec<SessionId>>,
}

impl PendingStop {
    /// Waits for the cleanup, and returns the status of the stopped sessions.
    pub fn finish(self) -> Result<OwnerStatus> {
        let Self { controls, by, only, mut fenced } = self;
        // A session that is not in memory was closed long ago, if it exists at all.
        if fenced.as_ref().is_err_and(|refusal| refusal.reason == Reason::NotFound) {
            controls.load(only.as_ref())?;
            fenced = controls.begin_stop(&by, only.as_ref()).fenced;
        }
        let stopped = fenced?;
        controls.sessions.wait_until_ended(&stopped);
        let mut status = controls.sessions.status_after_change(&stopped);
        if only.is_none() {
            status.skipped = controls.skipped(&stopped, SessionRecord::is_open);
        }
        Ok(status)
    }
}

impl OwnerControls {
    /// Controls the coordinator's sessions.
    pub(crate) fn new(coordinator: Arc<Coordinator>, start_up_warnings: Vec<String>) -> Self {
        Self { sessions: Sessions::new(coordinator.clone()), coordinator, start_up_warnings }
    }

    /// Lists every session that is not closed, the latest that are, and the joined machines.
    pub fn status(&self) -> OwnerStatus {
        self.coordinator.apply_stop_marks();
        // An owner who checks the status after saving a limit expects that limit to hold from then on.
        self.coordinator.refresh_config();
        let mut status = self.sessions.status_where(|_| true);
        let mut machines =
            self.coordinator.joined_machines().map(|lenders| lenders.machines()).unwrap_or_default();
        // A pool's entry counts its workers, of which there may be a thousand.
        machines.retain(|machine| pool_of(&machine.name).is_none());
        for machine in &mut machines {
            machine.apps = None;
        }
        status.machines = Some(machines).filter(|machines| !machines.is_empty());
        for warning in self.start_up_warnings.iter().cloned().chain(self.coordinator.settings.warnings()) {
            add_warning(&mut status, warning);
        }
        status
    }

    /// Pauses sessions, and returns once they send nothing more.
    pub fn pause(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        self.load(only)?;
        let paused = self.coordinator.decide(|rules, _| rules.handle_owner_pause(by, only))?;
        self.coordinator.tell_lenders(&paused, |_| LenderCommand::Pause);
        self.sessions.wait_until_ended(&paused);
        let mut status = self.sessions.status_of(&paused);
        if only.is_none() {
            status.skipped =
                self.skipped(&paused, |record| record.is_open() && record.state != SessionState::Paused);
        }
        Ok(status)
    }

    /// Resumes sessions, and lets their stopped clients start again.
    pub fn resume(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        let mut status = self.resume_if(by, only, |_| Ok(()))?;
        if only.is_none() {
            let resumed: Vec<_> = status.sessions.iter().map(|it| SessionId(it.session.clone())).collect();
            status.skipped = self.skipped(&resumed, |record| record.state == SessionState::Paused);
        }
        Ok(status)
    }

    /// Resumes a session only if it is still open and in this generation. So it never lifts a Stop.
    pub fn resume_in_generation(&self, by: &Token, id: &SessionId, generation: u64) -> Result<OwnerStatus> {
        self.resume_if(by, Some(id), |rules| rules.check_open_in(id, generation))
    }

    /// Lets one stopped client start again, and resumes nothing.
    pub fn allow_client(&self, by: &Token, client: &str) -> Result<OwnerStatus> {
        self.coordinator.apply_stop_marks();
        self.coordinator.decide(|rules, _| rules.handle_allow_client(by, client))?;
        self.coordinator.wait_briefly_for_save();
        Ok(self.sessions.status_after_change(&[]))
    }

    /// Stops sessions for good. It fences all of them before it waits for the cleanup of any.
    pub fn stop(&self, by: &Token, only: Option<&SessionId>) -> Result<OwnerStatus> {
        self.begin_stop(by, only).finish()
    }

    /// Fences sessions for a Stop. It needs no thread, disk or descriptor, and never blocks.
    pub fn begin_stop(&self, by: &Token, only: Option<&SessionId>) -> PendingStop {
        let fenced = self.coordinator.decide(|rules, now| rules.handle_owner_stop(now, by, only));
        PendingStop { controls: self.clone(), by: by.clone(), only: only.cloned(), fenced }
    }

    /// Switches Handrail on or off. Off, it ends every session, and purges the evidence if all of them were clean.
    pub fn set_enabled(&self, enabled: bool) -> Result<OwnerStatus> {
        let mut was_enabled = false;
        let affected = self.coordinator.decide(|rules, _| {
            let affected = rules.choose_sessions(&Token::owner(), None);
            was_enabled = rules.is_enabled();
            rules.handle_enabled(enabled);
            affected
        })?;
        self.sessions.wait_until_ended(&affected);
        self.require_saved(if enabled { "Handrail is enabled" } else { "Handrail is disabled" })?;
        if was_enabled && !enabled {
            evidence::purge_if_all_closed(&self.coordinator);
        }
        Ok(self.sessions.status_of(&affected))
    }

    /// Ends a turn's sessions, and keeps that turn from starting more.
    pub fn clear_turn(
        &self,
        principal: &Principal,
        conversation: String,
        turn: String,
    ) -> Result<OwnerStatus> {
        let ended = self
            .coordinator
            .decide(|rules, _| rules.handle_clear_turn(principal.clone(), conversation, turn));
        self.sessions.wait_until_ended(&ended);
        self.require_saved("The turn is cleared")?;
        Ok(self.sessions.status_of(&ended))
    }

    /// Returns the latest `limit` entries of the audit.
    pub fn audit(&self, only: Option<&SessionId>, limit: u32) -> Result<AuditLog> {
        self.load(only)?;
        let only = only.cloned();
        let mut log = AuditLog::default();
        log.entries = self.coordinator.store.run(move |store| store.audit(only.as_ref(), limit))?;
        Ok(log)
    }

    /// Returns the audit's entries after the one numbered `last`, each with its number. Without `last`, only the latest.
    pub fn audit_after(&self, last: Option<i64>) -> Result<Vec<(i64, AuditEntry)>> {
        self.coordinator.store.run(move |store| store.audit_after(last))
    }

    /// Returns a page of the closed sessions that match `search`, newest first, starting after the session `before`.
    pub fn history(&self, search: String, before: Option<SessionId>) -> Result<History> {
        let mut stored = self
            .coordinator
            .store
            .run(move |store| store.closed_sessions(&search, before.as_ref(), HISTORY_PAGE + 1))?;
        let more = stored.len() > HISTORY_PAGE as usize;
        stored.truncate(HISTORY_PAGE as usize);
        // A record that is still in memory has its purpose too.
        let sessions = self.coordinator.read(|rules| {
            stored
                .iter()
                .map(|record| rules.record(&record.id).unwrap_or(record).described_summary())
                .collect()
        });
        Ok(History { sessions, more })
    }

    /// Resumes sessions if `check` passes, and warns of each that stays paused on a joined machine.
    fn resume_if(
        &self,
        by: &Token,
        only: Option<&SessionId>,
        check: impl FnOnce(&Rules) -> Result<()>,
    ) -> Result<OwnerStatus> {
        self.load(only)?;
        // A Stop that this service missed came before this Resume.
        self.coordinator.apply_stop_marks();
        let resumed = self.coordinator.decide(|rules, now| {
            check(rules)?;
            rules.handle_owner_resume(now, by, only)
        })?;
        self.coordinator.tell_lenders(&resumed, |_| LenderCommand::Resume);
        self.coordinator.wait_briefly_for_save();
        let mut status = self.sessions.status_after_change(&resumed);
        let machines =
            self.coordinator.joined_machines().map(|lenders| lenders.machines()).unwrap_or_default();
        for session in status.sessions.clone() {
            if let Some(warning) = explain_still_paused(&session, &machines) {
                add_warning(&mut status, warning);
            }
        }
        Ok(status)
    }

    /// Returns the sessions that a command to all should have reached, and was not applied to, if there are any.
    fn skipped(
        &self,
        applied_to: &[SessionId],
        is_affected: impl Fn(&SessionRecord) -> bool,
    ) -> Option<Vec<SessionSummary>> {
        let applied_to: HashSet<&SessionId> = applied_to.iter().collect();
        let skipped: Vec<_> = self.coordinator.read(|rules| {
            let mut records = rules.records();
            records.retain(|record| is_affected(record) && !applied_to.contains(&record.id));
            records.into_iter().map(|record| rules.summary_for_owner(record)).collect()
        });
        if skipped.is_empty() { None } else { Some(skipped) }
    }

    /// Fails unless every change so far is on the disk. `change` says what holds all the same.
    fn require_saved(&self, change: &str) -> Result<()> {
        self.coordinator.store.flush().wait_until(&Deadline::after(limits::CLEANUP)).map_err(|refusal| {
            refusal.reason.because(format!(
                "{change}, but that could not be saved ({}). It holds while this service runs, which keeps trying to save it",
                refusal.detail.unwrap_or_default()
            ))
        })
    }

    /// Brings the named session into memory, if one is named.
    fn load(&self, only: Option<&SessionId>) -> Result<()> {
        match only {
            Some(id) => self.coordinator.load_session(id),
            None => Ok(()),
        }
    }
}

/// Says why a joined machine's session is paused after a Resume, and where it can be resumed.
fn explain_still_paused(session: &SessionSummary, machines: &[Machine]) -> Option<String> {
    let name = session.machine.as_ref().filter(|_| session.state == SessionState::Paused)?;
    let id = &session.session;
    let is_connected =
        machines.iter().any(|machine| machine.name == *name && machine.connected == Some(true));
    Some(if !is_connected {
        format!(
            "{id} stays paused, because {name} is not connected. Look at it again once that machine is back."
        )
    } else if session.desktop == DesktopKind::Attached {
        format!("{id} stays paused until the person at {name} presses Resume on their screen.")
    } else {
        format!("{id} stays paused, because it was paused on {name}. Run `handrail resume {id}` there.")
    })
}
