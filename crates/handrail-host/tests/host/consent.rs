//! Only the person at the screen gives consent, and an agent sees only what it may.

use std::io::Cursor;

use handrail_contract::{Access, Reason, Reply, SessionState};
use handrail_core::{ObservationId, Token};
use handrail_desktop::{Monitor, Rect, Role};
use handrail_fake::{FakeElement, FakeWindow, SharingDialog};
use serde_json::json;

use crate::support::agent::{Agent, assert_refused_unseen, observation_id, succeeded};
use crate::support::editor::typed;
use crate::support::host::TestHost;
use crate::support::panel::{self, ALLOW, STOP, TICKED_MONITOR};

/// Whether any pixel in the picture of the reply's observation has this colour.
fn picture_shows(host: &TestHost, reply: &Reply, colour: [u8; 3]) -> bool {
    let id = ObservationId(observation_id(reply).into());
    let mut decoder =
        png::Decoder::new(Cursor::new(host.host.live_view.evidence(&Token::owner(), &id).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let format = reader.next_frame(&mut pixels).unwrap();
    pixels.chunks(format.color_type.samples()).any(|pixel| pixel.starts_with(&colour))
}

#[test]
fn viewing_and_input_are_allowed_separately_and_for_one_conversation() {
    let host = TestHost::attended();
    let asked = host.ask_for_screen("full");
    assert_eq!(asked.state, Some(SessionState::AwaitingConsent));
    assert!(asked.observation.is_none());
    host.resume_all();
    assert_refused_unseen(&host.observe(&asked), Reason::ConsentRequired);

    panel::click(&host.screen, ALLOW);
    let seen = succeeded(host.observe(&asked));
    assert_eq!(host.type_text(&seen, "a").reason, Some(Reason::AccessDenied));

    panel::click(&host.screen, ALLOW);
    assert_eq!(host.status(&asked).access, Some(Access::Full));
    succeeded(host.type_text(&host.observe(&asked), "b"));
    assert_eq!(typed(&host.screen), "b");
    assert!(host.screen.read(|state| state.panel.as_ref().unwrap().is_on_top));

    let other_conversation = host.agent(host.begin_call_in(Some("other"), None));
    assert_refused_unseen(&other_conversation.observe(&asked), Reason::ConsentRequired);
}

#[test]
fn deny_closes_the_session_and_removes_the_prompt() {
    let host = TestHost::attended();
    let asked = host.ask_for_screen("observe");
    panel::click(&host.screen, STOP);
    assert_refused_unseen(&host.observe(&asked), Reason::ConsentDenied);
    host.screen.wait_until(|state| state.panel.is_none());
}

#[test]
fn a_synthetic_click_neither_allows_nor_resumes_but_can_stop() {
    let host = TestHost::attended();
    let click_synthetically =
        |colour| host.screen.person().click_panel_synthetically(panel::wait_for_button(&host.screen, colour));
    let asked = host.ask_for_screen("observe");
    click_synthetically(ALLOW);
    assert_refused_unseen(&host.observe(&asked), Reason::ConsentRequired);

    panel::click(&host.screen, ALLOW);
    host.pause_all();
    // On a person's screen, the command only asks them to resume.
    host.resume_all();
    click_synthetically(ALLOW);
    assert_refused_unseen(&host.observe(&asked), Reason::UserPaused);

    click_synthetically(STOP);
    assert_refused_unseen(&host.observe(&asked), Reason::UserStopped);
}

#[test]
fn the_systems_dialog_opens_after_the_prompt_and_must_be_allowed_too() {
    let host = TestHost::attended();
    host.screen.update(|state| state.capabilities.captures_without_dialog = false);
    let asked = host.ask_for_screen("observe");
    panel::wait_for_button(&host.screen, ALLOW);
    assert_eq!(host.screen.read(|state| state.sharing_dialog), SharingDialog::NotAsked);

    panel::click(&host.screen, ALLOW);
    host.screen.wait_until(|state| state.sharing_dialog == SharingDialog::Open);
    assert_refused_unseen(&host.observe(&asked), Reason::ConsentRequired);

    host.screen.person().answer_sharing_dialog(true);
    succeeded(host.observe(&asked));
}

#[test]
fn a_monitor_that_is_not_shared_shows_neither_its_pixels_nor_its_windows() {
    let host = TestHost::attended();
    let left = Monitor { name: "LEFT".into(), area: Rect::new(0, 0, 500, 400) };
    let right = Monitor { name: "RIGHT".into(), area: Rect::new(500, 0, 300, 400) };
    host.screen.person().set_monitors(vec![left, right]);
    let shared_colour = host.screen.read(|state| state.windows[0].colour());
    let private = FakeWindow::new("Private diary").at(550, 50, 200, 200);
    let private_colour = private.colour();
    host.screen.open(private);

    let asked = host.ask_for_screen("observe");
    panel::wait_for_button(&host.screen, ALLOW);
    panel::click(&host.screen, TICKED_MONITOR);
    panel::click(&host.screen, ALLOW);

    let seen = succeeded(host.observe(&asked));
    assert!(!json!(seen).to_string().contains("Private diary"));
    assert!(picture_shows(&host, &seen, shared_colour));
    assert!(!picture_shows(&host, &seen, private_colour));
}

#[test]
fn a_display_that_has_a_host_refuses_a_second_one() {
    let host = TestHost::unattended();
    let second = host.successor_after_crash();
    assert_eq!(second.try_start(json!({"desktop": "attached"})).reason, Some(Reason::DesktopBusy));
}

#[test]
fn a_blocked_page_ends_the_session_unseen_and_bars_its_client() {
    let host = TestHost::attended();
    host.home.configure("[policy]\nblocked-urls = ['bank.example']");
    let started = host.start_isolated();
    let page =
        FakeElement::new(Role::Document, "Accounts").at(0, 0, 400, 300).with_url("https://bank.example/");
    host.platform.isolated(0).open(FakeWindow::new("Bank").with_app("firefox").with(page));

    assert_refused_unseen(&host.observe(&started), Reason::BlockedUrl);
    assert_eq!(host.wait_for_state(&started, SessionState::Closed).state_reason, Some(Reason::BlockedUrl));
    assert_eq!(host.try_start(json!({})).reason, Some(Reason::UserStopped));
}

#[test]
fn a_blocked_page_counts_as_soon_as_one_pixel_of_it_is_on_a_shared_monitor() {
    let host = TestHost::attended();
    host.home.configure("[policy]\nblocked-urls = ['bank.example']");
    let left = Monitor { name: "LEFT".into(), area: Rect::new(0, 0, 500, 400) };
    let right = Monitor { name: "RIGHT".into(), area: Rect::new(500, 0, 300, 400) };
    host.screen.person().set_monitors(vec![left, right]);
    let open_bank_at = |x| {
        let page =
            FakeElement::new(Role::Document, "Accounts").at(0, 0, 200, 200).with_url("https://bank.example/");
        host.screen.open(FakeWindow::new("Bank").with_app("firefox").at(x, 50, 200, 200).with(page));
    };
    let asked = host.ask_for_screen("observe");
    panel::wait_for_button(&host.screen, ALLOW);
    panel::click(&host.screen, TICKED_MONITOR);
    panel::click(&host.screen, ALLOW);

    open_bank_at(500);
    succeeded(host.observe(&asked));
    open_bank_at(499);
    assert_refused_unseen(&host.observe(&asked), Reason::BlockedUrl);
}
