//! Seeded random sequences of every event, checked against the world's invariants.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use handrail_contract::{Access, Grant};
use handrail_core::{ClickSource, ConsentAnswer, Resource};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRunner};

use crate::world::{Bearer, Button, Client, Event, Layout, Outcome, Report, Screen, World};

const ANSWERS: &[ConsentAnswer] = &[
    ConsentAnswer::AllowViewing,
    ConsentAnswer::AllowInput,
    ConsentAnswer::DenyInput,
    ConsentAnswer::Deny,
    ConsentAnswer::Resume,
    ConsentAnswer::Renew,
];
const RESOURCES: &[Resource] = &[Resource::Desktop, Resource::Window(1), Resource::Window(2)];
const SCREENS: &[Screen] =
    &[Screen::Unattended, Screen::Unattended, Screen::Attended, Screen::Attended, Screen::WithSystemDialog];
const LAYOUTS: &[Layout] = &[Layout::SideBySide, Layout::Swapped, Layout::LeftOnly, Layout::LeftOnlyWider];
const DOUBTFUL_SOURCES: &[ClickSource] =
    &[ClickSource::Synthetic, ClickSource::Uncertain, ClickSource::Grabbed];
const TOKENS: &[Bearer] = &[
    Bearer::LocalAdmin { watch: false },
    Bearer::LocalAdmin { watch: true },
    Bearer::RemoteAdmin,
    Bearer::Agent(0),
    Bearer::Agent(1),
];
const REPORTS: &[Report] = &[
    Report::Active,
    Report::Active,
    Report::Active,
    Report::Paused,
    Report::StoppedByOwner,
    Report::ClosedWithProof,
    Report::ClosedWithoutProof,
    Report::Unknown,
];
/// How often a run must reach each effect that it is meant to.
const LEAST_HITS: usize = 5;
/// How many events are generated for a run. Its sequences draw on them, because generating an event costs more than applying it.
const POOL_SIZE: usize = 15_000;

/// Generates a client. `via_hub` is the chance that it calls through a hub.
fn client(via_hub: f64) -> impl Strategy<Value = Client> {
    let principal = prop::bool::weighted(0.1).prop_map(u8::from);
    (principal, 0..4u8, prop::option::of(0..12u8), prop::bool::weighted(via_hub))
        .prop_map(|(principal, connection, turn, via_hub)| Client { principal, connection, turn, via_hub })
}

/// Generates a session or an observation, counted back from the latest so that most events find something to act on.
fn recent() -> impl Strategy<Value = usize> {
    prop_oneof![6 => Just(0usize), 2 => Just(1), 1 => 2..6usize]
}

/// Generates a level of access.
fn access() -> impl Strategy<Value = Access> {
    select(&[Access::Observe, Access::Semantic, Access::Full][..])
}

/// Generates `true` nine times in ten.
fn mostly() -> impl Strategy<Value = bool> {
    prop::bool::weighted(0.9)
}

/// Generates a level or a ceiling.
fn grant() -> impl Strategy<Value = Grant> {
    (prop::option::weighted(0.95, access()), prop::bool::weighted(0.95))
        .prop_map(|(screen, isolated)| Grant::new(screen, isolated))
}

/// Generates the owner, or the bearer of a token.
fn bearer() -> impl Strategy<Value = Bearer> {
    prop_oneof![Just(Bearer::Owner), select(TOKENS)]
}

/// Generates an agent's call.
fn agent_event(via_hub: f64) -> impl Strategy<Value = Event> {
    let client = || client(via_hub);
    prop_oneof![
        4 => client().prop_map(Event::Start),
        2 => client().prop_map(Event::QueuedStart),
        4 => (client(), access(), select(SCREENS)).prop_map(|(client, access, screen)| Event::Attach { client, access, screen }),
        16 => (client(), recent()).prop_map(|(client, session)| Event::BeginRead(client, session)),
        20 => recent().prop_map(Event::Deliver),
        24 => (client(), recent(), recent(), 0..2u8, any::<bool>())
            .prop_map(|(client, session, observation, actions, points)| Event::BeginAct { client, session, observation, actions, points }),
        10 => (recent(), select(RESOURCES)).prop_map(|(session, resource)| Event::Enqueue(session, resource)),
        3 => recent().prop_map(Event::Dequeue),
        24 => (recent(), mostly(), mostly()).prop_map(|(session, store_works, released)| Event::Send { session, store_works, released }),
        1 => recent().prop_map(Event::LoseAnswer),
        14 => (recent(), mostly()).prop_map(|(session, store_works)| Event::EndAct { session, store_works }),
        2 => recent().prop_map(Event::Cancel),
        2 => (client(), recent()).prop_map(|(client, session)| Event::Upload(client, session)),
        2 => recent().prop_map(Event::TransferChunk),
        1 => recent().prop_map(Event::AgentStop),
        1 => client().prop_map(Event::Clear),
        1 => prop_oneof![3 => (0..4u8).prop_map(Event::Disconnect), 1 => client().prop_map(Event::RevokeToken)],
    ]
}

