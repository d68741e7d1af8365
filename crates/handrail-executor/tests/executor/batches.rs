//! A batch is checked as a whole, runs in order, and reports what really happened.

use handrail_contract::Effect::{Unverified, Verified};
use handrail_contract::{Access, InputOutcome, Reason, ReceiptStatus};
use handrail_desktop::Role;
use handrail_fake::{AppBehaviour, FakeElement, sample_dialog};
use serde_json::json;

use crate::support::Session;

/// Starts a session on the sample form, whose Save button opens the sample dialog.
fn session_where_save_asks() -> Session {
    let session = Session::with_form();
    let form = session.window;
    session.screen.on_press("Save", move |state| {
        state.open(sample_dialog(form));
    });
    session.screen.on_press("OK", |state| state.close(state.window_titled("Confirm").unwrap()));
    session
}

#[test]
fn a_fault_in_a_later_step_refuses_the_whole_batch() {
    let session = Session::with_form();
    let actions = json!([{"action": "type", "text": "a"}, {"action": "press", "element": "e999"}]);
    let detail = session.assert_refused(actions, Reason::TargetMissing);
    assert!(detail.starts_with("actions[1]"), "{detail}");
}

#[test]
fn edits_and_choices_are_read_back() {
    let session = Session::with_form();
    let effects = session.act(json!([
        {"action": "type", "text": "Ada"},
        {"action": "append_text", "name": "Name", "text": "m"},
        {"action": "set_value", "name": "Notes", "text": "one\ntwo"},
        {"action": "select", "name": "Colour", "option": "blue"},
        {"action": "menu", "items": ["File", "Export", "PDF"]},
    ]));
    assert_eq!(effects, [Verified, Verified, Verified, Verified, Unverified]);
    assert_eq!(
        ["Name", "Notes", "Colour"].map(|name| session.screen.value(name)),
        ["Adam", "one\ntwo", "Blue"]
    );
    assert_eq!(session.pressed(), ["PDF"]);
}

#[test]
fn a_disabled_menu_item_is_refused() {
    let session = Session::with_form();
    session.assert_refused(
        json!([{"action": "menu", "items": ["File", "Print"]}]),
        Reason::UnsupportedOperation,
    );
}

#[test]
fn a_batch_ends_before_a_step_would_run_in_a_window_that_the_agent_has_not_seen() {
    let session = session_where_save_asks();
    let outcome =
        session.try_act(json!([{"action": "click", "name": "Save"}, {"action": "key", "keys": "enter"}]));
    assert_eq!(outcome.failure.unwrap().reason, Reason::WindowAppeared);
    assert_eq!(outcome.receipt.status, ReceiptStatus::Interrupted);
    assert_eq!(session.pressed(), ["Save"]);
}

#[test]
fn a_batch_follows_a_dialog_that_it_expected_and_returns_to_its_parent() {
    let session = session_where_save_asks();
    session.act(json!([
        {"action": "click", "name": "Save", "expect": {"title": "confirm"}},
        {"action": "click", "name": "OK"},
        {"action": "click", "name": "Cancel"},
    ]));
    assert_eq!(session.pressed(), ["Save", "OK", "Cancel"]);
}

#[test]
fn a_name_that_a_dialog_had_too_is_not_used_in_its_parent_after_it_closed_unexpectedly() {
    let session = Session::with_form();
    let form = session.window;
    session.screen.on_press("Save", move |state| {
        let mut dialog = sample_dialog(form);
        dialog.elements.push(FakeElement::new(Role::Button, "Apply").at(210, 130, 40, 20));
        dialog.elements.push(FakeElement::new(Role::Button, "Cancel").at(260, 130, 40, 20));
        state.open(dialog);
    });
    session.screen.on_press("Apply", |state| state.close(state.window_titled("Confirm").unwrap()));
    let open = json!({"action": "press", "name": "Save", "expect": {"title": "confirm"}});
    let mut apply = json!({"action": "press", "name": "Apply"});
    let cancel = json!({"action": "press", "name": "Cancel"});
    assert_eq!(session.try_act(json!([open, apply, cancel])).failure.unwrap().reason, Reason::TargetChanged);
    assert_eq!(session.pressed(), ["Save", "Apply"]);

    apply["expect"] = json!({"title": "confirm", "gone": true});
    session.act(json!([open, apply, cancel]));
    assert_eq!(session.pressed()[2..], ["Save", "Apply", "Cancel"]);
}

#[test]
fn the_button_that_a_closed_dialog_was_named_after_opens_it_again() {
    let session = Session::with_form();
    let form = session.window;
    session.screen.on_press("Save", move |state| {
        let mut dialog = sample_dialog(form);
        dialog.elements.push(FakeElement::new(Role::Dialog, "Save").at(0, 0, 200, 100));
        dialog.elements.push(FakeElement::new(Role::Button, "Apply").at(10, 10, 40, 20));
        state.open(dialog);
    });
    session.screen.on_press("Apply", |state| state.close(state.window_titled("Confirm").unwrap()));
    let open = json!({"action": "press", "name": "Save", "expect": {"title": "confirm"}});
    session.act(json!([open, {"action": "press", "name": "Apply"}, open]));
    assert_eq!(session.pressed(), ["Save", "Apply", "Save"]);
}

#[test]
fn a_point_in_a_dialog_that_the_batch_opened_is_refused_with_the_reason() {
    let session = session_where_save_asks();
    let outcome = session.try_act(json!([
        {"action": "click", "name": "Save", "expect": {"title": "confirm"}},
        {"action": "click", "x": 250, "y": 185},
    ]));
    assert!(outcome.failure.unwrap().detail.unwrap().contains("w2 opened after the picture"));
    assert_eq!(session.pressed(), ["Save"]);
}

#[test]
fn an_expect_that_was_already_true_proves_nothing() {
    let mut session = Session::with_form();
    let press =
        json!([{"action": "press", "name": "Subscribe", "expect": {"name": "Subscribe", "checked": true}}]);
    let idle = json!([{"action": "press", "name": "Cancel", "expect": {"name": "Status", "value": "Ready"}}]);
    assert_eq!(session.act(press), [Verified]);
    assert_eq!(session.act(idle.clone()), [Unverified]);

    session.access = Access::Semantic;
    session.assert_refused(idle, Reason::AmbiguousEffect);
}

#[test]
fn a_call_that_is_never_answered_has_an_unknown_outcome() {
    let session = Session::with_form();
    session.screen.update(|state| {
        state.faults.time_out_at_once = true;
        state.set_behaviour(session.window, AppBehaviour::HangsOnCall);
    });
    let outcome = session.try_act(json!([{"action": "press", "name": "Save"}]));
    assert_eq!(outcome.failure.unwrap().reason, Reason::OutcomeUnknown);
    assert_eq!(outcome.receipt.input_outcome, InputOutcome::ReleaseUnknown);
}

#[test]
fn a_window_is_placed_and_closed_and_both_are_read_back() {
    let session = Session::with_form();
    let place = json!([{"action": "place", "window": "w1", "box": [10, 20, 510, 420]}]);
    assert_eq!(session.act(place), [Verified]);
    assert_eq!(session.screen.read(|state| state.window(session.window).frame.width), 500);
    assert_eq!(session.act(json!([{"action": "close", "window": "w1"}])), [Verified]);
    assert!(session.screen.read(|state| state.windows.is_empty()));
}
