//! Hand-written sequences for sessions on the owner's screen.

use std::time::Duration;

use handrail_contract::{Access, Reason, Resolution, SessionState, limits};
use handrail_core::{ClickSource, ConsentAnswer, Resource};

use crate::named::{END, ME, SEND, act, run, state};
use crate::world::Bearer::Owner;
use crate::world::Event::{self, *};
use crate::world::Outcome::{Done, Refused, Waits};
use crate::world::{Button, Client, Layout, Screen, World, answer, session_id};

const OTHER: Client = Client { connection: 2, ..ME };
const LOOK: [Event; 2] = [BeginRead(ME, 0), Deliver(0)];

/// Returns a request for a session on the screen.
fn attach(client: Client, access: Access, attended: bool) -> Event {
    Attach { client, access, screen: if attended { Screen::Attended } else { Screen::Unattended } }
}

/// Returns a new world in which these events have all gone through.
fn after(parts: &[&[Event]]) -> World {
    let mut world = World::default();
    run(&mut world, &parts.concat());
    world
}

/// Returns the events that give session 0 full access and observation 0.
fn consented() -> [Event; 5] {
    [
        attach(ME, Access::Full, true),
        answer(0, ConsentAnswer::AllowViewing),
        answer(0, ConsentAnswer::AllowInput),
        LOOK[0],
        LOOK[1],
    ]
}

#[test]
fn nothing_but_the_owner_s_answers_grants_and_seeing_comes_first() {
    let mut world = after(&[&[
        attach(ME, Access::Full, true),
        Resume(Owner, None),
        answer(0, ConsentAnswer::AllowInput),
        answer(0, ConsentAnswer::Resume),
    ]]);
    assert_eq!(world.step(LOOK[0]), Refused(Reason::ConsentRequired));
    run(
        &mut world,
        &[
            answer(0, ConsentAnswer::AllowViewing),
            LOOK[0],
            LOOK[1],
            answer(0, ConsentAnswer::DenyInput),
            answer(0, ConsentAnswer::AllowInput),
        ],
    );
    assert_eq!(world.record(0).access, Access::Observe);
    assert_eq!(world.step(BeginRead(OTHER, 0)), Refused(Reason::ConsentRequired));
}

#[test]
fn consent_runs_out_even_in_use_unless_the_owner_renews_it() {
    let mut world = after(&[
        &consented(),
        &[act(0, 0), AdvanceTime(limits::CONSENT / 2), answer(0, ConsentAnswer::Renew)],
    ]);
    run(
        &mut world,
        &[AdvanceTime(limits::CONSENT - Duration::from_secs(1)), SEND, AdvanceTime(Duration::from_secs(1))],
    );
    assert_eq!(world.step(SEND), Refused(Reason::Expired));
}

#[test]
fn steps_queue_by_what_they_touch_and_in_order() {
    let mut world = World::default();
    for (session, access) in [Access::Semantic, Access::Semantic, Access::Full].into_iter().enumerate() {
        let begin = BeginAct { client: ME, session, observation: session, actions: 0, points: false };
        run(&mut world, &[attach(ME, access, false), BeginRead(ME, session), Deliver(session), begin]);
    }
    run(&mut world, &[Enqueue(0, Resource::Window(1)), Enqueue(1, Resource::Window(2)), Dequeue(1)]);
    assert_eq!(
        [Enqueue(2, Resource::Desktop), Enqueue(1, Resource::Window(2))].map(|claim| world.step(claim)),
        [Waits, Waits]
    );
    run(&mut world, &[END, Enqueue(2, Resource::Desktop)]);
    run(&mut world, &[UserInput(None)]);
    assert_eq!([1, 2].map(|session| state(&world, session).0), [SessionState::Active, SessionState::Paused]);
    run(&mut world, &[UserInput(Some(2))]);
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
    let (recover, release) = (Recover { by: Owner, session: 0, current: true, gone: true }, |confirmed| {
        Release { by: Owner, session: 0, confirmed }
    });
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
    let attest = |gone, exact| Attest { by: Owner, session: 0, gone, exact };
    let unavailable = || Refused(Reason::RecoveryUnavailable);
    assert_eq!(after(&[&consented()]).step(attest(true, true)), unavailable());
    assert_eq!(after(&[&[Start(ME), Crash]]).step(attest(true, true)), unavailable());
    let mut world =
        after(&[&consented(), &[act(0, 0), AgentStop(0), FinishCleanup { session: 0, gone: false }]]);
    assert_eq!(world.step(attest(true, true)), unavailable(), "its controller is still at work");
    run(&mut world, &[END]);
    assert_eq!(
        [attest(false, true), attest(true, false)].map(|event| world.step(event)),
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

#[test]
fn a_doubtful_click_grants_only_while_no_agent_is_sending() {
    let click =
        |session, source| Click { session, button: Button::Answer(ConsentAnswer::AllowViewing), source };
    let mut world = after(&[&consented(), &[act(0, 0), attach(OTHER, Access::Observe, true)]]);
    run(
        &mut world,
        &[ClickSource::Synthetic, ClickSource::Grabbed, ClickSource::Uncertain]
            .map(|source| click(1, source)),
    );
    assert_eq!(state(&world, 1).0, SessionState::AwaitingConsent);
    run(&mut world, &[END, click(1, ClickSource::Uncertain)]);
    assert_eq!(state(&world, 1).0, SessionState::Active);
}

#[test]
fn the_system_s_dialog_counts_only_after_the_prompt() {
    let start = Attach { client: ME, access: Access::Observe, screen: Screen::WithSystemDialog };
    let mut world = after(&[&[start, SystemDialogAllowed(0), answer(0, ConsentAnswer::AllowViewing)]]);
    assert_eq!(world.step(LOOK[0]), Refused(Reason::ConsentRequired));
    run(&mut world, &[SystemDialogAllowed(0), LOOK[0]]);
}

#[test]
fn fewer_monitors_need_no_new_consent_and_a_larger_one_does() {
    let mut world =
        after(&[&consented(), &[ChangeMonitors(Layout::LeftOnly), ChangeMonitors(Layout::SideBySide)]]);
    assert_eq!(state(&world, 0).0, SessionState::Active);
    assert_eq!(world.rules.consent(&session_id(0)).unwrap().monitors, Layout::LeftOnly.monitors());
    run(&mut world, &[ChangeMonitors(Layout::LeftOnlyWider)]);
    assert_eq!(state(&world, 0), (SessionState::Paused, Some(Reason::TopologyChanged)));
}
