//! Pause, Resume and Stop, at the screen.

use handrail_testkit::person::{ALT, CONTROL, Colour, END};
use handrail_testkit::wait_until;
use serde_json::json;

use crate::{Fixture, read_aloud, start_arguments, wait_for_state};

#[test]
fn only_the_indicator_resumes_and_never_from_where_pause_or_stop_was() {
    let fixture = Fixture::attended();
    let mut agent = fixture.consented_agent("observe");
    let pause = fixture.person.wait_for_button(Colour::Grey);
    let stop = fixture.person.wait_for_button(Colour::Red);
    fixture.person.click(pause);
    let resume = fixture.person.wait_for_button(Colour::Green);
    assert!(resume[0] + 100 < pause[0] && pause[0] < stop[0]);
    fixture.x_server.synthetic_click(resume);
    assert!(fixture.instance.run(&["resume"]).stdout.contains("press Resume on the indicator"));
    agent.observe(json!({})).fails_with("user_paused");
    wait_until("the request shows", || read_aloud(&fixture).contains("You have been asked to resume it."));
    assert_eq!(fixture.person.find_button(Colour::Green), Some(resume));
    assert_eq!(fixture.person.find_button(Colour::Red), Some(stop));
    fixture.person.save_screenshot("paused");
    fixture.person.click_button(Colour::Green);
    agent.observe(json!({})).ok();

    fixture.x_server.synthetic_click(fixture.person.wait_for_button(Colour::Red));
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "user_stopped");
    agent.mcp.call("computer_session", start_arguments("observe")).fails_with("user_stopped");
}

#[test]
fn a_screen_reader_finds_the_prompt_and_the_indicator() {
    let fixture = Fixture::attended();
    let mut mcp = fixture.client();
    let call = mcp.begin("computer_session", start_arguments("observe"));
    wait_until("the prompt is read", || read_aloud(&fixture).contains("an AI agent asks to see your screen"));
    let prompt = read_aloud(&fixture);
    assert!(prompt.contains("lasts 60 minutes") && prompt.contains("Allow viewing"), "{prompt}");
    fixture.person.click_button(Colour::Green);
    mcp.finish(call).ok();
    wait_until("the indicator is read", || read_aloud(&fixture).contains("60 min left"));
}

#[test]
fn the_indicator_makes_way_for_the_agent_s_target() {
    let mut fixture = Fixture::attended();
    let mut agent = fixture.consented_agent("full");
    let [x, y] = fixture.person.wait_for_button(Colour::Red);
    let [target_x, target_y] = agent.observe(json!({"max_size": 1400})).ok().centre("\"OK\"");
    let shift = [x - 200 - target_x, y - 20 - target_y];
    let frame = agent.latest.window("Probe")["box"].clone();
    let corner = [frame[0].as_i64().unwrap() + shift[0], frame[1].as_i64().unwrap() + shift[1]];
    fixture.probe.run_until("move", json!(corner), "moved");
    agent.observe(json!({})).ok();
    agent.act(json!([{"action": "click", "name": "OK"}])).ok();
    assert_eq!(fixture.probe.field_of_each("pressed", "name"), json!(["OK"]));
    assert_ne!(fixture.person.wait_for_button(Colour::Red), [x, y]);
}

#[test]
fn the_stop_button_and_the_shortcut_work_in_the_middle_of_a_drag() {
    let mut fixture = Fixture::attended();
    for by_shortcut in [false, true] {
        let mut agent = fixture.consented_agent("full");
        let stop = fixture.person.wait_for_button(Colour::Red);
        fixture.begin_shift_drag(&mut agent);
        if by_shortcut {
            fixture.person.press(&[CONTROL, ALT, END]);
        } else {
            // A person's first motion pauses it, and the drag's own moves stop fighting for the pointer.
            fixture.person.move_to(stop);
            wait_for_state(&mut agent, "paused");
            fixture.person.click(fixture.person.wait_for_button(Colour::Red));
        }
        let status = wait_for_state(&mut agent, "closed");
        assert_eq!(status["state_reason"], "user_stopped");
        assert_eq!(status["cleanup"]["released"], true);
        assert_eq!(fixture.x_server.held_count(), 0);
    }
}

#[test]
fn stop_works_while_another_program_holds_the_pointer() {
    let mut fixture = Fixture::attended();
    let mut agent = fixture.consented_agent("full");
    agent
        .act(json!([{"action": "click", "name": "Canvas", "button": "right", "expect": {"name": "Blur"}}]))
        .ok();
    fixture.person.click(fixture.person.wait_for_button(Colour::Red));
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "user_stopped");
    assert_eq!(fixture.probe.field_of_each("chosen", "name"), json!([]));
}

#[test]
fn the_indicator_can_be_dragged_stays_on_top_and_is_no_target_for_the_agent() {
    let fixture = Fixture::attended();
    let mut agent = fixture.consented_agent("full");
    let [x, y] = fixture.person.wait_for_button(Colour::Red);
    fixture.person.move_to([x - 250, y]);
    fixture.person.button(true);
    fixture.person.move_to([x - 350, y + 300]);
    fixture.person.button(false);
    wait_until("it has moved", || fixture.person.find_button(Colour::Red) == Some([x - 100, y + 300]));

    agent.observe(json!({})).ok();
    agent
        .act(json!([{"action": "click", "x": (x - 100) * 1337 / 1400, "y": (y + 300) * 1337 / 1400}]))
        .refused_with("access_denied");
    fixture.x_server.cover_screen(0x123456);
    let stop = fixture.person.wait_for_button(Colour::Red);
    fixture.x_server.destroy_window_at(stop);
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "indicator_lost");
}