/// Generates something that happens at the screen.
fn screen_event() -> impl Strategy<Value = Event> {
    let button = prop_oneof![
        18 => select(ANSWERS).prop_map(Button::Answer),
        4 => Just(Button::Answer(ConsentAnswer::AllowViewing)),
        3 => (0..2usize).prop_map(Button::Monitor),
        1 => select(&[Button::Pause, Button::Stop][..]),
    ];
    let source = prop_oneof![Just(ClickSource::Person), select(DOUBTFUL_SOURCES)];
    prop_oneof![
        20 => (recent(), button, source).prop_map(|(session, button, source)| Event::Click { session, button, source }),
        3 => recent().prop_map(Event::SystemDialogAllowed),
        2 => select(LAYOUTS).prop_map(Event::ChangeMonitors),
        3 => prop::option::of(1..3u64).prop_map(Event::UserInput),
        1 => prop_oneof![recent().prop_map(Event::OutdateObservations), recent().prop_map(Event::PersonRequired), recent().prop_map(Event::BlockedUrl)],
    ]
}

/// Generates something that the owner or the bearer of a token does.
fn oversight_event() -> impl Strategy<Value = Event> {
    let chosen = || (bearer(), prop::option::weighted(0.8, recent()));
    prop_oneof![
        2 => chosen().prop_map(|(by, only)| Event::Pause(by, only)),
        6 => chosen().prop_map(|(by, only)| Event::Resume(by, only)),
        2 => chosen().prop_map(|(by, only)| Event::Stop(by, only)),
        2 => (bearer(), recent()).prop_map(|(by, session)| Event::Watch(by, session)),
        1 => recent().prop_map(Event::EndWatch),
        1 => (bearer(), recent()).prop_map(|(by, session)| Event::TakeOver(by, session)),
        2 => (bearer(), recent(), mostly()).prop_map(|(by, session, current)| Event::TakeoverInput { by, session, current }),
        2 => (bearer(), recent(), mostly(), any::<bool>()).prop_map(|(by, session, current, gone)| Event::Recover { by, session, current, gone }),
        2 => (bearer(), recent(), mostly()).prop_map(|(by, session, confirmed)| Event::Release { by, session, confirmed }),
        2 => (bearer(), recent(), mostly(), mostly()).prop_map(|(by, session, gone, exact)| Event::Attest { by, session, gone, exact }),
        1 => prop_oneof![access().prop_map(Event::Ceiling), mostly().prop_map(Event::Enable)],
    ]
}

/// Generates something that happens to the service itself.
fn service_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        1 => recent().prop_map(Event::ProcessStarts),
        1 => recent().prop_map(Event::ReplaceGuardian),
        4 => (recent(), any::<bool>()).prop_map(|(session, gone)| Event::FinishCleanup { session, gone }),
        3 => select(&[1, 100, 500, 1_700][..]).prop_map(|seconds| Event::AdvanceTime(Duration::from_secs(seconds))),
        1 => prop_oneof![1 => Just(Event::Shutdown), 6 => Just(Event::Crash)],
    ]
}

/// Generates something that happens to a lender.
fn lender_event() -> impl Strategy<Value = Event> {
    let short_time = || (0..8u64).prop_map(|steps| Duration::from_millis(300 * steps));
    prop_oneof![
        16 => (short_time(), grant(), grant()).prop_map(|(age, level, ceiling)| Event::Policy { age, level, ceiling }),
        2 => short_time().prop_map(Event::AdvanceTime),
        1 => access().prop_map(Event::HubLimitsAccess),
        2 => recent().prop_map(Event::HubPauses),
        6 => recent().prop_map(Event::HubResumes),
        1 => recent().prop_map(Event::HubEnds),
        2 => select(&[Event::HubEndsNextStart, Event::HubDisconnects, Event::HubRevokes, Event::SupervisorStop, Event::JoinEnds][..]),
    ]
}

/// Generates something that happens to a hub.
fn hub_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        4 => (client(0.0), any::<bool>()).prop_map(|(client, attached)| Event::Borrow { client, attached }),
        12 => (recent(), select(REPORTS), mostly()).prop_map(|(session, report, genuine)| Event::LenderReports { session, report, genuine }),
        1 => recent().prop_map(Event::StartUnanswered),
        4 => recent().prop_map(Event::ForwardObservation),
        4 => (recent(), any::<bool>()).prop_map(|(session, reachable)| Event::ForwardAct { session, reachable }),
        2 => recent().prop_map(Event::NoProof),
        2 => grant().prop_map(Event::ChangeLevel),
        2 => select(&[Event::LenderDisconnects, Event::RevokeLender][..]),
    ]
}

/// Generates any event of a machine that neither lends nor borrows by itself.
fn local_event(via_hub: f64) -> impl Strategy<Value = Event> {
    prop_oneof![130 => agent_event(via_hub), 29 => screen_event(), 23 => oversight_event(), 10 => service_event()]
}

/// Turns an event's numbers, which count back from the latest, into the world's own.
fn resolve_numbers(mut event: Event, world: &World) -> Event {
    let (sessions, observations) = world.counts();
    if let Event::BeginAct { observation, .. } = &mut event {
        *observation = observations.saturating_sub(1 + *observation);
    }
    if let Some(session) = event.session_mut() {
        *session = sessions.saturating_sub(1 + *session);
    }
    event
}

