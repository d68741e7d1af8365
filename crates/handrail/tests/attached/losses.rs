//! Sessions pause when the screen locks, or capture or the guardian is lost.

use handrail_testkit::person::Colour;
use handrail_testkit::processes::Signal;
use serde_json::json;

use crate::{Fixture, start_arguments, typing, wait_for_state};

#[test]
fn a_locked_screen_pauses_and_shows_nothing_of_the_indicator() {
    let fixture = Fixture::attended();
    let mut agent = fixture.consented_agent("observe");
    let locker = fixture.desktop.x_server();
    locker.lock_screen();
    assert!(agent.observe(json!({})).fails_with("screen_locked").png.is_empty());
    fixture.client().call("computer_session", start_arguments("observe")).fails_with("screen_locked");
    handrail_testkit::wait_until("the lock covers the panel", || {
        fixture.person.find_button(Colour::Red).is_none()
    });
    drop(locker);
    fixture.person.click_button(Colour::Green);
    agent.observe(json!({})).ok();
}

#[test]
fn a_shell_s_own_lock_screen_pauses_too() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("observe");
    fixture.probe.run_until("play_locked_shell", json!([]), "shell_locked");
    assert_eq!(wait_for_state(&mut agent, "paused")["state_reason"], "screen_locked");
}

#[test]
fn a_change_of_scale_voids_old_coordinates() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    fixture.x_server.set_root_property("RESOURCE_MANAGER", "Xft.dpi: 192\n");
    let reply = agent.act(json!([{"action": "click", "x": 300, "y": 250}]));
    assert!(reply.is_error && reply.json["state"] == "active" && reply.json["generation"] == 2, "{reply:?}");
    fixture.probe.assert_got_no_input();
    agent.act(typing("on")).ok();
}

#[test]
fn lost_capture_and_a_lost_guardian_pause_every_session_until_resume() {
    let fixture = Fixture::unattended();
    let mut agents = [fixture.agent("full"), fixture.agent("observe")];
    fixture.desktop.server.signal(Signal::STOP);
    for agent in &mut agents {
        assert_eq!(wait_for_state(agent, "paused")["state_reason"], "capture_lost");
    }
    fixture.desktop.server.signal(Signal::CONT);
    handrail_testkit::wait_until("it is back", || {
        fixture.instance.json(&["resume"]).is_object() && !agents[0].observe(json!({})).is_error
    });

    fixture.instance.service().unwrap().descendant(1, "guardian").signal(Signal::KILL);
    for agent in &mut agents {
        assert_eq!(wait_for_state(agent, "paused")["state_reason"], "guardian_lost");
    }
    fixture.instance.json(&["resume"]);
    agents[0].observe(json!({})).ok();
    agents[0].act(typing("on")).ok();
}

#[test]
fn an_unattended_screen_that_has_blanked_is_woken() {
    let mut fixture = Fixture::attended();
    fixture.x_server.blank_screen();
    fixture.instance.serve_unattended(&fixture.desktop);
    fixture.agent("observe").latest.window("Probe");
}
