//! An act spends its observation, never runs twice, and shares the desktop by the rules.

use std::thread;

use handrail_contract::{InputOutcome, Reason, ReceiptStatus, SessionState};
use serde_json::json;

use crate::support::agent::{Agent, observation_id, receipt, succeeded};
use crate::support::editor::{FIELD, TITLE, typed};
use crate::support::host::TestHost;

#[test]
fn a_session_starts_observes_acts_and_ends_with_its_desktop() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    let desktop = host.platform.isolated(0);
    let observation = started.observation.as_ref().unwrap();
    assert_eq!(observation.windows[0].title, TITLE);
    assert!(observation.tree.as_ref().unwrap().contains(FIELD));

    let acted = succeeded(host.type_text(&started, "Hello"));
    assert_eq!(desktop.value(FIELD), "Hello");
    assert_eq!(receipt(&acted).input_outcome, InputOutcome::ReleasedVerified);
    assert!(acted.observation.unwrap().tree.unwrap().contains("Hello"));
    assert_eq!(typed(&host.screen), "");

    let ended =
        succeeded(host.call_tool("computer_session", json!({"op": "stop", "session": started.session})));
    assert_eq!(ended.state, Some(SessionState::Closed));
    assert!(desktop.read(|state| state.is_gone));
    // An agent that stops its own session may start another.
    host.start_isolated();
}

#[test]
fn an_act_spends_all_of_the_sessions_observations() {
    let host = TestHost::unattended();
    let first = host.start_attached();
    let second = host.observe(&first);
    succeeded(host.type_text(&second, "a"));

    assert_eq!(host.type_text(&second, "b").reason, Some(Reason::StaleObservation));
    assert_eq!(host.type_text(&first, "c").reason, Some(Reason::StaleObservation));
    assert_eq!(typed(&host.screen), "a");
}

#[test]
fn a_refusal_that_sent_nothing_spends_nothing() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let refused = host.type_text(&started, "a\u{7}");
    assert_eq!(refused.reason, Some(Reason::UnsupportedCharacter));
    assert_eq!(receipt(&refused).input_outcome, InputOutcome::NotDispatched);

    succeeded(host.type_text(&started, "b"));
    assert_eq!(typed(&host.screen), "b");
}

#[test]
fn another_sessions_observation_cannot_be_acted_on() {
    let host = TestHost::attended();
    let mut mixed = host.start_isolated();
    mixed.session = host.start_isolated().session;

    assert_eq!(host.type_text(&mixed, "a").reason, Some(Reason::StaleObservation));
    assert_eq!(typed(&host.platform.isolated(0)) + &typed(&host.platform.isolated(1)), "");
}

#[test]
fn a_resent_act_is_a_duplicate_even_after_a_stop_and_a_restart() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    let mut expected = receipt(&succeeded(host.type_text(&started, "once"))).clone();
    assert!(!expected.duplicate);
    expected.duplicate = true;

    assert_eq!(receipt(&host.type_text(&started, "once")), &expected);
    host.stop_all();
    assert_eq!(receipt(&host.type_text(&started, "once")), &expected);
    let host = host.restart();
    assert_eq!(receipt(&host.type_text(&started, "once")), &expected);
    assert_eq!(typed(&host.screen), "once");
}

#[test]
fn an_act_that_is_resent_during_its_first_run_runs_once() {
    let host = TestHost::unattended();
    let started = host.start_attached();
    thread::scope(|scope| {
        let gate = host.screen.pause_at_key(2);
        let first = scope.spawn(|| host.type_text(&started, "once"));
        gate.wait_until_reached();
        let resent = scope.spawn(|| host.type_text(&started, "once"));
        // A call that goes to the store and back gives the resend time to arrive.
        host.status(&started);
        gate.open();

        assert!(!receipt(&first.join().unwrap()).duplicate);
        let resent = resent.join().unwrap();
        assert!(receipt(&resent).duplicate);
        assert_eq!(receipt(&resent).status, ReceiptStatus::Completed);
    });
    assert_eq!(typed(&host.screen), "once");
}

#[test]
fn an_act_cut_short_by_a_crash_is_unknown_and_is_not_sent_again() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    let desktop = host.platform.isolated(0);
    thread::scope(|scope| {
        let gate = desktop.pause_at_key(1);
        scope.spawn(|| host.type_text(&started, "abc"));
        gate.wait_until_reached();

        let resent = host.successor_after_crash().type_text(&started, "abc");
        assert_eq!(resent.reason, Some(Reason::OutcomeUnknown));
        assert_eq!(receipt(&resent).status, ReceiptStatus::Unknown);
        assert_eq!(typed(&desktop), "a");
    });
}

#[test]
fn a_desktop_has_one_full_session_which_others_may_watch() {
    let host = TestHost::unattended();
    let full = host.start_attached();
    assert_eq!(host.try_start(json!({"desktop": "attached"})).reason, Some(Reason::DesktopBusy));

    let watcher = succeeded(host.try_start(json!({"desktop": "attached", "access": "observe"})));
    assert_eq!(host.type_text(&watcher, "a").reason, Some(Reason::AccessDenied));
    succeeded(host.call_tool("computer_session", json!({"op": "stop", "session": watcher.session})));

    // The watcher's end leaves the other session's observation whole.
    succeeded(host.type_text(&full, "b"));
    assert_eq!(typed(&host.screen), "b");
}

#[test]
fn a_panic_during_an_act_leaves_its_outcome_unknown_and_the_session_answering() {
    let host = TestHost::unattended();
    let field = handrail_fake::FakeElement::new(handrail_desktop::Role::Button, "Send").at(20, 40, 80, 30);
    host.screen.open(handrail_fake::FakeWindow::new("Mail").with(field));
    host.screen.on_press("Send", |_| panic!("a back end has a bug"));
    let started = host.start_attached();
    let actions = json!([{"action": "press", "name": "Send"}]);
    let act =
        json!({"session": started.session, "observation": observation_id(&started), "actions": actions});
    let outcome =
        std::thread::scope(|scope| scope.spawn(|| host.call_tool("computer_act", act.clone())).join());
    assert!(outcome.is_err());

    let again = host.call_tool("computer_act", act);
    assert_eq!((again.reason, receipt(&again).duplicate), (Some(Reason::OutcomeUnknown), true));
    assert_eq!(host.stop_all().sessions[0].state, handrail_contract::SessionState::Closed);
}
