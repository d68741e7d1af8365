//! The state of the rules, and the basic changes to it that the other modules are built from.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use handrail_contract::{Reason, Refusal, SessionState};

use crate::lease::{Lease, Resource};
use crate::lending::Pools;
use crate::policy::HubGrant;
use crate::session::{Session, no_such_session};
use crate::{LeaseId, ObservationId, Principal, SessionId, SessionRecord, Time, Tombstone};

/// Something that the host must do, in the order given.
#[derive(Clone, Debug, PartialEq)]
pub enum HostCommand {
    /// Cut this lease's work short, starting with its input.
    Revoke(SessionId, LeaseId),
    /// Release the session's input, destroy what it owns and measure the result. Then call [`Rules::handle_cleanup`].
    CleanUp(SessionId),
    /// Store a session's record.
    Save(Box<SessionRecord>),
    /// Store a new tombstone.
    SaveTombstone(Tombstone),
    /// Delete a stored tombstone.
    LiftTombstone(Tombstone),
    /// Store whether Handrail is enabled.
    SaveEnabled(bool),
}

/// The state machine that decides what every session on a machine may do.
///
/// Its methods are grouped by subject in the other modules of this crate.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub(crate) sessions: BTreeMap<SessionId, Session>,
    pub(crate) leases: BTreeMap<LeaseId, Lease>,
    pub(crate) tombstones: BTreeSet<Tombstone>,
    /// Principals whose tokens were revoked. A request may have been authenticated just before the revocation.
    pub(crate) revoked_principals: BTreeSet<Principal>,
    pub(crate) commands: VecDeque<HostCommand>,
    /// Steps that run or wait on the attached desktop, in order of arrival.
    pub(crate) queue: Vec<(LeaseId, Resource)>,
    pub(crate) disabled: bool,
    pub(crate) shutting_down: bool,
    /// When the owner last stopped every session. Starts that arrived earlier are refused.
    pub(crate) last_stop_of_all: Option<Time>,
    /// On a lender: the hub's latest policy.
    pub(crate) hub_grant: Option<HubGrant>,
    /// On a lender: when the owner last stopped all of the hub's sessions.
    pub(crate) last_stop_of_lent: Option<Time>,
    /// On a lender: sessions that the hub has ended, which may not have started yet.
    pub(crate) ended_by_hub: VecDeque<SessionId>,
    /// On a hub: the latest observation of each borrowed session, until an act on it is sent to the lender.
    pub(crate) unspent_observations: BTreeMap<SessionId, ObservationId>,
    /// On a hub: the ids of the sessions in memory, by their machine's registration.
    pub(crate) borrowed: BTreeMap<String, BTreeSet<SessionId>>,
    /// The ids of the other sessions in memory, which run on this machine.
    pub(crate) local: BTreeSet<SessionId>,
    /// On a hub: the pools' workers, and the starts that wait for them.
    pub(crate) pools: Pools,
    /// On a lender: whether it is a pool's worker, whose hub keeps the tombstones of its agents.
    pub(crate) is_pool_worker: bool,
    /// The most sessions at once, for each principal whose token has a cap.
    pub(crate) session_caps: BTreeMap<Principal, usize>,
    /// How many leases have been issued, which is also the latest one's number.
    pub(crate) leases_given: u64,
}

impl Rules {
    /// Creates rules with no sessions, from the stored tombstones and the stored Enable switch.
    pub fn new(tombstones: impl IntoIterator<Item = Tombstone>, enabled: bool) -> Self {
        Self { disabled: !enabled, tombstones: tombstones.into_iter().collect(), ..Self::default() }
    }

    /// Takes the next command that the host must carry out.
    pub fn poll_command(&mut self) -> Option<HostCommand> {
        self.commands.pop_front()
    }

    /// Returns the record of every session in memory, least recently used first.
    pub fn records(&self) -> Vec<&SessionRecord> {
        let mut sessions: Vec<_> = self.sessions.values().collect();
        sessions.sort_by_key(|session| session.last_used);
        sessions.into_iter().map(|session| &session.record).collect()
    }

