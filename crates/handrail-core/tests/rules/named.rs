//! Hand-written sequences for isolated sessions: observations, receipts, stopping and recovery.

use std::time::Duration;

use handrail_contract::{InputOutcome, Reason, ReceiptStatus, SessionState, limits};

use crate::world::Bearer::Owner;
use crate::world::Event::{self, *};
use crate::world::Outcome::{Done, Duplicate, Refused, Waits};
use crate::world::{Client, Outcome, World};

pub const ME: Client = Client { principal: 0, connection: 1, turn: None, via_hub: false };
pub const SEND: Event = Send { session: 0, store_works: true, released: true };
pub const END: Event = EndAct { session: 0, store_works: true };
const OBSERVE: [Event; 2] = [BeginRead(ME, 0), Deliver(0)];
const TICK: Duration = Duration::from_millis(1);

/// Returns an act of session 0. `actions` stands for the content of its batch.
pub const fn act(observation: usize, actions: u8) -> Event {
    BeginAct { client: ME, session: 0, observation, actions, points: false }
}

/// Session 0 has been shown observation 0, and then these events have all gone through.
fn after(events: &[Event]) -> World {
    let mut world = World::default();
    run(&mut world, &[Start(ME), Deliver(0)]);
    run(&mut world, events);
    world
}

/// Applies events that must all go through.
#[track_caller]
pub fn run(world: &mut World, events: &[Event]) {
    for event in events {
        assert_eq!(world.step(*event), Done, "{event:?}");
    }
}

/// Returns what the receipt of a duplicate says.
fn status_of(answer: Outcome) -> (ReceiptStatus, InputOutcome) {
    let Duplicate(receipt) = answer else { panic!("{answer:?} is no duplicate") };
    assert!(receipt.duplicate);
    (receipt.status, receipt.input_outcome)
}

/// Returns a session's state and the reason for it.
pub fn state(world: &World, session: usize) -> (SessionState, Option<Reason>) {
    (world.record(session).state, world.record(session).state_reason)
}

#[test]
fn an_act_that_sends_spends_every_observation_and_one_that_does_not_spends_none() {
    let mut world = after(&[OBSERVE[0], OBSERVE[1], act(0, 0), END, act(0, 1), SEND, END]);
    assert_eq!(world.step(act(1, 0)), Refused(Reason::StaleObservation));
}

#[test]
fn an_observation_that_began_before_an_act_ended_is_spent_by_it() {
    let [begin, deliver] = OBSERVE;
    for events in [[begin, act(0, 0), SEND, END, deliver], [act(0, 0), SEND, begin, END, deliver]] {
        let mut world = after(&events);
        assert_eq!(world.step(act(1, 0)), Refused(Reason::StaleObservation));
        run(&mut world, &[begin, deliver, act(2, 0)]);
    }
}

#[test]
fn only_the_four_newest_observations_can_be_acted_on() {
    let mut world = after(&OBSERVE.repeat(4));
    assert_eq!((world.step(act(0, 0)), world.step(act(1, 0))), (Refused(Reason::StaleObservation), Done));
}

#[test]
fn points_go_stale_before_elements_do() {
    let by_point = BeginAct { client: ME, session: 0, observation: 0, actions: 0, points: true };
    let mut world =
        after(&[AdvanceTime(limits::OBSERVATION_AGE_FOR_POINTS), by_point, END, AdvanceTime(TICK)]);
    assert_eq!(world.step(by_point), Refused(Reason::StaleObservation));
    run(
        &mut world,
        &[act(0, 0), END, AdvanceTime(limits::OBSERVATION_AGE - limits::OBSERVATION_AGE_FOR_POINTS)],
    );
    assert_eq!(world.step(act(0, 0)), Refused(Reason::StaleObservation));
}

#[test]
fn a_resend_waits_for_the_first_run_and_is_answered_even_after_a_stop() {
    let mut world = after(&[act(0, 0), SEND]);
    assert_eq!(world.step(act(0, 0)), Waits);
    run(&mut world, &[END, Stop(Owner, Some(0))]);
    assert_eq!(status_of(world.step(act(0, 0))), (ReceiptStatus::Completed, InputOutcome::ReleasedVerified));
    assert_eq!(world.step(act(0, 1)), Refused(Reason::UserStopped));
}

