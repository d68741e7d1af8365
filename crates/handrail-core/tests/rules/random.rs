use std::cell::Cell;
use std::time::Duration;

use handrail_contract::Access;
use handrail_core::{ConsentAnswer, Resource};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::world::{Event, Who, World};

const ANSWERS: &[ConsentAnswer] = &[
    ConsentAnswer::AllowViewing,
    ConsentAnswer::AllowInput,
    ConsentAnswer::DenyInput,
    ConsentAnswer::Deny,
    ConsentAnswer::Resume,
    ConsentAnswer::Renew,
];
const RESOURCES: &[Resource] = &[Resource::Desktop, Resource::Window(1), Resource::Window(2)];

/// Sessions and observations are counted back from the latest, so that most events find something to act on.
fn event() -> impl Strategy<Value = Event> {
    let who = || {
        let principal = prop::bool::weighted(0.1).prop_map(u8::from);
        (principal, 0..4u8, prop::option::of(0..12u8)).prop_map(|(principal, connection, turn)| Who {
            principal,
            connection,
            turn,
        })
    };
    let recent = || prop_oneof![6 => Just(0usize), 2 => Just(1), 1 => 2..6usize];
    let access = || select(&[Access::Observe, Access::Semantic, Access::Full][..]);
    let mostly = || prop::bool::weighted(0.9);
    prop_oneof![
        4 => who().prop_map(Event::Start),
        4 => (who(), access(), any::<bool>()).prop_map(|(who, access, attended)| Event::Attach { who, access, attended }),
        12 => (recent(), select(ANSWERS)).prop_map(|(session, answer)| Event::Answers(session, answer)),
        10 => (recent(), select(RESOURCES)).prop_map(|(session, resource)| Event::Claim(session, resource)),
        3 => recent().prop_map(Event::Unclaim),
        3 => prop::option::of(1..3u64).prop_map(Event::Person),
        1 => prop_oneof![recent().prop_map(Event::Overtaken), recent().prop_map(Event::PersonRequired), recent().prop_map(Event::BlockedUrl)],
        1 => (recent(), any::<bool>()).prop_map(|(session, shows_more)| Event::Topology { session, shows_more }),
        1 => prop_oneof![access().prop_map(Event::Ceiling), mostly().prop_map(Event::Enable)],
        2 => (recent(), mostly()).prop_map(|(session, confirmed)| Event::Release { session, confirmed }),
        2 => (recent(), mostly(), mostly()).prop_map(|(session, gone, exact)| Event::Attest { session, gone, exact }),
        2 => who().prop_map(Event::QueuedStart),
        1 => recent().prop_map(Event::ProcessStarts),
        16 => (who(), recent()).prop_map(|(who, session)| Event::BeginRead(who, session)),
        20 => recent().prop_map(Event::Deliver),
        24 => (who(), recent(), recent(), 0..2u8, any::<bool>())
            .prop_map(|(who, session, observation, actions, points)| Event::BeginAct { who, session, observation, actions, points }),
        24 => (recent(), mostly(), mostly()).prop_map(|(session, store_works, released)| Event::Send { session, store_works, released }),
        1 => recent().prop_map(Event::LoseAnswer),
        14 => (recent(), mostly()).prop_map(|(session, store_works)| Event::EndAct { session, store_works }),
        2 => recent().prop_map(Event::Cancel),
        2 => recent().prop_map(Event::Pause),
        4 => prop::option::of(recent()).prop_map(Event::Resume),
        1 => recent().prop_map(Event::AgentStop),
        2 => recent().prop_map(Event::OwnerStop),
        1 => who().prop_map(Event::Clear),
        1 => prop_oneof![3 => (0..4u8).prop_map(Event::Disconnect), 1 => who().prop_map(Event::RevokeToken)],
        1 => recent().prop_map(Event::TakeOver),
        2 => (recent(), mostly()).prop_map(|(session, current)| Event::OwnHand { session, current }),
        1 => recent().prop_map(Event::ReplaceGuardian),
        4 => (recent(), any::<bool>()).prop_map(|(session, gone)| Event::FinishCleanup { session, gone }),
        2 => (recent(), mostly(), any::<bool>()).prop_map(|(session, current, gone)| Event::Recover { session, current, gone }),
        3 => select(vec![1, 100, 500, 1_700]).prop_map(|seconds| Event::Pass(Duration::from_secs(seconds))),
        1 => prop_oneof![1 => Just(Event::Shutdown), 4 => Just(Event::Crash), 2 => Just(Event::OwnerStopOfAll)],
    ]
}

fn counted_from_the_start(mut event: Event, world: &World) -> Event {
    let (sessions, observations) = world.counts();
    let turn_round = |number: &mut usize, count: usize| *number = count.saturating_sub(1 + *number);
    if let Event::BeginAct { observation, .. } = &mut event {
        turn_round(observation, observations);
    }
    match &mut event {
        Event::Answers(session, _)
        | Event::Claim(session, _)
        | Event::Unclaim(session)
        | Event::Overtaken(session)
        | Event::PersonRequired(session)
        | Event::BlockedUrl(session)
        | Event::Topology { session, .. }
        | Event::Release { session, .. }
        | Event::Attest { session, .. }
        | Event::ProcessStarts(session)
        | Event::BeginRead(_, session)
        | Event::Deliver(session)
        | Event::BeginAct { session, .. }
        | Event::Send { session, .. }
        | Event::LoseAnswer(session)
        | Event::EndAct { session, .. }
        | Event::TakeOver(session)
        | Event::OwnHand { session, .. }
        | Event::Cancel(session)
        | Event::Pause(session)
        | Event::Resume(Some(session))
        | Event::AgentStop(session)
        | Event::OwnerStop(session)
        | Event::ReplaceGuardian(session)
        | Event::FinishCleanup { session, .. }
        | Event::Recover { session, .. } => turn_round(session, sessions),
        _ => {}
    }
    event
}

#[test]
fn no_sequence_of_events_breaks_an_invariant() {
    let config = Config {
        cases: 5_000,
        rng_seed: RngSeed::Fixed(20_261_225),
        failure_persistence: None,
        ..Config::default()
    };
    let acts_that_sent = Cell::new(0);
    let outcome = TestRunner::new(config).run(&prop::collection::vec(event(), 1..300), |events| {
        let mut world = World::default();
        for event in events {
            world.step(counted_from_the_start(event, &world));
        }
        acts_that_sent.set(acts_that_sent.get() + world.acts_that_sent());
        Ok(())
    });
    outcome.unwrap();
    assert!(acts_that_sent.get() > 1_000, "the sequences hardly reach input: {acts_that_sent:?}");
}