    /// Returns a session's record, whoever started it.
    pub fn record(&self, id: &SessionId) -> Option<&SessionRecord> {
        self.sessions.get(id).map(|session| &session.record)
    }

    /// Returns the record of one of this principal's sessions. Another principal's is reported as not found.
    pub fn record_for(&self, principal: &Principal, id: &SessionId) -> Result<&SessionRecord, Refusal> {
        self.record(id).filter(|record| record.started_by.principal == *principal).ok_or_else(no_such_session)
    }

    /// Whether the owner allows sessions at all.
    pub fn is_enabled(&self) -> bool {
        !self.disabled
    }

    /// Whether this principal's token was revoked since the service started.
    pub fn is_revoked(&self, principal: &Principal) -> bool {
        self.revoked_principals.contains(principal)
    }

    /// Returns the ids of the sessions that match.
    pub(crate) fn ids_where(&self, wanted: impl Fn(&Session) -> bool) -> Vec<SessionId> {
        self.sessions
            .values()
            .filter(|session| wanted(session))
            .map(|session| session.record.id.clone())
            .collect()
    }

    /// Returns the ids of this machine's own sessions that match. On a hub, those are few among many.
    pub(crate) fn local_ids_where(&self, wanted: impl Fn(&SessionRecord) -> bool) -> Vec<SessionId> {
        self.local.iter().filter(|id| wanted(&self.sessions[*id].record)).cloned().collect()
    }

    /// Takes a new session into memory, and has its record saved.
    pub(crate) fn add_session(&mut self, now: Time, record: SessionRecord) {
        self.commands.push_back(HostCommand::Save(record.clone().into()));
        self.insert_session(Session::new(record, now));
    }

    /// Takes a session into memory.
    pub(crate) fn insert_session(&mut self, session: Session) {
        let id = session.record.id.clone();
        match &session.record.lender {
            Some(lender) => self.borrowed.entry(lender.registration.clone()).or_default().insert(id.clone()),
            None => self.local.insert(id.clone()),
        };
        self.sessions.insert(id, session);
    }

    /// Drops a session from memory.
    pub(crate) fn remove_session(&mut self, id: &SessionId) {
        self.local.remove(id);
        self.unspent_observations.remove(id);
        if let Some(lender) = self.sessions.remove(id).and_then(|session| session.record.lender)
            && let Some(ids) = self.borrowed.get_mut(&lender.registration)
        {
            ids.remove(id);
            if ids.is_empty() {
                self.borrowed.remove(&lender.registration);
            }
        }
    }

    /// Revokes a session's leases and voids its observations, which begins a new generation. The caller must save the
    /// record.
    pub(crate) fn fence(&mut self, id: &SessionId, reason: Reason) {
        self.revoke(reason, |_, lease| lease.session == *id);
        if let Some(session) = self.sessions.get_mut(id) {
            session.observations.clear();
            session.record.generation += 1;
        }
    }

    /// Sets a session's state and the reason for it, and has the record saved.
    pub(crate) fn set_state(&mut self, id: &SessionId, state: SessionState, reason: Option<Reason>) {
        self.update(id, |record| {
            record.state = state;
            record.state_reason = reason;
        });
    }

    /// Has a session's record saved as it is.
    pub(crate) fn save(&mut self, id: &SessionId) {
        if let Some(record) = self.record(id).cloned() {
            self.commands.push_back(HostCommand::Save(record.into()));
        }
    }

    /// Changes a session's record, and has it saved.
    pub(crate) fn update(&mut self, id: &SessionId, change: impl FnOnce(&mut SessionRecord)) {
        if let Some(session) = self.sessions.get_mut(id) {
            change(&mut session.record);
            self.save(id);
        }
    }

    /// Revokes the chosen leases. The host hears of that before any other command that is waiting.
    pub(crate) fn revoke(&mut self, reason: Reason, chosen: impl Fn(LeaseId, &Lease) -> bool) {
        for (id, lease) in &mut self.leases {
            if lease.revoked.is_none() && chosen(*id, lease) {
                lease.revoked = Some(reason);
                self.commands.push_front(HostCommand::Revoke(lease.session.clone(), *id));
            }
        }
    }
}
