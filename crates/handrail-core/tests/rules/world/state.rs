//! The world's state: the real rules, the host's store and calls, and what the invariants must remember.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use handrail_contract::Grant;
use handrail_core::{
    ActLock, Digest, LeaseId, ObservationId, Principal, ReceiptBuilder, RecordedAct, Rect, Resource, Rules,
    SessionId, SessionRecord, Time, Tombstone,
};

use super::event::Bug;
use super::fixtures::{Layout, session_id};

/// An act that has been admitted and has not ended.
#[derive(Clone, Debug)]
pub(super) struct RunningAct {
    pub lock: Arc<ActLock>,
    /// What its step has reached the front of the queue for.
    pub holds: Option<Resource>,
    pub lease: LeaseId,
    pub generation: u64,
    pub observation: ObservationId,
    pub digest: Digest,
    pub progress: ReceiptBuilder,
    pub has_intent: bool,
}

/// An observation that reached an agent.
#[derive(Clone, Debug)]
pub(super) struct Delivery {
    pub session: usize,
    pub generation: u64,
    pub at: Time,
    pub spent: bool,
}

/// A live view of a session.
#[derive(Clone, Debug)]
pub(super) struct Watch {
    pub lease: LeaseId,
    pub holder: Principal,
    pub generation: u64,
}

/// The rules, with a stand-in for everything around them.
#[derive(Clone, Debug, Default)]
pub struct World {
    pub rules: Rules,
    pub(super) bug: Option<Bug>,
    pub(super) now: Time,
    pub(super) layout: Layout,
    pub(super) sessions_started: usize,
    /// The joined machine's registration. Revoking the machine begins the next.
    pub(super) registration: u32,

    // The calls in progress, which a crash loses.
    /// Each with the generation that it began in.
    pub(super) reads: BTreeMap<usize, (LeaseId, u64)>,
    /// The sessions whose running read began before an act that has since sent input.
    pub(super) overtaken_reads: BTreeSet<usize>,
    pub(super) acts: BTreeMap<usize, RunningAct>,
    pub(super) watches: BTreeMap<usize, Watch>,
    /// The generation that each session's last upload began in.
    pub(super) transfers: BTreeMap<usize, u64>,
    pub(super) revoked_leases: BTreeSet<LeaseId>,
    pub(super) cleaning: BTreeSet<SessionId>,

    // The store.
    pub(super) stored_sessions: BTreeMap<SessionId, SessionRecord>,
    pub(super) stored_acts: BTreeMap<(usize, ObservationId), RecordedAct>,
    pub(super) stored_tombstones: BTreeSet<Tombstone>,
    pub(super) stored_disabled: bool,
    /// The sessions whose last intent lacks a verified release.
    pub(super) in_doubt: BTreeSet<usize>,

    // What the invariants remember, apart from the rules.
    pub(super) deliveries: Vec<Delivery>,
    /// How many acts sent anything, by observation.
    pub(super) runs: BTreeMap<ObservationId, u32>,
    pub(super) revoked_principals: BTreeSet<Principal>,
    /// The sessions whose prompt the person has answered with Allow.
    pub(super) allowed_in_prompt: BTreeSet<SessionId>,
    /// The areas that were ticked when each attended session last became active.
    pub(super) agreed_areas: BTreeMap<SessionId, Vec<Rect>>,
    pub(super) paused_by_owner: BTreeSet<SessionId>,
    pub(super) ended_by_hub: BTreeSet<SessionId>,
    /// The lower of the hub's level and the owner's ceiling, and when it goes stale.
    pub(super) lent_grant: Option<(Grant, Time)>,
    /// The borrowed sessions that no act has been forwarded for since their last observation.
    pub(super) unspent_on_hub: BTreeSet<usize>,
}

impl World {
    /// Creates an empty world whose host has this fault.
    pub fn with_bug(bug: Option<Bug>) -> Self {
        Self { bug, ..Self::default() }
    }

    /// Returns the stored record of a session that exists.
    pub fn record(&self, session: usize) -> &SessionRecord {
        &self.stored_sessions[&session_id(session)]
    }

    /// Returns how many sessions and how many observations there have been.
    pub fn counts(&self) -> (usize, usize) {
        (self.sessions_started, self.deliveries.len())
    }

    /// Whether an observation of the session is being taken.
    pub fn is_reading(&self, session: usize) -> bool {
        self.reads.contains_key(&session)
    }

    /// Whether an act is running in the session.
    pub fn is_acting(&self, session: usize) -> bool {
        self.acts.contains_key(&session)
    }

    /// Returns how many acts have sent input.
    pub fn acts_that_sent(&self) -> usize {
        self.runs.len()
    }

    /// Returns a session's generation, or 0 if the rules do not have the session.
    pub(super) fn generation(&self, session: usize) -> u64 {
        self.rules.record(&session_id(session)).map_or(0, |record| record.generation)
    }

    /// Returns the name of the joined machine's current registration.
    pub(super) fn registration_name(&self) -> String {
        format!("m{}", self.registration)
    }

    /// Whether the session is on the machine that is joined at present.
    pub(super) fn is_on_registered_lender(&self, record: &SessionRecord) -> bool {
        record.lender.as_ref().is_some_and(|lender| lender.registration == self.registration_name())
    }
}
