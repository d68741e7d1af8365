//! A person watches an isolated desktop, and takes it over from its agent.

use handrail_contract::{Action, Reason, SessionState};
use handrail_core::{NewToken, ObservationId, Token, TokenRole};
use handrail_fake::FakeWindow;
use handrail_host::{DesktopView as _, PersonInput};
use serde_json::json;

use crate::support::agent::{Agent, assert_refused_unseen, observation_id, session_id, succeeded};
use crate::support::editor::typed;
use crate::support::host::{TestHost, interrupt_typing};

#[test]
fn a_frame_is_sent_only_when_the_screen_has_changed_and_never_after_a_stop() {
    let host = TestHost::attended();
    let id = session_id(&host.start_isolated());
    let frame = |seen| host.host.live_view.frame(&host.begin_call(), &Token::owner(), &id, seen);

    let (revision, picture) = frame(None).unwrap();
    assert!(picture.is_some());
    assert!(frame(Some(revision)).unwrap().1.is_none());
    host.platform.isolated(0).open(FakeWindow::new("Another"));
    assert!(frame(Some(revision)).unwrap().1.is_some());

    host.stop_all();
    assert_eq!(frame(None).unwrap_err().reason, Reason::UserStopped);
}

#[test]
fn each_viewer_gets_only_the_parts_that_it_has_not_seen() {
    let host = TestHost::attended();
    let id = session_id(&host.start_isolated());
    let changes = |seen| host.host.live_view.changes(&host.begin_call(), &Token::owner(), &id, seen);

    let first = changes(0).unwrap();
    assert_eq!(first.patches.iter().map(|patch| [patch.x, patch.y]).collect::<Vec<_>>(), [[0, 0]]);
    assert!(changes(first.version).unwrap().patches.is_empty());
    host.platform.isolated(0).open(FakeWindow::new("Another"));
    let second = changes(first.version).unwrap();
    assert!(!second.patches.is_empty());
    assert_eq!(changes(first.version).unwrap().patches.len(), second.patches.len(), "a second viewer");
    assert_eq!(changes(second.version + 1).unwrap_err().reason, Reason::InvalidRequest);
}

#[test]
fn a_takeover_ends_the_agents_typing_and_only_then_passes_the_persons_input_on() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    let id = session_id(&started);
    let desktop = host.platform.isolated(0);
    let live_view = &host.host.live_view;
    let actions: Vec<Action> = serde_json::from_value(json!([{"action": "type", "text": "p"}])).unwrap();
    let input = PersonInput::Actions(actions);
    let send = |generation| {
        live_view.send_input(&host.begin_call(), &Token::owner(), &id, generation, input.clone())
    };
    let first_generation = started.generation.unwrap();
    assert_eq!(send(first_generation).unwrap_err().reason, Reason::DesktopBusy);

    let take_over = || {
        live_view.take_over(&host.begin_call(), &Token::owner(), &id, None).unwrap();
    };
    let reply = interrupt_typing(&host, &desktop, &started, take_over);
    assert_refused_unseen(&reply, Reason::UserIntervened);
    assert_eq!(reply.state, Some(SessionState::Paused));
    assert_eq!(send(first_generation).unwrap_err().reason, Reason::StaleGeneration);
    send(reply.generation.unwrap()).unwrap();

    host.resume_all();
    assert_eq!(host.observe(&started).reason, Some(Reason::UserIntervened), "a person may be typing");
    host.host.owner.resume(&Token::owner(), Some(&id)).unwrap();
    assert_eq!(send(reply.generation.unwrap()).unwrap_err().reason, Reason::DesktopBusy);
    succeeded(host.observe(&started));
    assert_eq!(typed(&desktop), "abcp");
}

#[test]
fn an_admin_who_may_not_watch_gets_no_frame_evidence_or_takeover() {
    let host = TestHost::attended();
    let started = host.start_isolated();
    let id = session_id(&started);
    let observation = ObservationId(observation_id(&started).into());
    let request = NewToken {
        name: "admin".into(),
        role: TokenRole::Admin,
        machines: Vec::new(),
        watch: false,
        max_sessions: None,
    };
    let admin = request.into_token("1").unwrap();
    let live_view = &host.host.live_view;

    assert_eq!(
        live_view.frame(&host.begin_call(), &admin, &id, None).unwrap_err().reason,
        Reason::AccessDenied
    );
    assert_eq!(live_view.evidence(&admin, &observation).unwrap_err().reason, Reason::AccessDenied);
    assert_eq!(
        live_view.take_over(&host.begin_call(), &admin, &id, None).unwrap_err().reason,
        Reason::AccessDenied
    );
}

#[test]
fn the_owners_screen_cannot_be_watched() {
    let host = TestHost::unattended();
    let id = session_id(&host.start_attached());
    let refusal = host.host.live_view.frame(&host.begin_call(), &Token::owner(), &id, None).unwrap_err();
    assert_eq!(refusal.reason, Reason::UnsupportedOperation);
}
