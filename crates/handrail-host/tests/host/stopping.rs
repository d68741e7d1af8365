//! Stop, Pause and every loss fence a session at once, and a Stop is remembered.

use std::thread;

use handrail_contract::{Access, InputOutcome, Reason, ReceiptStatus, Reply, SessionState};
use handrail_core::{Principal, Token};
use handrail_desktop::{Point, Rect, SeatEvent};
use handrail_fake::AppBehaviour;
use serde_json::json;

use crate::support::agent::{Agent, assert_refused_unseen, observation_id, receipt, session_id, succeeded};
use crate::support::editor::{TITLE, typed};
use crate::support::host::{TestHost, interrupt_typing};

/// Asserts that [`interrupt_typing`] ended for this reason, with no further key sent and none left down.
#[track_caller]
fn assert_cut_short(host: &TestHost, reply: &Reply, reason: Reason) {
    assert_eq!(typed(&host.screen), "abc");
    assert_eq!(host.screen.read(|state| state.held.clone()), []);
    assert_eq!(reply.reason, Some(reason));
    assert_eq!(receipt(reply).status, ReceiptStatus::Interrupted);
    assert_eq!(receipt(reply).input_outcome, InputOutcome::ReleasedVerified);
}

#[test]
fn stop_ends_typing_at_once_and_leaves_the_owners_windows_open() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let reply = interrupt_typing(&host, &host.screen, &started, || drop(host.stop_all()));
    assert_cut_short(&host, &reply, Reason::UserStopped);
    assert_refused_unseen(&reply, Reason::UserStopped);

    let status = host.status(&started);
    assert_eq!(status.state, Some(SessionState::Closed));
    assert_eq!(status.cleanup.unwrap().complete, Some(true));
    assert!(host.screen.read(|state| state.window_titled(TITLE).is_some()));
    assert_refused_unseen(&host.observe(&started), Reason::UserStopped);
}

#[test]
fn the_stop_shortcut_ends_typing_at_once() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let reply =
        interrupt_typing(&host, &host.screen, &started, || host.screen.person().press_stop_shortcut());
    assert_cut_short(&host, &reply, Reason::UserStopped);
    host.wait_for_state(&started, SessionState::Closed);
}

#[test]
fn pause_ends_typing_and_resume_needs_a_fresh_observation() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let reply = interrupt_typing(&host, &host.screen, &started, || drop(host.pause_all()));
    assert_cut_short(&host, &reply, Reason::UserPaused);
    assert_refused_unseen(&host.observe(&started), Reason::UserPaused);

    host.resume_all();
    let before_second_pause = succeeded(host.observe(&started));
    host.pause_all();
    host.resume_all();
    let refused = host.type_text(&before_second_pause, "x");
    assert_eq!(refused.reason, Some(Reason::StaleObservation));
    succeeded(host.type_text(&refused, "y"));
    assert_eq!(typed(&host.screen), "abcy");
}

#[test]
fn a_picture_that_is_due_after_a_stop_is_not_delivered() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let actions = json!([{"action": "key", "keys": "a"}, {"action": "wait", "ms": 10_000}]);
    let arguments =
        json!({"session": started.session, "observation": observation_id(&started), "actions": actions});
    thread::scope(|scope| {
        let waiting = scope.spawn(|| host.call_tool("computer_act", arguments));
        host.screen.wait_until(|state| !state.received.is_empty() && state.held.is_empty());
        host.stop_all();
        assert_refused_unseen(&waiting.join().unwrap(), Reason::UserStopped);
    });
}

#[test]
fn stop_does_not_wait_for_a_hung_application() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    host.screen.on_key(1, |screen| {
        screen.update(|state| state.set_behaviour(state.active.unwrap(), AppBehaviour::Hung));
    });
    thread::scope(|scope| {
        let typing = scope.spawn(|| host.type_text(&started, "abcdefghij"));
        host.screen.wait_until(|state| state.behaviour(state.active.unwrap()) == AppBehaviour::Hung);
        assert_eq!(host.stop_all().sessions[0].state, SessionState::Closed);
        assert_refused_unseen(&typing.join().unwrap(), Reason::UserStopped);
    });
    assert_eq!(host.screen.read(|state| state.held.clone()), []);
}

#[test]
fn a_stopped_client_starts_nothing_until_resume_even_after_a_restart() {
    let host = TestHost::attended();
    host.start_isolated();
    host.stop_all();

    let host = host.restart();
    assert_eq!(host.try_start(json!({})).reason, Some(Reason::UserStopped));
    let new_turn = host.begin_call_in(Some("chat"), Some("2"));
    assert_eq!(host.agent(new_turn).try_start(json!({})).reason, Some(Reason::UserStopped));
    assert_eq!(host.platform.isolated_count(), 1);

    host.resume_all();
    host.start_isolated();
}

#[test]
fn a_cleared_turn_never_starts_but_the_next_turn_does() {
    let host = TestHost::attended();
    host.host.owner.clear_turn(&Principal::local(), "chat".into(), "1".into()).unwrap();

    let host = host.restart();
    let cleared = host.agent(host.begin_call_in(Some("chat"), Some("1")));
    assert_eq!(cleared.try_start(json!({})).reason, Some(Reason::UserStopped));
    assert_eq!(host.platform.isolated_count(), 0);
    host.agent(host.begin_call_in(Some("chat"), Some("2"))).start_isolated();
}

