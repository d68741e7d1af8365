//! Placement in pools, under random sequences of starts, endings and workers that come and go.

use std::collections::BTreeMap;
use std::time::Duration;

use handrail_contract::{Access, Cleanup, Reason, SessionState};
use handrail_core::{
    Caller, HubEvent, Lender, Origin, Principal, QueuedStart, Rules, SessionId, SessionRecord,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const POOLS: [&str; 2] = ["a", "b"];
const WORKERS: usize = 4;
const MOST_QUEUED: usize = 3;

/// Something that happens at a hub. The numbers choose a pool, a worker, or one of the starts so far.
#[derive(Clone, Debug)]
enum Event {
    Start(usize),
    GiveUp(usize),
    /// The session's worker proves that it has ended.
    Close(usize),
    Capacity(usize, usize),
    Disconnect(usize),
    Lose(usize),
}

/// The rules, and what the test expects of them.
#[derive(Default)]
struct Hub {
    rules: Rules,
    /// Each start that was admitted, with its pool, oldest first.
    starts: Vec<(SessionId, &'static str)>,
    capacities: [usize; WORKERS],
    /// The worker that each session was first seen on.
    placed: BTreeMap<SessionId, String>,
}

/// Returns one of the workers, which belong to the pools by turns.
fn worker(number: usize) -> Lender {
    Lender {
        name: format!("{}/{number}", POOLS[number % 2]),
        registration: number.to_string(),
        has_reported: false,
    }
}

impl Hub {
    /// Applies an event that happens at this time.
    fn apply(&mut self, now: Duration, event: &Event) {
        let chosen =
            |index: usize| self.starts.get(index % self.starts.len().max(1)).map(|(id, _)| id.clone());
        match *event {
            Event::Start(pool) => self.start(now, POOLS[pool]),
            Event::GiveUp(index) => {
                if let Some(id) = chosen(index) {
                    self.rules.handle_leave_queue(&id).unwrap();
                }
            }
            Event::Close(index) => {
                if let Some(record) = chosen(index).and_then(|id| self.rules.record(&id).cloned()) {
                    self.close(now, record);
                }
            }
            Event::Capacity(number, capacity) => {
                self.capacities[number] = capacity;
                self.rules
                    .handle_hub_event(now, HubEvent::WorkerCapacity { lender: worker(number), capacity });
            }
            Event::Disconnect(number) => {
                self.capacities[number] = 0;
                self.rules.handle_hub_event(now, HubEvent::Disconnected { registration: number.to_string() });
            }
            Event::Lose(number) => self.lose(now, number),
        }
    }

    /// Asks for a session, which only a full queue refuses.
    fn start(&mut self, now: Duration, pool: &'static str) {
        let id = SessionId(format!("{now:?}"));
        let caller =
            Caller { principal: Principal::local(), origin: Origin::Token, conversation: None, turn: None };
        let record = SessionRecord::new(id.clone(), caller, Access::Full);
        let is_full = self.rules.pool_status(pool).queued == MOST_QUEUED;
        let outcome = self.rules.handle_pool_start(
            now,
            QueuedStart { pool: pool.into(), arrived: now, record },
            MOST_QUEUED,
        );
        assert_eq!(outcome.is_err(), is_full);
        if outcome.is_ok() {
            self.starts.push((id, pool));
        }
    }

    /// Has a session's worker report its proven end.
    fn close(&mut self, now: Duration, record: SessionRecord) {
        let mut cleanup = Cleanup::default();
        cleanup.complete = Some(true);
        let mut summary = record.summary();
        summary.state = SessionState::Closed;
        summary.state_reason = Some(Reason::AgentStopped);
        summary.cleanup = Some(cleanup);
        let registration = record.lender.unwrap().registration;
        let summary = Some(summary.into());
        self.rules.handle_hub_event(now, HubEvent::Reported { registration, session: record.id, summary });
    }

    /// Loses a worker, which closes exactly its own sessions, and proves nothing.
    fn lose(&mut self, now: Duration, number: usize) {
        self.capacities[number] = 0;
        let registration = number.to_string();
        let own = self.rules.borrowed_sessions(&registration);
        assert_eq!(self.rules.handle_hub_event(now, HubEvent::WorkerGone { registration }), own);
        for record in own.iter().filter_map(|id| self.rules.record(id)) {
            assert_eq!((record.state, record.state_reason), (SessionState::Closed, Some(Reason::WorkerLost)));
            assert_eq!(record.cleanup.as_ref().unwrap().complete, None);
        }
    }

    /// Returns how many open sessions a worker has.
    fn load(&self, number: usize) -> usize {
        self.rules
            .records()
            .iter()
            .filter(|record| record.is_open() && record.machine() == worker(number).name)
            .count()
    }

    /// Checks what must hold after every event.
    fn check(&mut self) {
        let mut is_waited_for = BTreeMap::new();
        for (id, pool) in &self.starts {
            let is_earlier_waiting = is_waited_for.entry(pool).or_insert(false);
            *is_earlier_waiting |= self.rules.is_queued(id);
            let Some(lender) = self.rules.record(id).and_then(|record| record.lender.clone()) else {
                continue;
            };
            assert_eq!(lender.pool(), Some(*pool), "a session is in the pool that it asked for");
            match self.placed.insert(id.clone(), lender.name.clone()) {
                Some(earlier) => assert_eq!(earlier, lender.name, "a session never moves"),
                None => {
                    let number: usize = lender.registration.parse().unwrap();
                    assert!(
                        self.load(number) <= self.capacities[number],
                        "a worker gets no more than it takes"
                    );
                    assert!(!*is_earlier_waiting, "no start overtakes another");
                }
            }
        }
        for (index, pool) in POOLS.iter().enumerate() {
            let workers = || (index..WORKERS).step_by(2);
            let status = self.rules.pool_status(pool);
            let free: usize =
                workers().map(|number| self.capacities[number].saturating_sub(self.load(number))).sum();
            assert_eq!((status.free, status.busy), (free, workers().map(|number| self.load(number)).sum()));
            assert!(status.queued == 0 || free == 0, "nothing waits while there is room");
        }
    }
}

/// Returns the strategy for one event.
fn any_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        6 => (0..POOLS.len()).prop_map(Event::Start),
        1 => (0..64_usize).prop_map(Event::GiveUp),
        4 => (0..64_usize).prop_map(Event::Close),
        4 => (0..WORKERS, 0..4_usize).prop_map(|(number, capacity)| Event::Capacity(number, capacity)),
        1 => (0..WORKERS).prop_map(Event::Disconnect),
        1 => (0..WORKERS).prop_map(Event::Lose),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn placement_keeps_to_pools_capacities_and_the_order_of_arrival(events in prop::collection::vec(any_event(), 1..80)) {
        let mut hub = Hub::default();
        for (second, event) in events.iter().enumerate() {
            hub.apply(Duration::from_secs(second as u64), event);
            hub.check();
        }
    }
}