/// Returns the name under which an event is counted: its variant, or for a click its button.
fn label(event: Event) -> String {
    let printed = match event {
        Event::Click { button: Button::Answer(answer), .. } => format!("Click{answer:?}"),
        Event::Click { button, .. } => format!("Click{button:?}"),
        _ => format!("{event:?}"),
    };
    printed.chars().take_while(char::is_ascii_alphabetic).collect()
}

/// How often each kind of event had each effect.
#[derive(Default)]
struct Coverage {
    hits: RefCell<BTreeMap<(String, Effect), usize>>,
    acts_that_sent: Cell<usize>,
}

/// What came of an event, for counting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// A session's record or consent changed.
    Changed,
    /// It went through and changed no record.
    Allowed,
    Refused,
}

impl Coverage {
    /// Runs seeded sequences of these events, and counts their effects.
    fn of(events: impl Strategy<Value = Event>, cases: u32) -> Self {
        let config = Config {
            cases,
            // The default generator is not optimised in test builds, and would take most of the time.
            rng_algorithm: RngAlgorithm::XorShift,
            rng_seed: RngSeed::Fixed(20_261_225),
            failure_persistence: None,
            ..Config::default()
        };
        let coverage = Self::default();
        let mut runner = TestRunner::new(config);
        let pool: Vec<Event> =
            (0..POOL_SIZE).map(|_| events.new_tree(&mut runner).unwrap().current()).collect();
        let outcome = runner.run(&prop::collection::vec(select(pool), 1..300), |events| {
            coverage.run_sequence(events);
            Ok(())
        });
        outcome.unwrap();
        coverage
    }

    /// Runs one sequence in a new world.
    fn run_sequence(&self, events: Vec<Event>) {
        let mut world = World::default();
        for event in events {
            let effect = match world.step_and_compare(resolve_numbers(event, &world)) {
                (_, true) => Effect::Changed,
                (Outcome::Done, false) => Effect::Allowed,
                (Outcome::Refused(reason), false) if reason != handrail_contract::Reason::NotFound => {
                    Effect::Refused
                }
                _ => continue,
            };
            *self.hits.borrow_mut().entry((label(event), effect)).or_default() += 1;
        }
        self.acts_that_sent.set(self.acts_that_sent.get() + world.acts_that_sent());
    }

    /// Checks that each event in a list of labels, separated by spaces, had this effect often enough.
    #[track_caller]
    fn assert_reached(&self, effect: Effect, labels: &str) {
        let hits = self.hits.borrow();
        let is_rare =
            |label: &&str| hits.get(&(label.to_string(), effect)).is_none_or(|count| *count < LEAST_HITS);
        let rare: Vec<_> = labels.split_whitespace().filter(is_rare).collect();
        assert!(rare.is_empty(), "the sequences hardly reach {effect:?} for {rare:?}");
    }
}

#[test]
fn no_sequence_of_local_events_breaks_an_invariant() {
    let coverage = Coverage::of(local_event(0.0), 2_000);
    let acts_that_sent = coverage.acts_that_sent.get();
    assert!(acts_that_sent > 600, "the sequences hardly reach input: {acts_that_sent}");
    coverage.assert_reached(
        Effect::Changed,
        "ClickAllowViewing ClickAllowInput ClickDenyInput ClickDeny ClickResume ClickRenew ClickMonitor ClickPause
         ClickStop SystemDialogAllowed ChangeMonitors UserInput Pause Resume Stop TakeOver Recover Release Attest
         RevokeToken",
    );
    coverage.assert_reached(Effect::Allowed, "Watch EndWatch TakeoverInput Upload TransferChunk");
    coverage.assert_reached(
        Effect::Refused,
        "Pause Resume Stop Watch TakeOver TakeoverInput Recover Release Attest Upload TransferChunk",
    );
}

#[test]
fn no_sequence_of_events_on_a_lender_breaks_an_invariant() {
    let coverage = Coverage::of(prop_oneof![4 => local_event(0.8), 1 => lender_event()], 500);
    coverage.assert_reached(
        Effect::Changed,
        "Policy HubLimitsAccess HubPauses HubResumes HubEnds HubDisconnects HubRevokes SupervisorStop JoinEnds
         ClickAllowViewing",
    );
    coverage.assert_reached(Effect::Allowed, "HubEndsNextStart Send");
}

#[test]
fn no_sequence_of_events_on_a_hub_breaks_an_invariant() {
    let events =
        prop_oneof![4 => local_event(0.1), 1 => lender_event(), 2 => oversight_event(), 5 => hub_event()];
    let coverage = Coverage::of(events, 300);
    coverage.assert_reached(
        Effect::Changed,
        "Borrow LenderReports StartUnanswered NoProof ChangeLevel LenderDisconnects RevokeLender Attest",
    );
    coverage.assert_reached(Effect::Allowed, "ForwardObservation ForwardAct");
    coverage.assert_reached(Effect::Refused, "Borrow ForwardObservation ForwardAct");
}
