//! GNOME's compositor, through the real portal and its real dialog.

use handrail_testkit::person::Colour;
use handrail_testkit::processes::{self, Signal};
use handrail_testkit::{Agent, Compositor, wait_until};
use serde_json::{Value, json};

use crate::{Scene, TEXT, rig, see, share, start, typing};

const ESCAPE: u8 = 9;

fn attended() -> Scene {
    Scene::attended(Compositor::mutter())
}

/// Those of the person, and of the portal.
fn casts(scene: &Scene) -> usize {
    let words =
        "gdbus introspect --session -d org.gnome.Mutter.ScreenCast -o /org/gnome/Mutter/ScreenCast/Session";
    let listing = scene.compositor.command(&words.split(' ').collect::<Vec<_>>()).output().unwrap().stdout;
    String::from_utf8(listing).unwrap().matches("node u").count()
}

fn only_session(scene: &Scene) -> Value {
    scene.rig.json(&["status"])["sessions"][0].clone()
}

#[test]
fn mutter_passes_the_conformance_suite_short_of_full_access() {
    let scene = attended();
    std::thread::scope(|threads| {
        threads.spawn(|| share(scene.person()));
        assert_eq!(scene.self_test(), "No permit");
    });
}

#[test]
fn a_file_is_edited_and_saved_after_both_consents_and_stop_ends_the_sharing() {
    let mut scene = attended();
    scene.compositor.run(&["mousepad"]);
    wait_until("Mousepad shows", || scene.person().look_for(Colour::White).is_some());
    let (mut mcp, person) = (scene.client(), scene.person());
    let call = mcp.begin("computer_session", start());
    // Out of the way of Mousepad's dialog.
    let [x, y] = person.find(Colour::Green);
    person.move_to([x, y - 80]);
    person.button(true);
    let mut corners = [[1230, 300], [1231, 300]].into_iter().cycle();
    person.move_to([x + 20, y - 80]);
    wait_until("the prompt has moved", || {
        person.move_to(corners.next().unwrap());
        person.find(Colour::Green)[0] > 900
    });
    person.button(false);
    person.keep_picture("gnome-prompt");
    person.choose(Colour::Green);
    person.find(Colour::Adwaita);
    person.keep_picture("gnome-dialog");
    assert_eq!((&only_session(&scene)["state"], casts(&scene)), (&json!("awaiting_consent"), 1));
    share(person);

    person.choose(Colour::Green);
    let mut agent = Agent::started(mcp, call);
    let seen = see(&mut agent, "textbox");
    assert!(
        !seen.tree.contains('@') && seen.window("Mousepad")["box"].is_null(),
        "no place is made up: {seen:?}"
    );
    scene.save_in_mousepad(&mut agent);
    person.keep_picture("gnome-saved");

    person.choose(Colour::Red);
    let status = scene.rig.wait_for_state(&agent.session, "closed");
    assert_eq!(
        (&status["state_reason"], &status["cleanup"]["complete"]),
        (&json!("user_stopped"), &json!(true))
    );
    wait_until("the portal shares no more", || casts(&scene) == 1);
}

#[test]
fn what_the_rules_cannot_be_kept_for_is_refused_by_name_and_pictures_follow_the_screen() {
    let mut scene = attended();
    let mut probe = scene.compositor.open_probe();
    probe.run_until("add_counter", json!([]), "drawn");
    let mut agent = scene.agent_seeing("Count is 1.");
    let status = agent.op("status").json;
    assert_eq!(
        status["capabilities"],
        json!(["wait", "press", "append_text", "select", "menu", "set_value"])
    );
    agent
        .act(typing("x"))
        .refused_with("unsupported_operation")
        .naming("type is not offered")
        .naming("append_text");
    agent
        .act(json!([{"action": "focus", "window": "w1"}]))
        .refused_with("unsupported_operation")
        .naming("focus is not offered");
    let full = json!({"op": "start", "desktop": "attached", "access": "full"});
    scene.client().call("computer_session", full).fails_with("unsupported_operation");
    scene.client().call("computer_session", start()).fails_with("desktop_busy");

    agent.act(json!([{"action": "press", "name": "Count", "expect": {"name": "Count is 2."}}])).ok();

    wait_until("it is pictured", || {
        agent.observe(json!({"max_size": 1400})).pixels().1.contains(&[0xc9, 0, 2])
    });
    scene.person().move_to([1390, 890]);
    wait_until("the pointer is told", || {
        agent.observe(json!({"max_size": 1400})).json["observation"]["cursor"] == json!([1390, 890])
    });

    scene.rig.write("home/config.toml", "[policy]\nblocked-urls = [\"bank.example\"]\n");
    assert!(agent.observe(json!({})).fails_with("unsupported_operation").json["observation"].is_null());
}

#[test]
fn each_session_asks_the_system_again_and_cancelling_its_dialog_denies() {
    let (scene, mut agent, _probe) = attended().with_probe();
    agent.op("stop").ok();
    wait_until("the indicator has gone", || scene.person().look_for(Colour::Red).is_none());
    let mut mcp = scene.client();
    let call = mcp.begin("computer_session", start());
    scene.person().choose(Colour::Green);
    let [x, y] = scene.person().find(Colour::Adwaita);
    // A click on its title gives it the focus.
    scene.person().click([x - 100, y]);
    scene.person().press(&[ESCAPE]);
    mcp.finish(call).fails_with("consent_denied");
}

#[test]
fn closing_the_portal_s_session_is_a_stop() {
    // Without PipeWire, mutter closes the session as GNOME Shell's button has it do, and the portal says so.
    for victim in ["pipewire", "org.freedesktop.impl.portal.desktop.gnome", "org.freedesktop.portal.Desktop"]
    {
        let (scene, mut agent, _probe) = attended().with_probe();
        let pipewire = || processes::listener_of(&scene.compositor.home().join("pipewire-0"));
        if victim == "pipewire" { pipewire() } else { scene.compositor.owner_of(victim) }
            .signal(Signal::TERM);
        assert_eq!(
            scene.rig.wait_for_state(&agent.session, "closed")["state_reason"],
            "user_stopped",
            "{victim}"
        );
        agent.mcp.call("computer_session", start()).fails_with("user_stopped");
    }
}

#[test]
fn a_covered_indicator_pauses_the_session() {
    let (scene, agent, mut probe) = attended().with_probe();
    probe.run("cover_screen", json!([]));
    scene.person().click([700, 20]);
    assert_eq!(scene.rig.wait_for_state(&agent.session, "paused")["state_reason"], "indicator_lost");
}

#[test]
fn a_lent_screen_is_edited_and_the_person_s_key_pauses_a_batch_in_their_window() {
    let (mut scene, hub) = (attended(), rig().listening(&[]));
    let mut probe = scene.compositor.open_probe();
    let (_lender, mut agent) = scene.lend_to(&hub);
    let append = json!([{"action": "append_text", "name": "Note", "text": TEXT}]);
    see(&mut agent, "Note");
    agent.act(append).ok();
    assert_eq!(probe.state()["note"], TEXT);

    let until_agreed = json!([{"action": "set_value", "name": "Name", "text": "x", "expect": {"name": "Agree", "checked": true}}]);
    let call = agent.begin_act(until_agreed);
    wait_until("the batch runs", || probe.state()["name"] == "x");
    wait_until("it is paused", || {
        scene.person().press(&[handrail_testkit::person::CONTROL]);
        only_session(&scene)["state"] == "paused"
    });
    agent.finish(call).fails_with("user_intervened");
}