#[test]
fn another_principal_gets_neither_a_look_nor_a_receipt() {
    let (mut world, client) = (after(&[act(0, 0), SEND, END]), Client { principal: 1, ..ME });
    assert_eq!(world.step(BeginRead(client, 0)), Refused(Reason::NotFound));
    assert_eq!(
        world.step(BeginAct { client, session: 0, observation: 0, actions: 0, points: false }),
        Refused(Reason::NotFound)
    );
}

#[test]
fn nothing_is_permitted_before_the_intent_is_durable() {
    let unrecorded = Send { session: 0, store_works: false, released: true };
    assert_eq!(after(&[act(0, 0)]).step(unrecorded), Refused(Reason::StorageUnavailable));
}

#[test]
fn an_intent_with_no_result_is_unknown_and_its_session_may_only_look() {
    assert_eq!(status_of(after(&[act(0, 0), SEND, Crash]).step(act(0, 0))).0, ReceiptStatus::Unknown);
    let mut world = after(&[act(0, 0), SEND, EndAct { session: 0, store_works: false }]);
    run(&mut world, &OBSERVE);
    assert_eq!(world.step(act(1, 0)), Refused(Reason::OutcomeUnknown));
}

#[test]
fn what_was_sent_does_not_follow_from_why_it_ended() {
    let mut world = after(&[act(0, 0), SEND, Stop(Owner, Some(0)), END]);
    assert_eq!(
        status_of(world.step(act(0, 0))),
        (ReceiptStatus::Interrupted, InputOutcome::ReleasedVerified)
    );
    let mut world = after(&[act(0, 0), Send { session: 0, store_works: true, released: false }, SEND, END]);
    assert_eq!(status_of(world.step(act(0, 0))).1, InputOutcome::ReleaseUnknown);
    assert_eq!(state(&world, 0), (SessionState::Stopping, Some(Reason::StrandedInput)));
}

#[test]
fn stop_fences_input_and_frames_that_are_already_under_way() {
    let mut world = after(&[act(0, 0), SEND, BeginRead(ME, 0), Stop(Owner, Some(0))]);
    assert_eq!(
        (world.step(SEND), world.step(Deliver(0))),
        (Refused(Reason::UserStopped), Refused(Reason::UserStopped))
    );
}

#[test]
fn a_cancelled_call_ends_only_its_batch() {
    let mut world = after(&[act(0, 0), Cancel(0)]);
    assert_eq!(world.step(SEND), Refused(Reason::Cancelled));
    run(&mut world, &[END, act(0, 0), SEND]);
}

#[test]
fn work_from_before_a_pause_does_not_come_back_with_resume() {
    let mut world = after(&[act(0, 0), Pause(Owner, Some(0)), Resume(Owner, Some(0))]);
    assert_eq!(world.step(SEND), Refused(Reason::UserPaused));
    run(&mut world, &[END]);
    assert_eq!((world.step(act(0, 0)), world.record(0).generation), (Refused(Reason::StaleObservation), 3));
}

#[test]
fn a_turn_cleared_before_its_start_arrives_never_comes_alive() {
    let in_turn = |turn| Client { turn: Some(turn), ..ME };
    let mut world = after(&[Clear(in_turn(1)), Crash, Resume(Owner, None)]);
    assert_eq!(
        (world.step(Start(in_turn(1))), world.step(Start(in_turn(2)))),
        (Refused(Reason::UserStopped), Done)
    );
}

#[test]
fn a_stop_of_all_reaches_a_start_that_is_still_in_the_queue() {
    let (queued, later) = (Client { connection: 2, ..ME }, Client { connection: 3, ..ME });
    let mut world = after(&[AdvanceTime(Duration::from_secs(5)), Stop(Owner, None)]);
    assert_eq!(
        [QueuedStart(queued), Start(queued)].map(|start| world.step(start)),
        [const { Refused(Reason::UserStopped) }; 2]
    );
    run(&mut world, &[Start(later)]);
}

#[test]
fn stop_reaches_the_turn_now_using_a_session_that_an_earlier_turn_started() {
    let (mut world, in_turn) = (World::default(), |turn| Client { turn: Some(turn), ..ME });
    let owner_looks = BeginRead(Client { connection: 0, ..ME }, 0);
    run(
        &mut world,
        &[
            Start(in_turn(1)),
            Deliver(0),
            BeginRead(in_turn(2), 0),
            Deliver(0),
            owner_looks,
            Stop(Owner, Some(0)),
        ],
    );
    assert_eq!(
        (world.step(Start(in_turn(2))), world.step(Start(in_turn(3)))),
        (Refused(Reason::UserStopped), Done)
    );
}

