//! What an observation shows.

use handrail_contract::Reason;
use handrail_desktop::Role;
use handrail_fake::{FakeElement, sample_form};
use serde_json::json;

use crate::support::Session;

#[test]
fn a_picture_of_one_window_has_that_windows_size_and_coordinates() {
    let session = Session::with_form();
    let observation = session.try_observe(json!({"window": "w1"})).unwrap();
    assert_eq!([observation.width, observation.height], [400, 300]);
    assert!(observation.image.is_some());
    assert!(observation.tree.unwrap().contains("button \"Save\" @70,235"));
}

#[test]
fn find_lists_only_matches_and_reaches_off_screen() {
    let session = Session::with_window(sample_form().with(FakeElement::new(Role::Link, "Saved drafts")));
    let tree = session.try_observe(json!({"find": "SAVE", "image": false})).unwrap().tree.unwrap();
    let lines: Vec<&str> = tree.lines().map(|line| line.split_once(' ').unwrap().1).collect();
    assert_eq!(lines, ["button \"Save\" @120,285", "link \"Saved drafts\" offscreen"]);
}

#[test]
fn read_gives_a_whole_text_but_never_a_password() {
    let session = Session::with_form();
    let long = "word ".repeat(200);
    session.screen.update(|state| {
        state.element_mut("Notes").value = Some(long.clone());
        state.element_mut("Password").value = Some("hunter2".into());
    });
    let read = |name| session.try_observe(json!({"read": session.id_of(name), "image": false}));

    assert_eq!(read("Notes").unwrap().text, Some(long));
    assert_eq!(read("Password").unwrap_err().reason, Reason::SecureInput);
    assert!(!session.observe().tree.unwrap().contains("hunter2"));
}

#[test]
fn the_tree_after_an_act_is_a_settled_difference() {
    let session = Session::with_form();
    let observation = session.act_and_observe(json!([{"action": "type", "text": "x"}]));
    let tree = observation.tree.unwrap();
    let changes: Vec<&str> = tree.lines().skip(1).collect();
    assert!(observation.settled);
    assert_eq!(changes.len(), 1, "{tree}");
    assert!(changes[0].starts_with("~ ") && changes[0].ends_with("value=\"x\""), "{tree}");
}
