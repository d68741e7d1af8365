//! Input goes where the agent aimed, or nowhere.

use handrail_contract::Reason;
use handrail_desktop::Role;
use handrail_fake::{AppBehaviour, FakeElement, FakeWindow, sample_dialog, sample_form};
use serde_json::{Value, json};

use crate::support::Session;

/// Builds a click at the point where an element is now.
fn click_point_of(session: &Session, name: &str) -> Value {
    let point = session.screen.centre_of(name);
    json!({"action": "click", "x": point.x, "y": point.y})
}

#[test]
fn a_click_reaches_its_target_by_name_by_id_and_by_point() {
    let session = Session::with_form();
    let by_id = json!({"action": "click", "element": session.id_of("Cancel")});
    session.act(json!([{"action": "click", "name": "save"}, by_id, click_point_of(&session, "Subscribe")]));
    assert_eq!(session.pressed(), ["Save", "Cancel", "Subscribe"]);
}

#[test]
fn a_target_is_followed_when_its_window_moves_but_a_point_is_refused() {
    let session = Session::with_form();
    let at_point = click_point_of(&session, "Save");
    session.screen.update(|state| state.window_mut(session.window).frame.x += 120);

    session.assert_refused(json!([at_point]), Reason::TargetChanged);
    session.act(json!([{"action": "click", "name": "Save"}]));
    assert_eq!(session.pressed(), ["Save"]);
}

#[test]
fn a_point_is_refused_once_another_control_is_there() {
    let session = Session::with_form();
    let at_point = click_point_of(&session, "Save");
    let cover = FakeElement::new(Role::Button, "Discard").at(0, 200, 400, 100);
    session.screen.update(|state| state.window_mut(session.window).add(cover));

    session.assert_refused(json!([at_point]), Reason::TargetChanged);
    session.assert_refused(json!([{"action": "click", "name": "Save"}]), Reason::TargetOccluded);
}

#[test]
fn a_covering_window_is_named_and_keeps_out_clicks_and_keys() {
    let session = Session::with_form();
    session.screen.open(FakeWindow::new("Other").at(0, 0, 800, 600));

    let detail = session.assert_refused(json!([{"action": "click", "name": "Save"}]), Reason::TargetOccluded);
    assert!(detail.contains("w2"), "{detail}");
    session.assert_refused(json!([{"action": "type", "text": "a"}]), Reason::FocusChanged);
}

#[test]
fn a_modal_dialog_keeps_out_even_accessibility_calls() {
    let session = Session::with_form();
    session.screen.open(sample_dialog(session.window));
    session.assert_refused(json!([{"action": "press", "name": "Save"}]), Reason::TargetOccluded);
}

#[test]
fn two_matches_are_refused_with_their_ids_and_each_id_works() {
    let second = FakeElement::new(Role::Button, "Save").at(240, 120, 100, 30);
    let session = Session::with_window(sample_form().with(second));
    let first = session.id_of("Save");

    let detail =
        session.assert_refused(json!([{"action": "click", "name": "Save"}]), Reason::AmbiguousTarget);
    assert!(detail.contains(&first), "{detail}");
    session.act(json!([{"action": "click", "element": first}]));
    assert_eq!(session.pressed(), ["Save"]);
}

#[test]
fn an_id_does_not_pass_to_a_look_alike() {
    let session = Session::with_form();
    let id = session.id_of("Save");
    session.screen.update(|state| {
        state.remove_element("Save");
        state.window_mut(session.window).add(FakeElement::new(Role::Button, "Save").at(20, 220, 100, 30));
    });
    session.assert_refused(json!([{"action": "press", "element": id}]), Reason::TargetMissing);
}

#[test]
fn nothing_is_queued_for_an_application_that_hangs() {
    let session = Session::with_form();
    session.screen.update(|state| {
        state.faults.time_out_at_once = true;
        state.set_behaviour(session.window, AppBehaviour::Hung);
    });
    session.assert_refused(json!([{"action": "type", "text": "a"}]), Reason::AppUnresponsive);
    assert_eq!(session.screen.read(|state| state.queued_events()), 0);
}

#[test]
fn a_target_that_is_scrolled_away_is_brought_into_view_first() {
    let far = FakeElement::new(Role::Button, "Far").scrolled_away_from(240, 120, 100, 30);
    let session = Session::with_window(sample_form().with(far).with(FakeElement::new(Role::Button, "Lost")));
    session.assert_refused(json!([{"action": "click", "name": "Lost"}]), Reason::TargetMissing);
    session.act(json!([{"action": "click", "name": "Far"}]));
    assert_eq!(session.pressed(), ["Far"]);
}

#[test]
fn a_partly_covered_target_is_clicked_where_the_hit_test_finds_it() {
    let cover = |width| FakeElement::new(Role::Group, "Banner").at(0, 0, width, 50).on_page();
    let page = |width| {
        FakeWindow::new("Page")
            .with(FakeElement::new(Role::Button, "Go").at(0, 0, 200, 50).on_page())
            .with(cover(width))
    };
    let session = Session::with_window(page(150));
    session.act(json!([{"action": "click", "name": "Go"}]));
    assert_eq!(session.pressed(), ["Go"]);

    let session = Session::with_window(page(200));
    let detail = session.assert_refused(json!([{"action": "click", "name": "Go"}]), Reason::TargetOccluded);
    assert!(detail.contains(&format!("{} covers", session.id_of("Banner"))), "{detail}");
}

#[test]
fn a_click_is_refused_on_a_disabled_control_and_beside_an_open_menu() {
    let session = Session::with_form();
    session.screen.update(|state| state.element_mut("Save").states.disabled = true);
    session.assert_refused(json!([{"action": "click", "name": "Save"}]), Reason::UnsupportedOperation);

    session.act(json!([{"action": "click", "name": "File"}]));
    session.assert_refused(json!([{"action": "click", "name": "Cancel"}]), Reason::TargetOccluded);
}

#[test]
fn a_role_alone_is_a_target_if_one_element_has_it() {
    let session = Session::with_form();
    session.assert_refused(json!([{"action": "click", "role": "button"}]), Reason::AmbiguousTarget);
    session.act(json!([{"action": "click", "role": "checkbox"}]));
    assert_eq!(session.pressed(), ["Subscribe"]);
}
