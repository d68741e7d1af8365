//! Pause, Resume and Stop, at the screen.

use handrail_testkit::person::{ALT, CONTROL, Colour, END};
use handrail_testkit::wait_until;
use serde_json::json;

use crate::{Scene, start, wait_for_state};

#[test]
fn only_the_indicator_resumes_and_never_from_where_pause_or_stop_was() {
    let scene = Scene::attended();
    let mut agent = scene.consented_agent("observe");
    let (pause, stop) = (scene.person.find(Colour::Grey), scene.person.find(Colour::Red));
    scene.person.click(pause);
    let resume = scene.person.find(Colour::Green);
    assert!(resume[0] + 100 < pause[0] && pause[0] < stop[0]);
    scene.x.synthetic_click(resume);
    assert!(scene.rig.run(&["resume"]).stdout.contains("press Resume on the indicator"));
    agent.observe(json!({})).fails_with("user_paused");
    wait_until("the request shows", || scene.person.look_for(Colour::Green).is_some_and(|now| now != resume));
    scene.person.keep_picture("paused");
    scene.person.choose(Colour::Green);
    agent.observe(json!({})).ok();

    scene.x.synthetic_click(scene.person.find(Colour::Red));
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "user_stopped");
    agent.mcp.call("computer_session", start("observe")).fails_with("user_stopped");
}

#[test]
fn the_stop_button_and_the_shortcut_work_in_the_middle_of_a_drag() {
    let mut scene = Scene::attended();
    for by_shortcut in [false, true] {
        let mut agent = scene.consented_agent("full");
        let stop = scene.person.find(Colour::Red);
        scene.begin_shift_drag(&mut agent);
        if by_shortcut {
            scene.person.press(&[CONTROL, ALT, END]);
        } else {
            // A person's first motion pauses it, and the drag's own moves stop fighting for the pointer.
            scene.person.move_to(stop);
            wait_for_state(&mut agent, "paused");
            scene.person.click(scene.person.find(Colour::Red));
        }
        let status = wait_for_state(&mut agent, "closed");
        assert_eq!(
            json!([status["state_reason"], status["cleanup"]["released"], scene.x.held()]),
            json!(["user_stopped", true, 0])
        );
    }
}

#[test]
fn stop_works_while_another_program_holds_the_pointer() {
    let mut scene = Scene::attended();
    let mut agent = scene.consented_agent("full");
    agent
        .act(json!([{"action": "click", "name": "Canvas", "button": "right", "expect": {"name": "Blur"}}]))
        .ok();
    scene.person.click(scene.person.find(Colour::Red));
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "user_stopped");
    assert_eq!(scene.probe.all("chosen", "name"), json!([]));
}

#[test]
fn the_indicator_can_be_dragged_stays_on_top_and_is_no_target_for_the_agent() {
    let scene = Scene::attended();
    let mut agent = scene.consented_agent("full");
    let [x, y] = scene.person.find(Colour::Red);
    scene.person.move_to([x - 250, y]);
    scene.person.button(true);
    scene.person.move_to([x - 350, y + 300]);
    scene.person.button(false);
    wait_until("it has moved", || scene.person.look_for(Colour::Red) == Some([x - 100, y + 300]));

    agent.observe(json!({})).ok();
    agent
        .act(json!([{"action": "click", "x": (x - 100) * 1337 / 1400, "y": (y + 300) * 1337 / 1400}]))
        .refused_with("access_denied");
    scene.x.cover(0x123456);
    let stop = scene.person.find(Colour::Red);
    scene.x.destroy_window_at(stop);
    assert_eq!(wait_for_state(&mut agent, "closed")["state_reason"], "indicator_lost");
}
