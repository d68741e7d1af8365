//! A model's computer-tool calls run once, and a drag is sent whole or not at all.

use handrail_contract::{Reason, Reply};
use handrail_desktop::Point;
use handrail_fake::Event;
use handrail_host::{CallOutcome, Machine as _, PicturePolicy, VendorAction, VendorCall};
use serde_json::{Value, json};

use crate::support::agent::{Agent, receipt, session_id};
use crate::support::editor::typed;
use crate::support::host::TestHost;

/// Runs a response that has one call.
fn run(host: &TestHost, started: &Reply, id: &str, action: VendorAction) -> (Reply, CallOutcome) {
    let calls = [VendorCall { id: id.into(), actions: Ok(vec![action]) }];
    let (reply, mut outcomes) = host.host.local.run_vendor_calls(
        &host.begin_call(),
        &session_id(started),
        &calls,
        PicturePolicy::Always,
    );
    (reply, outcomes.remove(0))
}

/// Wraps one of Handrail's own actions.
fn act(action: Value) -> VendorAction {
    VendorAction::Act(serde_json::from_value(action).unwrap())
}

#[test]
fn a_drag_sends_nothing_until_its_button_comes_up() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    let desktop = host.platform.isolated(0);
    let (_, down) = run(&host, &started, "1", VendorAction::ButtonDown(Some([100.0, 120.0])));
    let (_, moved) = run(&host, &started, "2", act(json!({"action": "move", "x": 200, "y": 150})));
    assert!(matches!((down, moved), (CallOutcome::Held, CallOutcome::Held)));
    assert!(desktop.read(|state| state.received.is_empty() && state.held.is_empty()));

    let (_, up) = run(&host, &started, "3", VendorAction::ButtonUp);
    assert!(matches!(up, CallOutcome::Done), "{up:?}");
    let events = desktop.read(|state| state.events(state.windows[0].key));
    assert!(
        matches!(events.first(), Some(Event::ButtonDown { at: Point { x: 100, y: 120 }, .. })),
        "{events:?}"
    );
    assert!(
        matches!(events.last(), Some(Event::ButtonUp { at: Point { x: 200, y: 150 }, .. })),
        "{events:?}"
    );
}

#[test]
fn a_pause_drops_a_drag_that_has_begun() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    run(&host, &started, "1", VendorAction::ButtonDown(Some([100.0, 120.0])));
    host.pause_all();
    host.resume_all();
    run(&host, &started, "2", VendorAction::Screenshot);

    let (reply, _) = run(&host, &started, "3", VendorAction::ButtonUp);
    assert_eq!(reply.reason, Some(Reason::InvalidRequest));
    assert!(host.platform.isolated(0).read(|state| state.received.is_empty()));
}

#[test]
fn a_calls_id_runs_once_although_a_newer_picture_has_been_delivered() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    let type_text = |text| run(&host, &started, "1", act(json!({"action": "type", "text": text}))).0;
    assert!(!receipt(&type_text("once")).duplicate);
    assert!(receipt(&type_text("once")).duplicate);
    assert_eq!(type_text("other").reason, Some(Reason::InvalidRequest));
    assert_eq!(typed(&host.platform.isolated(0)), "once");
}
