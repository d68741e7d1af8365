//! KDE on Wayland, which offers semantic access.

use handrail_testkit::person::{CONTROL, Colour, ESCAPE, SUPER};
use handrail_testkit::{Shell, typing, wait_until};
use serde_json::json;

use crate::everyday::let_it_ask_again;
use crate::{Fixture, observe, observe_until};

/// The X11 codes of F2 and W.
const F2: u8 = 68;
const W: u8 = 25;

#[test]
fn a_day_s_work_on_wayland_keeps_the_rules_short_of_full_access() {
    let fixture = Fixture::new(Shell::KdeWayland);
    let mut agent = fixture.consented_agent();
    agent.act(typing("x")).refused_with("unsupported_operation");
    let launched = agent.act(json!([{"action": "launch", "app": "Mousepad"}])).ok();
    let editor = launched.window("Mousepad")["id"].clone();
    agent.act(json!([{"action": "focus", "window": editor}])).ok();
    let seen = observe_until(&mut agent, "the editor shows", |seen| seen.tree.contains("textbox"));
    let [x, y] = seen.centre("textbox");
    let (width, pixels) = seen.pixels();
    assert_eq!(
        pixels[y as usize * width + x as usize],
        [255; 3],
        "the page is where the tree says: {seen:?}"
    );
    fixture.save_screenshot("indicator");
    let path = fixture.desktop.home().join("note.txt");
    agent
        .act(json!([
            {"action": "append_text", "role": "textbox", "text": "Saved on KDE"},
            {"action": "menu", "items": ["File", "Save As"], "expect": {"title": "Save As"}},
            {"action": "set_value", "name": "Name:", "role": "textbox", "text": path},
            {"action": "press", "name": "Save", "role": "button", "expect": {"title": "note.txt"}},
        ]))
        .ok();
    fixture.wait_for_file("note.txt", "Saved on KDE");

    fixture.person.press(&[CONTROL, F2]);
    observe_until(&mut agent, "the editor is marked", |seen| {
        seen.window("note.txt")["other_workspace"] == true
    });
    let back = agent.act(json!([{"action": "focus", "window": editor}])).ok();
    assert!(back.window("note.txt")["other_workspace"].is_null(), "{back:?}");

    let stop = fixture.person.wait_for_button(Colour::Red);
    fixture.person.press(&[SUPER, W]);
    // It shows there as a thumbnail, whose buttons do nothing.
    wait_until("the overview has taken the indicator", || {
        fixture.person.find_button(Colour::Red).is_some_and(|now| now != stop)
    });
    fixture.save_screenshot("overview");
    assert!(agent.observe(json!({})).fails_with("indicator_lost").png.is_empty());
    fixture.person.press(&[ESCAPE]);
    wait_until("the indicator is back", || fixture.person.find_button(Colour::Red) == Some(stop));
    fixture.person.click_button(Colour::Green);

    observe(&mut agent);
    let call = agent.begin_act(json!([
        {"action": "append_text", "role": "textbox", "text": "!"},
        {"action": "menu", "items": ["File", "Save"], "expect": {"name": "Never"}},
    ]));
    fixture.wait_for_file("note.txt", "Saved on KDE!");
    wait_until("the person's key pauses it", || {
        fixture.person.press(&[CONTROL]);
        fixture.instance.session_status(&agent.session)["state"] == "paused"
    });
    agent.finish(call).fails_with("user_intervened");

    fixture.person.click_button(Colour::Red);
    assert_eq!(fixture.instance.wait_for_state(&agent.session, "closed")["state_reason"], "user_stopped");
    let_it_ask_again(&fixture, &mut agent);
}
