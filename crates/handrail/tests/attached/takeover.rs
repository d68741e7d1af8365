//! The person's own input interrupts the agent's.

use handrail_testkit::person::{CONTROL, ENTER};
use serde_json::json;

use crate::{Fixture, typing};

#[test]
fn the_person_s_input_during_a_batch_pauses_the_session_until_they_resume() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    let call = fixture.begin_shift_drag(&mut agent);
    fixture.person.move_to([900, 700]);
    let reply = agent.finish(call).fails_with("user_intervened").json;
    assert_eq!(reply["state"], "paused");
    assert_eq!(reply["receipt"]["input_outcome"], "released_verified");
    assert_eq!(fixture.x_server.held_count(), 0);
    fixture.instance.json(&["resume"]);
    agent.observe(json!({})).ok();
    agent.act(typing("on")).ok();
    assert_eq!(fixture.probe.state()["note"], "on");
}

#[test]
fn a_key_that_the_person_holds_is_waited_for_and_is_no_fault() {
    let mut fixture = Fixture::unattended();
    fixture.person.key(CONTROL, true);
    let mut agent = fixture.agent("full");
    assert_eq!(agent.act(typing("a")).refused_with("user_intervened").json["state"], "active");
    let call = agent.begin_act(typing("plain"));
    fixture.person.key(CONTROL, false);
    agent.finish(call).ok();
    assert_eq!(fixture.probe.state()["note"], "plain");
    assert_eq!(fixture.x_server.held_count(), 0);

    fixture.person.key(CONTROL, true);
    assert_eq!(agent.session_op("stop").ok().json["cleanup"]["complete"], true);
    assert_eq!(fixture.x_server.held_count(), 1, "nothing of the person's is released");
}

#[test]
fn the_person_s_click_in_the_aimed_window_spends_the_observation() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    fixture.person.click([300, 250]);
    agent.act(typing("blind")).refused_with("stale_observation").detail_contains("person");
    agent.act(typing("seen")).ok();
    assert_eq!(fixture.probe.state()["note"], "seen");
}

#[test]
fn an_owner_who_approves_each_call_with_enter_in_a_terminal_can_finish_a_task() {
    let mut fixture = Fixture::attended();
    let mut agent = fixture.consented_agent("full");
    let window = agent.latest.window("Probe")["id"].clone();
    let mut terminal = fixture.desktop.open_probe();
    terminal.run_until("move", json!([720, 330]), "moved");
    for actions in [
        json!([{"action": "focus", "window": window}, {"action": "type", "text": "approved"}]),
        json!([{"action": "set_value", "name": "Name", "text": "Zoë"}]),
        json!([{"action": "click", "name": "OK"}]),
    ] {
        agent.observe(json!({"window": window})).ok();
        fixture.person.click([1000, 560]);
        terminal.wait_for_focus();
        // The call goes out on the press, while the key is still down.
        fixture.person.key(ENTER, true);
        let call = agent.begin_act(actions);
        fixture.person.key(ENTER, false);
        agent.finish(call).ok();
    }
    let state = fixture.probe.state();
    assert_eq!(state["note"], "approved");
    assert_eq!(state["name"], "Zoë");
    assert_eq!(fixture.probe.field_of_each("pressed", "name"), json!(["OK"]));
    assert_eq!(terminal.state()["note"], "\n\n\n");
}

#[test]
fn no_key_is_sent_into_another_program_s_grab() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("full");
    fixture.x_server.grab_keyboard();
    agent.act(json!([{"action": "type", "text": "lost"}])).refused_with("focus_changed");
    fixture.probe.assert_got_no_input();
}

#[test]
fn a_semantic_batch_yields_only_to_input_in_its_own_window() {
    let mut fixture = Fixture::unattended();
    let mut agent = fixture.agent("semantic");
    fixture.probe.run_until("open_other", json!([]), "other_focused");
    let until_told =
        |text| json!([{"action": "press", "name": "Agree", "expect": {"name": "Note", "value": text}}]);
    let call = agent.begin_act(
        json!([{"action": "focus", "window": agent.latest.window("Probe")["id"]}, until_told("go")[0]]),
    );
    fixture.probe.wait_for("toggled");
    fixture.person.click([1000, 300]);
    fixture.probe.wait_for("other_focused");
    fixture.person.press(&[ENTER]);
    fixture.probe.run("set_note", json!(["go"]));
    agent.finish(call).ok();

    agent.observe(json!({"window": agent.latest.window("Probe")["id"]})).ok();
    let call = agent.begin_act(until_told("never"));
    fixture.probe.wait_for("toggled");
    fixture.person.click([300, 250]);
    assert_eq!(agent.finish(call).fails_with("user_intervened").json["state"], "paused");
}
