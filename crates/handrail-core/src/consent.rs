//! The owner's consent to sessions on their screen: their answers, and the changes that narrow or end it.

use handrail_contract::{Access, Reason, SessionState, limits};

use crate::session::Consent;
use crate::{Monitor, Rules, SessionId, SessionRecord, Time};

/// An answer that the owner can give on the panel. Only a click there produces one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConsentAnswer {
    AllowViewing,
    AllowInput,
    /// Refuses input, and leaves the session able to see.
    DenyInput,
    /// Refuses viewing, which ends the session.
    Deny,
    Resume,
    /// Starts the term of consent again.
    Renew,
}

impl Rules {
    /// Returns the state of consent of a session on this machine's screen.
    pub fn consent(&self, id: &SessionId) -> Option<&Consent> {
        self.sessions.get(id)?.consent.as_ref()
    }

    /// Applies the owner's answer. An answer to a question that is not being asked changes nothing.
    pub fn handle_answer(&mut self, now: Time, id: &SessionId, answer: ConsentAnswer) {
        let Some(session) = self.sessions.get_mut(id).filter(|session| session.record.is_open()) else {
            return;
        };
        let Some(consent) = &mut session.consent else { return };
        let state = session.record.state;
        let wanted = consent.wanted;
        let is_asking_for_input = state == SessionState::Active && consent.is_asking(&session.record);
        session.last_used = now;
        match (answer, state) {
            (ConsentAnswer::AllowViewing | ConsentAnswer::Resume, _) if consent.monitors.is_empty() => {}
            (ConsentAnswer::AllowViewing, SessionState::AwaitingConsent) if consent.needs_system_dialog => {
                consent.awaits_system_dialog = true
            }
            (ConsentAnswer::AllowViewing, SessionState::AwaitingConsent)
            | (ConsentAnswer::Resume, SessionState::Paused) => self.allow_viewing(now, id),
            (ConsentAnswer::AllowInput, _) if is_asking_for_input => {
                self.fence(id, Reason::StaleObservation);
                self.update(id, |record| record.access = wanted);
            }
            (ConsentAnswer::DenyInput, _) if is_asking_for_input => consent.wanted = session.record.access,
            (ConsentAnswer::Deny, SessionState::AwaitingConsent) => {
                self.handle_end(id, Reason::ConsentDenied)
            }
            (ConsentAnswer::Renew, SessionState::Active) => {
                consent.consent_ends = Some(now + limits::CONSENT)
            }
            _ => {}
        }
    }

    /// Allows viewing after a yes in the system's screen-sharing dialog, if the owner said yes in Handrail's prompt
    /// first.
    pub fn handle_system_dialog_allowed(&mut self, now: Time, id: &SessionId) {
        let is_awaited = self.consent(id).is_some_and(|consent| consent.awaits_system_dialog);
        if is_awaited && self.record(id).is_some_and(|record| record.state == SessionState::AwaitingConsent) {
            self.allow_viewing(now, id);
        }
    }

    /// Makes the session active in a new generation, with a full term of consent.
    fn allow_viewing(&mut self, now: Time, id: &SessionId) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        let Some(consent) = &mut session.consent else { return };
        consent.consent_ends = Some(now + limits::CONSENT);
        consent.resume_asked = false;
        consent.awaits_system_dialog = false;
        session.is_paused_by_owner = false;
        session.last_used = now;
        self.fence(id, Reason::ConsentRequired);
        self.set_state(id, SessionState::Active, None);
    }

    /// Ends a session whose display server has gone.
    pub fn handle_display_lost(&mut self, id: &SessionId) {
        let is_attended = self.consent(id).is_some_and(|consent| consent.attended);
        self.handle_end(id, if is_attended { Reason::IndicatorLost } else { Reason::CaptureLost });
    }

    /// Shows on the indicator, until the session's next act, that a step is the owner's to do.
    pub fn handle_person_required(&mut self, id: &SessionId) {
        if let Some(consent) = self.sessions.get_mut(id).and_then(|session| session.consent.as_mut()) {
            consent.needs_person = true;
        }
    }

    /// Lowers this machine's sessions to the most access that the owner's policy allows. A higher ceiling restores
    /// nothing.
    pub fn handle_access_ceiling(&mut self, ceiling: Access) {
        for id in self.local_ids_where(SessionRecord::is_open) {
            self.lower_access(&id, ceiling);
        }
    }

    /// Lowers a session's access, and the access that it is asking for, to at most `ceiling`.
    pub(crate) fn lower_access(&mut self, id: &SessionId, ceiling: Access) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        if let Some(consent) = &mut session.consent {
            consent.wanted = consent.wanted.min(ceiling);
        }
        if session.record.access > ceiling {
            self.fence(id, Reason::AccessDenied);
            self.update(id, |record| record.access = ceiling);
        }
    }

    /// Fences a session after the monitors or their scale changed, because its coordinates are now wrong.
    ///
    /// If it would see more than the owner agreed to, it is paused until they choose again.
    pub fn handle_topology_change(&mut self, id: &SessionId, monitors: &[Monitor]) {
        let Some(consent) = self.sessions.get_mut(id).and_then(|session| session.consent.as_mut()) else {
            return;
        };
        let agreed = &consent.monitors;
        let is_kept =
            |monitor: &&Monitor| !consent.attended || agreed.iter().any(|old| old.name == monitor.name);
        let kept: Vec<Monitor> = monitors.iter().filter(is_kept).cloned().collect();
        let was_agreed =
            |new: &Monitor| agreed.iter().any(|old| old.area.intersection(new.area) == Some(new.area));
        let shows_more = consent.attended && (kept.is_empty() || !kept.iter().all(was_agreed));
        consent.monitors = kept;
        if shows_more {
            self.handle_pause(id, Reason::TopologyChanged);
            if self.record(id).is_some_and(|record| record.state == SessionState::Paused) {
                self.set_state(id, SessionState::Paused, Some(Reason::TopologyChanged));
            }
        } else if self.record(id).is_some_and(|record| record.state == SessionState::Active) {
            self.fence(id, Reason::TopologyChanged);
            self.save(id);
        }
    }
}
