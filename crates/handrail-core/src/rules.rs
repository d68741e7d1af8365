//! Sessions and their leases: starting, reading, pausing.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use handrail_contract::{Access, LimitKind, Reason, Refusal, SessionState, limits};

use crate::session::{DeliveredObservation, Session, no_such_session};
use crate::{
    Caller, LeaseId, ObservationId, Principal, ProcessIdentity, Resource, SessionId, SessionRecord, Time,
    Tombstone,
};

/// Something that the host must do, in the order given.
#[derive(Clone, Debug, PartialEq)]
pub enum HostCommand {
    /// Cut this lease's work short, its input first.
    Revoke(SessionId, LeaseId),
    /// Release, destroy and measure; then call [`Rules::handle_cleanup`].
    CleanUp(SessionId),
    Save(Box<SessionRecord>),
    SaveTombstone(Tombstone),
    LiftTombstone(Tombstone),
    SaveEnabled(bool),
}

/// What a lease was granted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LeasePurpose {
    /// Starting an isolated desktop, and its first observation.
    Start,
    /// Observing, watching, or reaching files.
    Read,
    /// Sending input: a batch, or the input of a person who has taken over.
    Input,
}

#[derive(Clone, Debug)]
pub(crate) struct Lease {
    pub session: SessionId,
    /// The session's own principal, or a watcher's.
    pub holder: Principal,
    pub purpose: LeasePurpose,
    pub revoked: Option<Reason>,
    /// Of a batch: whether its intent is durable.
    pub intent_recorded: bool,
    /// Of a batch on an attached desktop: where the person's input fences it.
    pub relies_on: Vec<Resource>,
}

/// The one place that decides.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub(crate) sessions: BTreeMap<SessionId, Session>,
    pub(crate) leases: BTreeMap<LeaseId, Lease>,
    pub(crate) tombstones: BTreeSet<Tombstone>,
    /// Their calls may have been let in just before.
    pub(crate) revoked: BTreeSet<Principal>,
    pub(crate) commands: VecDeque<HostCommand>,
    /// Steps that run or wait on the attached desktop, in order of arrival.
    pub(crate) queue: Vec<(LeaseId, Resource)>,
    pub(crate) disabled: bool,
    pub(crate) shutting_down: bool,
    pub(crate) last_stop_of_all: Option<Time>,
    /// On a lender.
    pub(crate) policy: Option<crate::lending::HubGrant>,
    pub(crate) last_stop_of_lent: Option<Time>,
    /// Sessions that the hub has ended, which may not have started yet.
    pub(crate) withdrawn: VecDeque<SessionId>,
    /// On a hub: the latest observation of each borrowed session, until an act on it is sent to the lender.
    pub(crate) unspent_observations: BTreeMap<SessionId, ObservationId>,
    leases_given: u64,
}

impl Rules {
    pub fn new(tombstones: impl IntoIterator<Item = Tombstone>, enabled: bool) -> Self {
        Self { disabled: !enabled, tombstones: tombstones.into_iter().collect(), ..Self::default() }
    }

    pub fn poll_command(&mut self) -> Option<HostCommand> {
        self.commands.pop_front()
    }

    /// Every session in memory, least recently used first.
    pub fn records(&self) -> Vec<&SessionRecord> {
        let mut sessions: Vec<_> = self.sessions.values().collect();
        sessions.sort_by_key(|session| session.last_used);
        sessions.into_iter().map(|session| &session.record).collect()
    }

    pub fn record(&self, id: &SessionId) -> Option<&SessionRecord> {
        self.sessions.get(id).map(|session| &session.record)
    }

    /// Another principal's session is as absent as one that never was.
    pub fn record_for(&self, principal: &Principal, id: &SessionId) -> Result<&SessionRecord, Refusal> {
        self.record(id).filter(|record| record.started_by.principal == *principal).ok_or_else(no_such_session)
    }

    pub fn is_enabled(&self) -> bool {
        !self.disabled
    }

    pub fn is_revoked(&self, principal: &Principal) -> bool {
        self.revoked.contains(principal)
    }

