//! GNOME's compositor, through the real portal and its real dialog.

use handrail_testkit::person::{Colour, ESCAPE};
use handrail_testkit::processes::{Process, Signal};
use handrail_testkit::{Compositor, McpAgent, wait_until};
use serde_json::{Value, json};

use crate::{Fixture, TEXT, click_share, new_instance, start_arguments, typing, wait_for_tree};

/// Starts mutter with a simulated person at it.
fn attended_mutter() -> Fixture {
    Fixture::attended(Compositor::mutter())
}

/// Returns how many screen casts mutter runs: the simulated person's own, and the portal's.
fn count_screen_casts(fixture: &Fixture) -> usize {
    let words =
        "gdbus introspect --session -d org.gnome.Mutter.ScreenCast -o /org/gnome/Mutter/ScreenCast/Session";
    let listing = fixture.compositor.command(&words.split(' ').collect::<Vec<_>>()).output().unwrap().stdout;
    String::from_utf8(listing).unwrap().matches("node u").count()
}

/// Returns the status of the only session.
fn only_session_status(fixture: &Fixture) -> Value {
    fixture.instance.json(&["status"])["sessions"][0].clone()
}

#[test]
fn mutter_passes_the_conformance_suite_short_of_full_access() {
    let fixture = attended_mutter();
    std::thread::scope(|threads| {
        threads.spawn(|| click_share(fixture.person()));
        assert_eq!(fixture.run_self_test(), "No permit");
    });
}

#[test]
fn a_file_is_edited_and_saved_after_both_consents_and_stop_ends_the_sharing() {
    let mut fixture = attended_mutter();
    fixture.compositor.run(&["mousepad"]);
    wait_until("Mousepad shows", || fixture.person().find_button(Colour::White).is_some());
    let mut mcp = fixture.client();
    let person = fixture.person();
    let call = mcp.begin("computer_session", start_arguments());
    // Out of the way of Mousepad's dialog.
    let [x, y] = person.wait_for_button(Colour::Green);
    person.move_to([x, y - 80]);
    person.button(true);
    let mut corners = [[1230, 300], [1231, 300]].into_iter().cycle();
    person.move_to([x + 20, y - 80]);
    wait_until("the prompt has moved", || {
        person.move_to(corners.next().unwrap());
        person.wait_for_button(Colour::Green)[0] > 900
    });
    person.button(false);
    person.save_screenshot("gnome-prompt");
    person.click_button(Colour::Green);
    person.wait_for_button(Colour::Adwaita);
    person.save_screenshot("gnome-dialog");
    assert_eq!(only_session_status(&fixture)["state"], "awaiting_consent");
    assert_eq!(count_screen_casts(&fixture), 1);
    click_share(person);

    person.click_button(Colour::Green);
    let mut agent = McpAgent::finish_start(mcp, call);
    let observed = wait_for_tree(&mut agent, "textbox");
    assert!(
        !observed.tree.contains('@') && observed.window("Mousepad")["box"].is_null(),
        "no place is made up: {observed:?}"
    );
    fixture.save_in_mousepad(&mut agent);
    person.save_screenshot("gnome-saved");

    person.click_button(Colour::Red);
    let status = fixture.instance.wait_for_state(&agent.session, "closed");
    assert_eq!(status["state_reason"], "user_stopped");
    assert_eq!(status["cleanup"]["complete"], true);
    wait_until("the portal shares no more", || count_screen_casts(&fixture) == 1);
}

