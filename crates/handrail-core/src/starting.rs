//! Admitting new sessions on this machine, isolated or attached.

use handrail_contract::{Access, DesktopKind, LimitKind, Reason, Refusal, SessionState, limits};

use crate::lease::LeasePurpose;
use crate::session::{Consent, Session};
use crate::{
    Caller, Description, DisplayRecord, LeaseId, Monitor, Policy, Principal, ProcessIdentity, Rules,
    SessionId, SessionRecord, Time,
};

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
    /// Admits a new isolated session. Returns the lease for starting its desktop and taking the first observation.
    ///
    /// `arrived` is when the call reached the service, so that a Stop since then still counts.
    pub fn handle_start(
        &mut self,
        now: Time,
        arrived: Time,
        id: SessionId,
        caller: &Caller,
        access: Access,
        most_desktops: usize,
    ) -> Result<LeaseId, Refusal> {
        self.admit(arrived, caller)?;
        self.check_session_cap(caller)?;
        let running = self.local_ids_where(|record| record.is_open() && !record.is_attached()).len();
        if running >= most_desktops {
            return Err(LimitKind::Concurrency
                .exceeded(format!("at most {most_desktops} isolated desktops at once; stop one first")));
        }
        self.add_session(now, SessionRecord::new(id.clone(), caller.clone(), access));
        Ok(self.grant_lease(now, caller, &id, LeasePurpose::Start))
    }

    /// Refuses a start on this machine's screen that cannot be admitted.
    ///
    /// Returns the session of this conversation that is still waiting for the owner's answer, if there is one. The host
    /// calls this before it touches the display, and [`Self::handle_attach`] calls it again.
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
        self.check_session_cap(caller)?;
        if attached().any(|it| it.record.is_for_hub() || caller.is_via_hub()) {
            return Err(Reason::DesktopBusy.because("a lent screen has one session at a time"));
        }
        if wanted == Access::Full
            && attached().any(|it| it.consent.as_ref().is_some_and(|consent| consent.wanted == Access::Full))
        {
            return Err(Reason::DesktopBusy
                .because("another session has full access; semantic and observe can share"));
        }
        crate::plan::check_limit(
            LimitKind::Concurrency,
            attached().count() + 1,
            limits::ATTACHED_SESSIONS,
            "sessions on one desktop",
        )?;
        Ok(None)
    }

    /// Admits a session on this machine's screen, or returns the one that the caller is already waiting for.
    ///
    /// Unless the display is unattended, the session sees nothing until the owner allows it.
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
        record.desktop = DesktopKind::Attached;
        record.display = Some(display);
        if attended {
            record.state = SessionState::AwaitingConsent;
            record.state_reason = Some(Reason::ConsentRequired);
            record.access = Access::Observe;
        }
        let id = record.id.clone();
        self.insert_session(Session { consent: Some(consent), ..Session::new(record, now) });
        self.save(&id);
        Ok(id)
    }

    /// Records what tells a person this session from others.
    pub fn handle_description(&mut self, id: &SessionId, description: Description) {
        self.update(id, |record| record.description = description);
    }

    /// Records a process that recovery must find gone.
    pub fn handle_process_started(&mut self, id: &SessionId, process: ProcessIdentity) {
        self.update(id, |record| record.processes.push(process));
    }

    /// Returns the most access that a new session of this caller's may have, by the policy and, for a hub's agent, by what is lent.
    pub fn max_start_access(
        &self,
        now: Time,
        caller: &Caller,
        desktop: DesktopKind,
        policy: &Policy,
    ) -> Result<Access, Refusal> {
        if caller.is_via_hub() {
            return Ok(policy.access.min(self.lendable_access(now, desktop)?));
        }
        Ok(policy.access)
    }

    /// Limits how many sessions a principal may have at once, on all machines together.
    pub fn handle_session_cap(&mut self, principal: Principal, most: usize) {
        self.session_caps.insert(principal, most);
    }

    /// Refuses one more session of a caller whose token is at its cap. Starts that wait for a pool count too.
    pub(crate) fn check_session_cap(&self, caller: &Caller) -> Result<(), Refusal> {
        let Some(&most) = self.session_caps.get(&caller.principal) else { return Ok(()) };
        let open = self.sessions.values().filter(|session| session.record.is_open());
        let callers = open.map(|session| &session.record.started_by).chain(self.pools.queued_callers());
        if callers.filter(|other| other.principal == caller.principal).count() >= most {
            return Err(LimitKind::Concurrency
                .exceeded(format!("at most {most} sessions at once for this token; stop one first")));
        }
        Ok(())
    }

    /// Refuses a start of any kind while the service is off, or if its caller has been revoked or stopped.
    pub(crate) fn admit(&mut self, arrived: Time, caller: &Caller) -> Result<(), Refusal> {
        if self.shutting_down {
            return Err(Reason::ControllerLost.because("the service is shutting down"));
        }
        if self.is_revoked(&caller.principal) {
            return Err(Reason::Unauthorized.into());
        }
        if self.disabled {
            return Err(Reason::Disabled.into());
        }
        let mut last_stop = self.last_stop_of_all;
        if caller.is_via_hub() {
            last_stop = last_stop.max(self.last_stop_of_lent);
        }
        let is_overtaken = last_stop.is_some_and(|stop| arrived < stop);
        // A bar on one worker would refuse a pool's starts by chance, and the hub's Resume could not lift it.
        if caller.is_via_hub() && self.is_pool_worker {
            return if is_overtaken { Err(Reason::UserStopped.into()) } else { Ok(()) };
        }
        if is_overtaken {
            self.add_tombstone(caller.tombstone());
        }
        if self.tombstones.contains(&caller.tombstone())
            || self.tombstones.contains(&caller.origin_tombstone())
        {
            return Err(Reason::UserStopped.into());
        }
        Ok(())
    }
}
