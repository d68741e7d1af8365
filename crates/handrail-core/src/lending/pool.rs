//! On a hub: which worker of a pool gets a new session, and the starts that wait for one.
//!
//! A *pool* is a name for any number of *workers*, which lend only isolated desktops. A worker's name is `POOL/WORKER`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use handrail_contract::{Cleanup, LimitKind, PoolStatus, Reason, Refusal, SessionState};

use crate::record::unproven;
use crate::{Caller, Lender, Rules, SessionId, SessionRecord, Time, Token};

/// Returns the pool of the worker that has this name, or `None` for any other machine.
pub fn pool_of(machine: &str) -> Option<&str> {
    Some(machine.split_once('/')?.0)
}

/// The room on every pool's workers, and the starts that wait for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pools {
    /// The workers that are connected and take sessions, by registration.
    workers: BTreeMap<String, Worker>,
    /// Oldest first.
    queue: VecDeque<QueuedStart>,
    /// Why each start was taken out of the queue without a worker, until its call has asked.
    refusals: BTreeMap<SessionId, Refusal>,
    /// How many starts have left the queue, with a worker or with a refusal.
    departures: u64,
}

/// A worker that takes sessions.
#[derive(Clone, Debug)]
struct Worker {
    lender: Lender,
    /// How many sessions it takes at once.
    capacity: usize,
    free: usize,
    /// The count of departures when it was last given a session.
    last_chosen: u64,
}

/// A start that waits for a worker. Its session exists only once it has one.
#[derive(Clone, Debug)]
pub struct QueuedStart {
    pub pool: String,
    /// When the call reached the hub, which is also its place in the queue.
    pub arrived: Time,
    /// The session's record, but for its lender.
    pub record: SessionRecord,
}

impl Pools {
    /// Returns the callers of the starts that wait.
    pub fn queued_callers(&self) -> impl Iterator<Item = &Caller> {
        self.queue.iter().map(|start| &start.record.started_by)
    }

    /// Returns how many starts wait for this pool.
    fn queued_for(&self, pool: &str) -> usize {
        self.queue.iter().filter(|start| start.pool == pool).count()
    }

    /// Takes a place on the pool's worker that has the most room. Among equals, that is the one chosen longest ago.
    fn take_place(&mut self, pool: &str) -> Option<Lender> {
        let worker = self
            .workers
            .values_mut()
            .filter(|worker| worker.free > 0 && worker.lender.pool() == Some(pool))
            .min_by_key(|worker| (Reverse(worker.free), worker.last_chosen))?;
        self.departures += 1;
        worker.free -= 1;
        worker.last_chosen = self.departures;
        Some(worker.lender.clone())
    }

    /// Records why a start has left the queue without a worker.
    fn refuse(&mut self, start: QueuedStart, refusal: Refusal) {
        self.departures += 1;
        self.refusals.insert(start.record.id, refusal);
    }
}

impl Rules {
    /// Admits a start on a pool, and gives it a worker at once if one has room. Otherwise it waits in the queue.
    ///
    /// Unless it is refused here, the caller must later call [`Self::handle_leave_queue`].
    pub fn handle_pool_start(
        &mut self,
        now: Time,
        start: QueuedStart,
        most_queued: usize,
    ) -> Result<(), Refusal> {
        self.admit(start.arrived, &start.record.started_by)?;
        self.check_session_cap(&start.record.started_by)?;
        let id = start.record.id.clone();
        let is_full = self.pools.queued_for(&start.pool) >= most_queued;
        let place = self.pools.queue.partition_point(|earlier| earlier.arrived <= start.arrived);
        self.pools.queue.insert(place, start);
        self.place_queued_starts(now);
        if is_full && self.is_queued(&id) {
            self.pools.queue.retain(|start| start.record.id != id);
            return Err(LimitKind::Concurrency.exceeded(format!(
                "no worker of that pool has room, and at most {most_queued} starts wait for one (max-queued)"
            )));
        }
        Ok(())
    }

    /// Whether a start still waits for a worker.
    pub fn is_queued(&self, id: &SessionId) -> bool {
        self.pools.queue.iter().any(|start| start.record.id == *id)
    }

    /// Returns a number that rises whenever a start leaves the queue, so that the host knows when to wake those that wait.
    pub fn queue_departures(&self) -> u64 {
        self.pools.departures
    }

    /// Ends a start's wait. Returns the worker that it was given, or `None` if there was none in time.
    pub fn handle_leave_queue(&mut self, id: &SessionId) -> Result<Option<Lender>, Refusal> {
        self.pools.queue.retain(|start| start.record.id != *id);
        match self.pools.refusals.remove(id) {
            Some(refusal) => Err(refusal),
            None => Ok(self.record(id).and_then(|record| record.lender.clone())),
        }
    }

    /// Returns how many sessions a worker is known to take at once.
    pub fn worker_capacity(&self, registration: &str) -> usize {
        self.pools.workers.get(registration).map_or(0, |worker| worker.capacity)
    }

