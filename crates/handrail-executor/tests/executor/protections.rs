//! What is left to the person: sensitive controls, windows that are off limits, and blocked pages.

use handrail_contract::Reason;
use handrail_desktop::Role;
use handrail_executor::ports::LeaseEvent;
use handrail_fake::{FakeElement, FakeWindow, sample_form};
use serde_json::json;

use crate::support::{CLIENT_PID, Session};

#[test]
fn a_destructive_button_is_refused_however_it_is_reached() {
    let session = Session::with_form();
    let point = session.screen.centre_of("Delete account");
    session.screen.update(|state| state.focus_element("Delete account"));
    for action in [
        json!({"action": "press", "name": "Delete account"}),
        json!({"action": "click", "name": "Delete account"}),
        json!({"action": "click", "x": point.x, "y": point.y}),
        json!({"action": "key", "keys": "enter"}),
        json!({"action": "type", "text": " "}),
    ] {
        session.assert_refused(json!([action]), Reason::PersonRequired);
    }
    assert!(session.lease.events.lock().contains(&LeaseEvent::PersonRequired));
}

#[test]
fn typing_stops_where_a_tab_leads_into_a_password_field() {
    let session = Session::with_form();
    let outcome = session.try_act(json!([{"action": "type", "text": "me\tsecret"}]));
    assert_eq!(outcome.failure.unwrap().reason, Reason::SecureInput);
    assert_eq!(outcome.receipt.steps[0].sent, Some(3));
    assert_eq!(session.screen.value("Password"), "");
}

#[test]
fn the_program_that_runs_the_agent_takes_no_input() {
    let session = Session::with_window(sample_form().with_pid(CLIENT_PID));
    session.assert_refused(json!([{"action": "press", "name": "Save"}]), Reason::AccessDenied);
    session.assert_refused(json!([{"action": "type", "text": "y"}]), Reason::AccessDenied);
}

#[test]
fn the_agent_cannot_press_the_stop_shortcut() {
    let session = Session::with_form();
    session.assert_refused(json!([{"action": "key", "keys": "ctrl+alt+end"}]), Reason::AccessDenied);
}

#[test]
fn a_blocked_page_in_any_window_is_neither_delivered_nor_acted_beside() {
    let mut session = Session::with_form();
    session.lease.policy.blocked_urls = vec!["bank.example".into()];
    let page =
        FakeElement::new(Role::Document, "Bank").at(0, 0, 200, 200).with_url("https://www.bank.example/");
    session.screen.open(FakeWindow::new("Bank").at(600, 0, 200, 200).with(page));
    session.screen.update(|state| state.activate(session.window));

    session.assert_refused(json!([{"action": "type", "text": "a"}]), Reason::BlockedUrl);
    session.lease.events.lock().clear();
    assert_eq!(session.try_observe(json!({})).unwrap_err().reason, Reason::BlockedUrl);
}