#[test]
fn what_the_rules_cannot_be_kept_for_is_refused_by_name_and_pictures_follow_the_screen() {
    let mut fixture = attended_mutter();
    let mut probe = fixture.compositor.open_probe();
    probe.run_until("add_counter", json!([]), "drawn");
    let mut agent = fixture.start_agent_and_wait_for("Count is 1.");
    let status = agent.session_op("status").json;
    assert_eq!(
        status["capabilities"],
        json!(["wait", "press", "append_text", "select", "menu", "set_value", "launch"])
    );
    agent
        .act(typing("x"))
        .refused_with("unsupported_operation")
        .detail_contains("type is not offered")
        .detail_contains("append_text");
    agent
        .act(json!([{"action": "focus", "window": "w1"}]))
        .refused_with("unsupported_operation")
        .detail_contains("focus is not offered");
    let full = json!({"op": "start", "desktop": "attached", "access": "full"});
    fixture.client().call("computer_session", full).fails_with("unsupported_operation");
    fixture.client().call("computer_session", start_arguments()).fails_with("desktop_busy");

    agent.act(json!([{"action": "press", "name": "Count", "expect": {"name": "Count is 2."}}])).ok();

    wait_until("it is pictured", || {
        agent.observe(json!({"max_size": 1400})).pixels().1.contains(&[0xc9, 0, 2])
    });
    fixture.person().move_to([1390, 890]);
    wait_until("the pointer is told", || {
        agent.observe(json!({"max_size": 1400})).json["observation"]["cursor"] == json!([1390, 890])
    });

    fixture.instance.write("home/config.toml", "[policy]\nblocked-urls = [\"bank.example\"]\n");
    assert!(agent.observe(json!({})).fails_with("unsupported_operation").json["observation"].is_null());
}

#[test]
fn each_session_asks_the_system_again_and_cancelling_its_dialog_denies() {
    let (fixture, mut agent, _probe) = attended_mutter().with_probe();
    agent.session_op("stop").ok();
    wait_until("the indicator has gone", || fixture.person().find_button(Colour::Red).is_none());
    let mut mcp = fixture.client();
    let call = mcp.begin("computer_session", start_arguments());
    fixture.person().click_button(Colour::Green);
    let [x, y] = fixture.person().wait_for_button(Colour::Adwaita);
    // An answer within 0.3 s is no person's, and is taken for a dialog that has failed to open.
    std::thread::sleep(std::time::Duration::from_millis(400));
    // A click on its title gives it the focus.
    fixture.person().click([x - 100, y]);
    fixture.person().press(&[ESCAPE]);
    mcp.finish(call).fails_with("consent_denied");
}

#[test]
fn closing_the_portal_s_session_is_a_stop() {
    // Without PipeWire, mutter closes the session as GNOME Shell's button has it do, and the portal says so.
    for program in ["pipewire", "org.freedesktop.impl.portal.desktop.gnome", "org.freedesktop.portal.Desktop"]
    {
        let (fixture, mut agent, _probe) = attended_mutter().with_probe();
        let process = if program == "pipewire" {
            Process::from_listener(&fixture.compositor.home().join("pipewire-0"))
        } else {
            fixture.compositor.bus_name_owner(program)
        };
        process.signal(Signal::TERM);
        assert_eq!(
            fixture.instance.wait_for_state(&agent.session, "closed")["state_reason"],
            "user_stopped",
            "{program}"
        );
        agent.mcp.call("computer_session", start_arguments()).fails_with("user_stopped");
    }
}

#[test]
fn a_covered_indicator_pauses_the_session() {
    let (fixture, agent, mut probe) = attended_mutter().with_probe();
    probe.run("cover_screen", json!([]));
    fixture.person().click([700, 20]);
    assert_eq!(fixture.instance.wait_for_state(&agent.session, "paused")["state_reason"], "indicator_lost");
}

#[test]
fn a_lent_screen_is_edited_and_the_person_s_key_pauses_a_batch_in_their_window() {
    let mut fixture = attended_mutter();
    let hub = new_instance().serving_http(&[]);
    let mut probe = fixture.compositor.open_probe();
    let (_lender, mut agent) = fixture.lend_to(&hub);
    let append = json!([{"action": "append_text", "name": "Note", "text": TEXT}]);
    wait_for_tree(&mut agent, "Note");
    agent.act(append).ok();
    assert_eq!(probe.state()["note"], TEXT);

    let until_agreed = json!([{"action": "set_value", "name": "Name", "text": "x", "expect": {"name": "Agree", "checked": true}}]);
    let call = agent.begin_act(until_agreed);
    wait_until("the batch runs", || probe.state()["name"] == "x");
    wait_until("it is paused", || {
        fixture.person().press(&[handrail_testkit::person::CONTROL]);
        only_session_status(&fixture)["state"] == "paused"
    });
    agent.finish(call).fails_with("user_intervened");
}