#[test]
fn a_stopped_caller_that_named_no_turn_waits_for_resume_whatever_it_names_later() {
    let mut world = after(&[Stop(Owner, Some(0)), Crash]);
    assert_eq!(world.step(Start(Client { turn: Some(9), ..ME })), Refused(Reason::UserStopped));
    run(
        &mut world,
        &[Start(Client { connection: 2, ..ME }), Resume(Owner, Some(0)), Start(ME), AgentStop(2), Start(ME)],
    );
}

#[test]
fn resuming_another_session_does_not_let_a_stopped_caller_start_again() {
    let mut world = after(&[Start(ME), Stop(Owner, Some(0)), Pause(Owner, Some(1)), Resume(Owner, Some(1))]);
    assert_eq!(state(&world, 1), (SessionState::Active, None));
    assert_eq!(world.step(Start(ME)), Refused(Reason::UserStopped));
}

#[test]
fn user_stopped_outlasts_every_later_event() {
    let world = after(&[
        Stop(Owner, Some(0)),
        Disconnect(1),
        Resume(Owner, None),
        FinishCleanup { session: 0, gone: false },
        Crash,
    ]);
    assert_eq!(state(&world, 0), (SessionState::Quarantined, Some(Reason::UserStopped)));
}

#[test]
fn a_client_s_end_or_a_new_guardian_leaves_other_sessions_whole() {
    let others = [Start(Client { connection: 2, ..ME }), ReplaceGuardian(1), Disconnect(2), Disconnect(0)];
    let mut world = after(&[&[act(0, 0)], &others[..], &[SEND, ReplaceGuardian(0)]].concat());
    assert_eq!(state(&world, 1), (SessionState::Stopping, Some(Reason::ControllerLost)));
    assert_eq!((world.step(SEND), state(&world, 0).0), (Refused(Reason::GuardianLost), SessionState::Active));
}

#[test]
fn a_session_expires_when_idle_and_never_while_it_works() {
    let mut world = after(&[
        act(0, 0),
        AdvanceTime(2 * limits::SESSION_IDLE),
        END,
        AdvanceTime(limits::SESSION_IDLE - TICK),
    ]);
    assert_eq!(state(&world, 0).0, SessionState::Active);
    run(&mut world, &[AdvanceTime(TICK)]);
    assert_eq!(state(&world, 0), (SessionState::Stopping, Some(Reason::Expired)));
}

#[test]
fn recovery_needs_the_current_generation_and_absent_processes() {
    let recover = |current, gone| Recover { by: Owner, session: 0, current, gone };
    assert_eq!(after(&[]).step(recover(true, true)), Refused(Reason::RecoveryUnavailable));
    let mut world = after(&[Crash]);
    assert_eq!(world.step(recover(false, true)), Refused(Reason::StaleGeneration));
    assert_eq!(world.step(recover(true, false)), Refused(Reason::RecoveryUnavailable));
    run(&mut world, &[Start(ME), recover(true, true)]);
    assert_eq!(state(&world, 0), (SessionState::Closed, Some(Reason::ControllerLost)));
}

#[test]
fn a_revoked_token_loses_its_sessions_and_a_start_that_was_already_let_in() {
    let mut world = after(&[act(0, 0), RevokeToken(ME)]);
    assert_eq!(state(&world, 0), (SessionState::Stopping, Some(Reason::Unauthorized)));
    assert_eq!(
        [SEND, Start(ME)].map(|event| world.step(event)),
        [0, 1].map(|_| Refused(Reason::Unauthorized))
    );
}

#[test]
fn a_person_s_input_passes_only_between_take_over_and_hand_back() {
    let input = |current| TakeoverInput { by: Owner, session: 0, current };
    assert_eq!(after(&[Pause(Owner, Some(0))]).step(input(true)), Refused(Reason::DesktopBusy));
    let mut world = after(&[act(0, 0), TakeOver(Owner, 0), input(true)]);
    assert_eq!(world.step(SEND), Refused(Reason::UserIntervened));
    assert_eq!(world.step(input(false)), Refused(Reason::StaleGeneration));
    run(&mut world, &[Resume(Owner, Some(0))]);
    assert_eq!(world.step(input(true)), Refused(Reason::DesktopBusy));
}