    /// Returns the names of the workers that take sessions, whether or not they are full.
    pub fn workers_with_capacity(&self) -> impl Iterator<Item = &str> {
        self.pools.workers.values().map(|worker| &*worker.lender.name)
    }

    /// Returns how many of a worker's desktops are in use.
    ///
    /// A quarantined session does not count, since it would keep its place for as long as the worker lives.
    pub fn busy_desktops(&self, registration: &str) -> usize {
        self.borrowed_records(registration).filter(|record| holds_desktop(record)).count()
    }

    /// Returns how full a pool is. It leaves the count of workers to the caller, who knows their connections.
    pub fn pool_status(&self, pool: &str) -> PoolStatus {
        let is_in_pool = |lender: &Lender| lender.pool() == Some(pool);
        let mut status = PoolStatus::default();
        status.queued = self.pools.queued_for(pool);
        for worker in self.pools.workers.values() {
            if is_in_pool(&worker.lender) {
                status.free += worker.free;
            }
        }
        for session in self.sessions.values() {
            if holds_desktop(&session.record) && session.record.lender.as_ref().is_some_and(is_in_pool) {
                status.busy += 1;
            }
        }
        status
    }

    /// Takes the starts that may no longer be admitted out of the queue, as after a Stop or a token's revocation.
    ///
    /// The host calls it after every event, so that a Resume that follows at once lets none of them through.
    pub fn refuse_barred_starts(&mut self) {
        for start in std::mem::take(&mut self.pools.queue) {
            match self.admit(start.arrived, &start.record.started_by) {
                Ok(()) => self.pools.queue.push_back(start),
                Err(refusal) => self.pools.refuse(start, refusal),
            }
        }
    }

    /// Bars the callers of the starts that wait for this token's pools. They would take the places that a Stop frees.
    pub(crate) fn stop_queued_starts(&mut self, by: &Token) {
        let reached = self.pools.queue.iter().filter(|start| by.reaches(&start.pool));
        let tombstones: Vec<_> = reached.map(|start| start.record.started_by.tombstone()).collect();
        for tombstone in tombstones {
            self.add_tombstone(tombstone);
        }
    }

    /// Refuses the starts that wait for a pool that has been revoked.
    pub(super) fn refuse_starts_on(&mut self, pool: &str) {
        for start in std::mem::take(&mut self.pools.queue) {
            if start.pool == pool {
                self.pools.refuse(start, Reason::MachineUnknown.because("the pool has been revoked"));
            } else {
                self.pools.queue.push_back(start);
            }
        }
    }

    /// Records how many sessions a worker takes at once.
    pub(super) fn set_worker_capacity(&mut self, now: Time, lender: Lender, capacity: usize) {
        let registration = lender.registration.clone();
        if capacity == 0 {
            self.remove_worker(&registration);
            return;
        }
        self.pools.workers.insert(registration.clone(), Worker { lender, capacity, free: 0, last_chosen: 0 });
        self.offer_room(now, &registration);
    }

    /// Gives a worker no more sessions, until it states its capacity again.
    pub(super) fn remove_worker(&mut self, registration: &str) {
        self.pools.workers.remove(registration);
    }

    /// Counts a worker's free places again, and gives them to the starts that wait.
    pub(super) fn offer_room(&mut self, now: Time, registration: &str) {
        let busy = self.busy_desktops(registration);
        let Some(worker) = self.pools.workers.get_mut(registration) else { return };
        worker.free = worker.capacity.saturating_sub(busy);
        if worker.free > 0 {
            self.place_queued_starts(now);
        }
    }

    /// Closes the sessions of a worker that is gone for good. Nothing of their cleanup is known, and none is claimed.
    pub(super) fn close_lost_sessions(&mut self, registration: &str) -> Vec<SessionId> {
        self.remove_worker(registration);
        let lost = self.borrowed_sessions(registration);
        for id in &lost {
            self.end_borrowed(id, SessionState::Closed, Reason::WorkerLost, unmeasured());
        }
        self.forget_old_sessions();
        lost
    }

    /// Gives each start that waits a worker of its pool, in order, for as long as that pool has room.
    fn place_queued_starts(&mut self, now: Time) {
        let mut full_pools = BTreeSet::new();
        for mut start in std::mem::take(&mut self.pools.queue) {
            if !full_pools.contains(&start.pool) {
                start.record.lender = self.pools.take_place(&start.pool);
            }
            if start.record.lender.is_some() {
                self.add_session(now, start.record);
            } else {
                full_pools.insert(start.pool.clone());
                self.pools.queue.push_back(start);
            }
        }
    }
}

/// Whether a session's desktop is running, or is being destroyed.
fn holds_desktop(record: &SessionRecord) -> bool {
    record.is_open() || record.state == SessionState::Stopping
}

/// Returns the cleanup report of a lost worker's session.
fn unmeasured() -> Cleanup {
    let cause = "the worker was lost, and gave no proof";
    let mut cleanup = unproven(cause);
    cleanup.complete = None;
    cleanup.checks.insert("complete".into(), cause.into());
    cleanup
}
