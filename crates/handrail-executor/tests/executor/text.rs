//! Text gets into a field by one way or another, and the step says which way and what came of it.

use handrail_contract::{Access, Effect, Method, Reason};
use handrail_desktop::Role;
use handrail_fake::{FakeElement, FakeWindow, sample_form};
use serde_json::json;

use crate::support::Session;

/// Builds a page with a field `Title`, which has the focus, and an editor `Body`.
fn page() -> FakeWindow {
    let field = |name, y| FakeElement::new(Role::TextBox, name).at(0, y, 200, 40).with_value("old").on_page();
    FakeWindow::new("Page")
        .with(field("Title", 0).with_states(|states| states.focused = true))
        .with(field("Body", 50).with_states(|states| states.multi_line = true))
}

#[test]
fn a_pages_fields_are_typed_or_pasted_into_and_the_clipboard_comes_back() {
    let session = Session::with_window(page());
    session.screen.update(|state| state.clipboard = "the owner's".into());
    let outcome = session.try_act(json!([
        {"action": "set_value", "name": "Body", "text": "one\n  two"},
        {"action": "set_value", "name": "Title", "text": "new"},
        {"action": "paste", "text": "er"},
    ]));
    let steps: Vec<_> = outcome.receipt.steps.iter().map(|step| (step.effect, step.method)).collect();
    let verified = Some(Effect::Verified);
    assert_eq!(steps, [(verified, Some(Method::Paste)), (verified, Some(Method::Keys)), (verified, None)]);
    assert_eq!(["Title", "Body"].map(|name| session.screen.value(name)), ["newer", "one\n  two"]);
    assert_eq!(session.screen.read(|state| state.clipboard.clone()), "the owner's");
}

#[test]
fn set_value_sends_no_key_below_full_access_or_to_a_window_without_the_focus() {
    let mut session = Session::with_window(page());
    let set_title = json!([{"action": "set_value", "name": "Title", "text": "new"}]);
    session.access = Access::Semantic;
    session.assert_refused(set_title.clone(), Reason::UnsupportedOperation);

    session.access = Access::Full;
    session.screen.open(FakeWindow::new("Other").at(600, 0, 100, 100));
    session.assert_refused(set_title, Reason::FocusChanged);
}

#[test]
fn a_paste_into_a_password_field_is_refused() {
    let session = Session::with_form();
    session.screen.update(|state| state.focus_element("Password"));
    session.assert_refused(json!([{"action": "paste", "text": "secret"}]), Reason::SecureInput);
}

#[test]
fn text_that_a_field_cuts_short_is_not_submitted() {
    let session = Session::with_window(sample_form());
    session.screen.update(|state| state.element_mut("Name").max_chars = 2);
    let outcome = session.try_act(json!([{"action": "type", "text": "abc\n"}]));
    assert_eq!(outcome.failure.unwrap().reason, Reason::ExpectationFailed);
    assert_eq!(outcome.receipt.steps[0].effect, Some(Effect::NotSatisfied));
    assert!(session.pressed().is_empty());
}

#[test]
fn selecting_the_present_choice_sends_nothing() {
    let session = Session::with_form();
    assert_eq!(
        session.act(json!([{"action": "select", "name": "Colour", "option": "red"}])),
        [Effect::Verified]
    );
    assert_eq!(session.screen.read(|state| state.received.len()), 0);
}