#[test]
fn a_start_that_arrived_before_a_stop_does_not_come_alive() {
    let host = TestHost::attended();
    let queued = host.agent(host.begin_call());
    host.stop_all();
    assert_eq!(queued.try_start(json!({})).reason, Some(Reason::UserStopped));
    assert_eq!(host.platform.isolated_count(), 0);
}

#[test]
fn no_later_event_replaces_a_stop_as_the_sessions_reason() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    host.stop_all();
    host.host.owner.resume(&Token::owner(), Some(&session_id(&started))).unwrap();
    host.host.owner.set_enabled(false).unwrap();

    let status = host.restart().status(&started);
    assert_eq!(status.state, Some(SessionState::Closed));
    assert_eq!(status.state_reason, Some(Reason::UserStopped));
}

#[test]
fn a_cancelled_call_ends_only_its_batch() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let agent = host.agent(host.begin_call());
    let reply = interrupt_typing(&agent, &host.screen, &started, || host.host.cancel(&agent.call));
    assert_cut_short(&host, &reply, Reason::Cancelled);
    assert_eq!(succeeded(host.observe(&started)).state, Some(SessionState::Active));
}

#[test]
fn the_person_moving_the_mouse_pauses_the_session() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let move_mouse = || host.screen.person().move_pointer(Point { x: 5, y: 5 });
    let reply = interrupt_typing(&host, &host.screen, &started, move_mouse);
    assert_cut_short(&host, &reply, Reason::UserIntervened);
    assert_eq!(reply.state, Some(SessionState::Paused));
}

#[test]
fn locking_the_screen_pauses_the_session_and_unlocking_does_not_resume_it() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let reply = interrupt_typing(&host, &host.screen, &started, || host.screen.person().set_locked(true));
    assert_cut_short(&host, &reply, Reason::ScreenLocked);

    host.screen.person().set_locked(false);
    assert_refused_unseen(&host.observe(&started), Reason::ScreenLocked);
}

#[test]
fn changed_monitors_end_the_batch_and_leave_the_session_active() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let mut monitors = host.screen.read(|state| state.topology.monitors.clone());
    monitors[0].area = Rect::new(0, 0, 800, 600);
    let reply =
        interrupt_typing(&host, &host.screen, &started, || host.screen.person().set_monitors(monitors));
    assert_cut_short(&host, &reply, Reason::TopologyChanged);
    assert_eq!(succeeded(host.observe(&started)).observation.unwrap().width, 800);
}

#[test]
fn access_lowered_in_the_configuration_reaches_a_running_batch() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let reply = interrupt_typing(&host, &host.screen, &started, || {
        host.home.configure("[policy]\naccess = 'observe'");
        // Any call reads the configuration again.
        host.observe(&started);
    });
    assert_cut_short(&host, &reply, Reason::AccessDenied);

    // Raising the limit again gives nothing back.
    host.home.configure("[policy]\naccess = 'full'");
    assert_eq!(host.type_text(&host.observe(&started), "x").reason, Some(Reason::AccessDenied));
    assert_eq!(host.status(&started).access, Some(Access::Observe));
}

#[test]
fn a_lost_indicator_closes_the_session() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let reply = interrupt_typing(&host, &host.screen, &started, || host.screen.emit(SeatEvent::PanelLost));
    assert_cut_short(&host, &reply, Reason::IndicatorLost);
    host.wait_for_state(&started, SessionState::Closed);
}

#[test]
fn an_isolated_desktop_that_dies_closes_only_its_own_session() {
    let host = TestHost::attended();
    let lost = host.start_isolated();
    let other = host.start_isolated();
    host.platform.isolated(0).lose_display();

    assert_eq!(host.wait_for_state(&lost, SessionState::Closed).state_reason, Some(Reason::CaptureLost));
    succeeded(host.type_text(&other, "a"));
}

#[test]
fn disable_ends_typing_is_read_back_and_outlasts_a_restart() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let reply = interrupt_typing(&host, &host.screen, &started, || {
        let status = host.host.owner.set_enabled(false).unwrap();
        assert!(!status.enabled);
        assert_eq!(status.sessions[0].state, SessionState::Closed);
    });
    assert_cut_short(&host, &reply, Reason::Disabled);
    assert!(host.host.owner.status().revoked);

    let host = host.restart();
    assert_eq!(host.try_start(json!({})).reason, Some(Reason::Disabled));
    assert_eq!(host.status(&started).state_reason, Some(Reason::Disabled));
    host.host.owner.set_enabled(true).unwrap();
    host.start_isolated();
}

#[test]
fn a_stop_reports_on_more_sessions_than_stay_in_memory_once_closed() {
    let host = TestHost::unattended();
    host.home.configure("max-desktops = 40");
    for _ in 0..40 {
        succeeded(host.try_start(json!({})));
    }
    let stopped = host.stop_all().sessions;
    assert_eq!(stopped.iter().filter(|session| session.state == SessionState::Closed).count(), 40);
}
