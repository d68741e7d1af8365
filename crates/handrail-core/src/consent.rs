//! Sessions on the owner's own screen: admission, consent, and what fences them all at once.

use handrail_contract::{Access, LimitKind, Reason, Refusal, SessionState, limits};

use crate::session::{Consent, Session};
use crate::{Caller, DisplayRecord, Monitor, Rules, SessionId, SessionRecord, Time};

/// What the owner can answer at the screen. Nothing else makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConsentAnswer {
    AllowViewing,
    AllowInput,
    /// To the second question: the session keeps its sight.
    DenyInput,
    Deny,
    Resume,
    Renew,
}

/// What the rules need to know about the display that a session asks for.
#[derive(Clone, Debug, Default)]
pub struct DisplayFacts {
    pub record: DisplayRecord,
    /// A person is at the screen.
    pub attended: bool,
    pub monitors: Vec<Monitor>,
    /// Viewing also needs a yes in the system's own screen-sharing dialog.
    pub needs_system_dialog: bool,
}

impl Rules {
    /// The session that this caller's earlier start is still waiting for, if there is one. Asked before the
    /// display is touched, and again by [`Self::handle_attach`].
    pub fn handle_attach_request(
        &mut self,
        arrived: Time,
        caller: &Caller,
        wanted: Access,
    ) -> Result<Option<SessionId>, Refusal> {
        self.admit(arrived, caller)?;
        let attached = || {
            self.sessions
                .values()
                .filter(|it| it.record.is_attached_here() && it.record.state != SessionState::Closed)
        };
        if attached().any(|session| session.record.state == SessionState::Quarantined) {
            return Err(Reason::Quarantined
                .because("an earlier session on this machine's display was not proven clean"));
        }
        let is_asking = |session: &&Session| {
            session.record.is_open()
                && session.consent.as_ref().is_some_and(|it| it.is_asking(&session.record))
        };
        if let Some(asking) =
            attached().filter(is_asking).find(|it| it.record.started_by.is_same_conversation(caller))
        {
            return Ok(Some(asking.record.id.clone()));
        }
        if attached().any(|it| it.record.is_for_hub() || matches!(caller.origin, crate::Origin::Hub(_))) {
            return Err(Reason::DesktopBusy.because("a lent screen has one session at a time"));
        }
        if wanted == Access::Full
            && attached().any(|it| it.consent.as_ref().is_some_and(|consent| consent.wanted == Access::Full))
        {
            return Err(Reason::DesktopBusy
                .because("another session has full access; semantic and observe can share"));
        }
        crate::plan::at_most(
            LimitKind::Concurrency,
            attached().count() + 1,
            limits::ATTACHED_SESSIONS,
            "sessions on one desktop",
        )?;
        Ok(None)
    }

    /// Admits a session, or gives the one that the caller is already waiting for. Unless the display is
    /// unattended, it sees nothing until the owner allows it.
    pub fn handle_attach(
        &mut self,
        now: Time,
        arrived: Time,
        mut record: SessionRecord,
        display: DisplayFacts,
    ) -> Result<SessionId, Refusal> {
        if let Some(asking) = self.handle_attach_request(arrived, &record.started_by, record.access)? {
            return Ok(asking);
        }
        let DisplayFacts { record: display, attended, monitors, needs_system_dialog } = display;
        if record.is_for_hub() && !attended {
            return Err(Reason::AccessDenied.because("an unattended display is never lent"));
        }
        // Each session needs the system's consent for itself, and no other may be there to answer the dialog.
        let is_in_use = self
            .records()
            .iter()
            .any(|other| other.is_attached_here() && other.state != SessionState::Closed);
        if needs_system_dialog && is_in_use {
            return Err(Reason::DesktopBusy
                .because("a screen that the system's portal shares has one session at a time"));
        }
        let consent =
            Consent { attended, wanted: record.access, monitors, needs_system_dialog, ..Consent::default() };
        (record.desktop, record.display) = (handrail_contract::DesktopKind::Attached, Some(display));
        if attended {
            (record.state, record.state_reason) =
                (SessionState::AwaitingConsent, Some(Reason::ConsentRequired));
            record.access = Access::Observe;
        }
        let id = record.id.clone();
        self.sessions.insert(id.clone(), Session { consent: Some(consent), ..Session::new(record, now) });
        self.update(&id, |_| {});
        Ok(id)
    }

    pub fn consent(&self, id: &SessionId) -> Option<&Consent> {
        self.sessions.get(id)?.consent.as_ref()
    }

    /// An answer to a question that is not being asked changes nothing.
    pub fn handle_answer(&mut self, now: Time, id: &SessionId, answer: ConsentAnswer) {
        let Some(session) = self.sessions.get_mut(id).filter(|session| session.record.is_open()) else {
            return;
        };
        let Some(consent) = &mut session.consent else { return };
        let (state, wanted) = (session.record.state, consent.wanted);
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

    /// The owner said yes in the system's screen-sharing dialog. It counts only after their yes in Handrail's own prompt.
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
        self.enter(id, SessionState::Active, None);
    }

    /// The display server has gone, and the indicator with it.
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

    /// The owner's policy may have been lowered. Raising it gives nothing back.
    pub fn handle_access_ceiling(&mut self, ceiling: Access) {
        for id in self.ids(|session| session.record.is_open() && session.record.lender.is_none()) {
            self.lower_access(&id, ceiling);
        }
    }

    pub(crate) fn lower_access(&mut self, id: &SessionId, ceiling: Access) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        session.consent.iter_mut().for_each(|consent| consent.wanted = consent.wanted.min(ceiling));
        if session.record.access > ceiling {
            self.fence(id, Reason::AccessDenied);
            self.update(id, |record| record.access = ceiling);
        }
    }

    /// The monitors or their scale changed, so old coordinates are void. If more would show than was agreed, the
    /// owner must agree again.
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
                self.enter(id, SessionState::Paused, Some(Reason::TopologyChanged));
            }
        } else if self.record(id).is_some_and(|record| record.state == SessionState::Active) {
            self.fence(id, Reason::TopologyChanged);
            self.update(id, |_| {});
        }
    }
}
