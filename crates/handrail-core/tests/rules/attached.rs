use std::time::Duration;

use handrail_contract::{Access, Reason, Resolution, SessionState, limits};
use handrail_core::{ConsentAnswer as Owner, Resource};

use crate::named::{END, ME, SEND, act, run, state};
use crate::world::ConsentAnswer::{Done, Refused, Waits};
use crate::world::Event::{self, *};
use crate::world::{Who, World};

const OTHER: Who = Who { connection: 2, ..ME };
const LOOK: [Event; 2] = [BeginRead(ME, 0), Deliver(0)];

fn attach(who: Who, access: Access, attended: bool) -> Event {
    Attach { who, access, attended }
}

fn after(parts: &[&[Event]]) -> World {
    let mut world = World::default();
    run(&mut world, &parts.concat());
    world
}

fn consented() -> [Event; 5] {
    [
        attach(ME, Access::Full, true),
        Answers(0, Owner::AllowViewing),
        Answers(0, Owner::AllowInput),
        LOOK[0],
        LOOK[1],
    ]
}

#[test]
fn nothing_but_the_owner_s_answers_grants_and_seeing_comes_first() {
    let mut world = after(&[&[
        attach(ME, Access::Full, true),
        Resume(None),
        Answers(0, Owner::AllowInput),
        Answers(0, Owner::Resume),
    ]]);
    assert_eq!(world.step(LOOK[0]), Refused(Reason::ConsentRequired));
    run(
        &mut world,
        &[
            Answers(0, Owner::AllowViewing),
            LOOK[0],
            LOOK[1],
            Answers(0, Owner::DenyInput),
            Answers(0, Owner::AllowInput),
        ],
    );
    assert_eq!(world.record(0).access, Access::Observe);
    assert_eq!(world.step(BeginRead(OTHER, 0)), Refused(Reason::ConsentRequired));
}

#[test]
fn consent_runs_out_even_in_use_unless_the_owner_renews_it() {
    let mut world = after(&[&consented(), &[act(0, 0), Pass(limits::CONSENT / 2), Answers(0, Owner::Renew)]]);
    run(&mut world, &[Pass(limits::CONSENT - Duration::from_secs(1)), SEND, Pass(Duration::from_secs(1))]);
    assert_eq!(world.step(SEND), Refused(Reason::Expired));
}

#[test]
fn steps_queue_by_what_they_touch_and_in_order() {
    let mut world = World::default();
    for (session, access) in [Access::Semantic, Access::Semantic, Access::Full].into_iter().enumerate() {
        let begin = BeginAct { who: ME, session, observation: session, actions: 0, points: false };
        run(&mut world, &[attach(ME, access, false), BeginRead(ME, session), Deliver(session), begin]);
    }
    run(&mut world, &[Claim(0, Resource::Window(1)), Claim(1, Resource::Window(2)), Unclaim(1)]);
    assert_eq!(
        [Claim(2, Resource::Desktop), Claim(1, Resource::Window(2))].map(|claim| world.step(claim)),
        [Waits, Waits]
    );
    run(&mut world, &[END, Claim(2, Resource::Desktop)]);
    run(&mut world, &[Person(None)]);
    assert_eq!([1, 2].map(|session| state(&world, session).0), [SessionState::Active, SessionState::Paused]);
    run(&mut world, &[Person(Some(2))]);
    assert_eq!(state(&world, 1), (SessionState::Paused, Some(Reason::UserIntervened)));
}

#[test]
fn an_attached_session_without_proof_blocks_the_display_across_restarts_and_nothing_else() {
    let mut world = after(&[
        &consented(),
        &[BlockedUrl(0), FinishCleanup { session: 0, gone: false }, Crash, Start(OTHER)],
    ]);
    assert_eq!(state(&world, 0), (SessionState::Quarantined, Some(Reason::BlockedUrl)));
    assert_eq!(world.step(attach(OTHER, Access::Observe, false)), Refused(Reason::Quarantined));
}

#[test]
fn absence_alone_never_clears_an_attached_session() {
    let (recover, release) =
        (Recover { session: 0, current: true, gone: true }, |confirmed| Release { session: 0, confirmed });
    let mut world = after(&[&consented(), &[act(0, 0), SEND, Crash]]);
    assert_eq!(
        [recover, release(false)].map(|remedy| world.step(remedy)),
        [const { Refused(Reason::RecoveryUnavailable) }; 2]
    );
    assert_eq!(world.step(release(true)), Done);
    assert_eq!(after(&[&consented(), &[act(0, 0), SEND, END, Crash]]).step(recover), Done);
}

#[test]
fn an_attestation_needs_everything_and_proves_nothing() {
    let attest = |gone, exact| Attest { session: 0, gone, exact };
    let unavailable = || Refused(Reason::RecoveryUnavailable);
    assert_eq!(after(&[&consented()]).step(attest(true, true)), unavailable());
    assert_eq!(after(&[&[Start(ME), Crash]]).step(attest(true, true)), unavailable());
    let mut world =
        after(&[&consented(), &[act(0, 0), AgentStop(0), FinishCleanup { session: 0, gone: false }]]);
    assert_eq!(world.step(attest(true, true)), unavailable(), "its controller is still at work");
    run(&mut world, &[END]);
    assert_eq!(
        [attest(false, true), attest(true, false)].map(|it| world.step(it)),
        [unavailable(), Refused(Reason::AcknowledgmentRequired)]
    );
    run(&mut world, &[attest(true, true), attach(OTHER, Access::Full, false)]);
    let cleanup = world.record(0).cleanup.clone().unwrap();
    assert_eq!(
        (cleanup.complete, cleanup.resolution),
        (Some(false), Some(Resolution::OperatorAcknowledgedUnverified))
    );
}

#[test]
fn the_switch_ends_everything_and_outlasts_a_crash() {
    let mut world = after(&[&consented(), &[Start(OTHER), Enable(false), Crash]]);
    assert_eq!([0, 1].map(|session| state(&world, session).1), [Some(Reason::Disabled); 2]);
    assert_eq!(world.step(Start(OTHER)), Refused(Reason::Disabled));
    run(&mut world, &[Enable(true), Start(OTHER)]);
}