    /// How many callers may start nothing until the owner resumes.
    pub fn stopped_origins(&self) -> usize {
        self.tombstones.iter().filter(|tombstone| matches!(tombstone, Tombstone::Origin { .. })).count()
    }

    /// Admits a new isolated session, whose call `arrived` a little earlier.
    /// The lease covers starting its desktop and the first observation.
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
        if self
            .sessions
            .values()
            .filter(|it| it.record.is_open() && !it.record.is_attached() && it.record.lender.is_none())
            .count()
            >= most_desktops
        {
            return Err(LimitKind::Concurrency
                .exceeded(format!("at most {most_desktops} isolated desktops at once; stop one first")));
        }
        let record = SessionRecord::new(id.clone(), caller.clone(), access);
        self.commands.push_back(HostCommand::Save(record.clone().into()));
        self.sessions.insert(id.clone(), Session::new(record, now));
        Ok(self.grant(now, caller, &id, LeasePurpose::Start))
    }

    /// Records a process that recovery must find gone.
    pub fn handle_process_started(&mut self, id: &SessionId, process: ProcessIdentity) {
        self.update(id, |record| record.processes.push(process));
    }

    /// Gives a lease to observe or export.
    pub fn handle_read(&mut self, now: Time, caller: &Caller, id: &SessionId) -> Result<LeaseId, Refusal> {
        self.record_for(&caller.principal, id)?;
        self.sessions[id].require_usable_by(caller)?;
        Ok(self.grant(now, caller, id, LeasePurpose::Read))
    }

    pub fn check(&self, lease: LeaseId) -> Result<(), Refusal> {
        self.live_lease(lease).map(|_| ())
    }

    /// Lets an observation out, if its lease still stands. `keeping` names a ticket that it must not push out:
    /// a refusal brings a fresh observation, yet spends none.
    pub fn handle_delivery(
        &mut self,
        now: Time,
        lease: LeaseId,
        observation: ObservationId,
        keeping: Option<&ObservationId>,
    ) -> Result<(), Refusal> {
        let id = self.live_lease(lease)?.session.clone();
        let observations = &mut self.sessions.get_mut(&id).ok_or_else(no_such_session)?.observations;
        observations.push_back(DeliveredObservation { observation, delivered: now });
        if observations.len() > limits::OBSERVATIONS_KEPT {
            observations.remove(usize::from(Some(&observations[0].observation) == keeping));
        }
        Ok(())
    }

    /// Whether any call still holds a lease, revoked or not.
    pub fn has_leases(&self) -> bool {
        !self.leases.is_empty()
    }

    /// Whether a call that sends input is running on this session.
    pub fn is_sending(&self, id: &SessionId) -> bool {
        self.input_leases().any(|lease| lease.session == *id)
    }

    /// Whether a call that sends input has been fenced on this session, and has not ended yet.
    pub fn is_releasing(&self, id: &SessionId) -> bool {
        self.input_leases().any(|lease| lease.session == *id && lease.revoked.is_some())
    }

    /// Whether a call of this principal's that sends input is running, on any session.
    pub fn is_sending_for(&self, principal: &Principal) -> bool {
        self.input_leases().any(|lease| lease.holder == *principal)
    }

    /// Whether a call that sends input is running on the owner's screen.
    pub fn is_sending_on_display(&self) -> bool {
        self.input_leases()
            .any(|lease| self.record(&lease.session).is_some_and(SessionRecord::is_attached_here))
    }

    /// Whether this lease is for a call that sends input.
    pub fn sends_input(&self, lease: LeaseId) -> bool {
        self.leases.get(&lease).is_some_and(|lease| lease.purpose == LeasePurpose::Input)
    }

    /// Returns the leases of the calls that send input.
    fn input_leases(&self) -> impl Iterator<Item = &Lease> {
        self.leases.values().filter(|lease| lease.purpose == LeasePurpose::Input)
    }

    /// Refuses the next chunk of a file that `principal` began to copy in this generation.
    ///
    /// A slow peer holds no lease, so each chunk is checked by itself.
    pub fn check_transfer(
        &self,
        principal: &Principal,
        id: &SessionId,
        generation: u64,
    ) -> Result<(), Refusal> {
        if self.is_revoked(principal) {
            return Err(Reason::Unauthorized.into());
        }
        let record = self.record(id).ok_or(Reason::StaleGeneration)?;
        if record.generation != generation {
            return Err(record.state_reason.unwrap_or(Reason::StaleGeneration).into());
        }
        Ok(())
    }

    /// Returns the observations that the session can still act on.
    pub fn spendable_observations(&self, id: &SessionId) -> Vec<ObservationId> {
        let Some(session) = self.sessions.get(id) else { return Vec::new() };
        session.observations.iter().map(|delivered| delivered.observation.clone()).collect()
    }

    /// Returns the most access that a new session of this caller's may have, by the policy and, for a hub's agent, by what is lent.
    pub fn most_access(
        &self,
        now: Time,
        caller: &Caller,
        desktop: handrail_contract::DesktopKind,
        policy: &crate::Policy,
    ) -> Result<Access, Refusal> {
        if matches!(caller.origin, crate::Origin::Hub(_)) {
            return Ok(policy.access.min(self.lendable_access(now, desktop)?));
        }
        Ok(policy.access)
    }

    pub fn is_spendable(&self, id: &SessionId, observation: &ObservationId) -> bool {
        self.ticket(id, observation).is_some()
    }

    /// A cancelled or dropped call ends alone: its session stays as it is.
    pub fn handle_cancel(&mut self, lease: LeaseId) {
        self.revoke(Reason::Cancelled, |id, _| id == lease);
    }

    pub fn handle_lease_end(&mut self, now: Time, lease: LeaseId) {
        self.handle_dequeue(lease);
        if let Some(session) = self.leases.remove(&lease).and_then(|it| self.sessions.get_mut(&it.session)) {
            session.last_used = now;
        }
    }

    /// The owner's Pause, or any loss that only the owner's Resume undoes.
    pub fn handle_pause(&mut self, id: &SessionId, reason: Reason) {
        self.sessions
            .entry(id.clone())
            .and_modify(|it| it.is_paused_by_owner |= reason == Reason::UserPaused);
        self.pause(id, reason);
    }

    pub(crate) fn resume(&mut self, now: Time, id: &SessionId) {
        let Some(session) = self.sessions.get_mut(id).filter(|it| it.record.state == SessionState::Paused)
        else {
            return;
        };
        session.is_paused_by_owner = false;
        if let Some(consent) = session.consent.as_mut().filter(|consent| consent.attended) {
            consent.resume_asked = true;
            return;
        }
        session.last_used = now;
        self.fence(id, Reason::UserPaused);
        self.enter(id, SessionState::Active, None);
    }

    pub(crate) fn pause(&mut self, id: &SessionId, reason: Reason) {
        if self.record(id).is_some_and(|record| record.state == SessionState::Active) {
            self.fence(id, reason);
            self.enter(id, SessionState::Paused, Some(reason));
        }
    }

    /// The owner's Resume, of one session or of all. It also lets stopped callers start again.
    /// On a person's desktop it only asks: there, the indicator's button resumes.
    pub fn handle_resume(&mut self, now: Time, only: Option<&SessionId>) {
        let chosen = |id: &SessionId| only.is_none_or(|only| only == id);
        // A lender resumes its own.
        self.ids(|it| chosen(&it.record.id) && it.record.lender.is_none())
            .iter()
            .for_each(|id| self.resume(now, id));
        let lifted: Vec<Tombstone> = match only {
            None => {
                self.tombstones.iter().filter(|it| matches!(it, Tombstone::Origin { .. })).cloned().collect()
            }
            Some(id) => self
                .sessions
                .get(id)
                .into_iter()
                .flat_map(Session::callers)
                .map(Caller::origin_tombstone)
                .collect(),
        };
        for tombstone in lifted {
            if self.tombstones.remove(&tombstone) {
                self.commands.push_back(HostCommand::LiftTombstone(tombstone));
            }
        }
    }

    /// Voids what the session saw and was doing. An isolated desktop needs no Resume after it.
    pub fn handle_guardian_replaced(&mut self, id: &SessionId) {
        if self.record(id).is_some_and(SessionRecord::is_attached) {
            self.handle_pause(id, Reason::GuardianLost);
        } else if self.record(id).is_some_and(SessionRecord::is_open) {
            self.fence(id, Reason::GuardianLost);
            self.update(id, |_| {});
        }
    }

    /// What every start must pass.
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
        let of_lent = self.last_stop_of_lent.filter(|_| matches!(caller.origin, crate::Origin::Hub(_)));
        if self.last_stop_of_all.max(of_lent).is_some_and(|stop| arrived < stop) {
            self.add_tombstone(caller.tombstone());
        }
        let is_stopped =
            [caller.tombstone(), caller.origin_tombstone()].iter().any(|it| self.tombstones.contains(it));
        if is_stopped { Err(Reason::UserStopped.into()) } else { Ok(()) }
    }

    pub(crate) fn grant(
        &mut self,
        now: Time,
        caller: &Caller,
        id: &SessionId,
        purpose: LeasePurpose,
    ) -> LeaseId {
        if let Some(session) = self.sessions.get_mut(id) {
            session.note_use(now, caller);
        }
        self.new_lease(id, &caller.principal, purpose)
    }

    pub(crate) fn new_lease(&mut self, id: &SessionId, holder: &Principal, purpose: LeasePurpose) -> LeaseId {
        self.leases_given += 1;
        let lease = LeaseId(self.leases_given);
        self.leases.insert(
            lease,
            Lease {
                session: id.clone(),
                holder: holder.clone(),
                purpose,
                revoked: None,
                intent_recorded: false,
                relies_on: Vec::new(),
            },
        );
        // The request may have been authenticated just before its token was revoked.
        if self.is_revoked(holder) {
            self.handle_cancel(lease);
        }
        lease
    }

    pub(crate) fn live_lease(&self, lease: LeaseId) -> Result<&Lease, Refusal> {
        let lease = self.leases.get(&lease).ok_or(Reason::Cancelled)?;
        lease.revoked.map_or(Ok(lease), |reason| Err(reason.into()))
    }

    pub(crate) fn ticket(
        &self,
        id: &SessionId,
        observation: &ObservationId,
    ) -> Option<&DeliveredObservation> {
        self.sessions.get(id)?.observations.iter().find(|ticket| ticket.observation == *observation)
    }

    pub(crate) fn ids(&self, wanted: impl Fn(&Session) -> bool) -> Vec<SessionId> {
        self.sessions.values().filter(|it| wanted(it)).map(|it| it.record.id.clone()).collect()
    }

    /// Begins a new generation, in which no earlier lease or observation counts.
    pub(crate) fn fence(&mut self, id: &SessionId, reason: Reason) {
        self.revoke(reason, |_, lease| lease.session == *id);
        if let Some(session) = self.sessions.get_mut(id) {
            session.observations.clear();
            session.record.generation += 1;
        }
    }

    pub(crate) fn enter(&mut self, id: &SessionId, state: SessionState, reason: Option<Reason>) {
        self.update(id, |record| (record.state, record.state_reason) = (state, reason));
    }

    pub(crate) fn update(&mut self, id: &SessionId, change: impl FnOnce(&mut SessionRecord)) {
        if let Some(session) = self.sessions.get_mut(id) {
            change(&mut session.record);
            self.commands.push_back(HostCommand::Save(session.record.clone().into()));
        }
    }

    pub(crate) fn revoke(&mut self, reason: Reason, chosen: impl Fn(LeaseId, &Lease) -> bool) {
        for (id, lease) in &mut self.leases {
            if lease.revoked.is_none() && chosen(*id, lease) {
                lease.revoked = Some(reason);
                self.commands.push_front(HostCommand::Revoke(lease.session.clone(), *id));
            }
        }
    }
}
