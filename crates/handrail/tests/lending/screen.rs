use handrail_testkit::person::Colour;
use handrail_testkit::wait_until;
use serde_json::json;

use crate::{Scene, assert_duplicate, start, typing};

#[test]
fn a_file_is_edited_and_saved_at_semantic_and_raw_input_works_only_at_full() {
    let mut scene = Scene::lending("full");
    let note = scene.desk.home().join("note.txt");
    std::fs::write(&note, "first").unwrap();
    let mut agent = scene.agent("semantic");
    let [x, y] = agent.seen.centre("Canvas");
    let raw = json!([
        {"action": "key", "keys": "a"},
        {"action": "drag", "path": [[x, y], [x + 50, y]]},
        {"action": "scroll", "x": x, "y": y, "dy": 1},
    ]);
    for action in raw.as_array().unwrap() {
        agent.act(json!([action])).refused_with("access_denied");
    }
    scene.probe.assert_got_no_input();
    scene.hub.mcp(&[]).call("computer_session", start("observe")).fails_with("desktop_busy");
    assert_eq!(scene.hub.machine("pc")["quiescent"], false);

    scene.desk.run(&["mousepad", "note.txt"]);
    wait_until("Mousepad shows", || agent.observe(json!({})).tree.contains("value=\"first\""));
    let page = agent.seen.element("value=\"first\"");
    agent
        .act(json!([
            {"action": "append_text", "element": page, "text": ", then 你好", "expect": {"title": "*"}},
            {"action": "menu", "items": ["File", "Save"], "expect": {"title": "*", "gone": true}},
        ]))
        .ok();
    assert_eq!(std::fs::read_to_string(&note).unwrap(), "first, then 你好");
    assert_eq!(agent.op("stop").ok().json["cleanup"]["complete"], true);
    assert_eq!(scene.hub.machine("pc")["quiescent"], true);

    let mut agent = scene.agent("full");
    let [probe, editor] = ["Probe", "note.txt"].map(|title| agent.seen.window(title)["id"].clone());
    agent.act(json!([{"action": "close", "window": editor}, {"action": "focus", "window": probe}])).ok();
    agent.act(raw).ok();
    assert_eq!(
        json!([
            scene.probe.state()["note"],
            scene.probe.all("button_up", "button"),
            scene.probe.all("scroll", "direction")
        ]),
        json!(["a", [1], ["down"]])
    );
    assert!(!scene.hub.home.join("evidence").read_dir().is_ok_and(|mut kept| kept.next().is_some()));
}

#[test]
fn the_prompt_is_the_owner_s_and_only_the_indicator_resumes() {
    let scene = Scene::lending("semantic");
    let (person, mut mcp) = (scene.desk.person(), scene.hub.mcp(&[]));
    mcp.call("computer_session", start("full")).fails_with("access_denied").naming("semantic");
    mcp.call("computer_session", json!({"op": "start", "machine": "pc"}))
        .fails_with("access_denied")
        .naming("no isolated");
    let denied = mcp.begin("computer_session", start("observe"));
    person.find(Colour::Green);
    scene.desk.person().keep_picture("lent");
    person.choose(Colour::Red);
    assert!(mcp.finish(denied).fails_with("consent_denied").png.is_empty());

    let mut agent = scene.agent("observe");
    scene.hub.json(&["pause"]);
    scene.hub.json(&["resume"]);
    assert_eq!(scene.pc.status_of(&agent.session)["state"], "paused");
    agent.observe(json!({})).fails_with("user_paused");
    wait_until("the person resumes", || {
        person.look_for(Colour::Green).inspect(|resume| person.click(*resume));
        scene.pc.status_of(&agent.session)["state"] == "active"
    });
    agent.observe(json!({})).ok();
    person.click(person.find(Colour::Red));
    assert_eq!(scene.hub.wait_for_state(&agent.session, "closed")["state_reason"], "user_stopped");
    agent.mcp.call("computer_session", start("observe")).fails_with("user_stopped");
}

#[test]
fn unknown_and_offline_machines_are_errors_and_no_other_desktop_stands_in() {
    let mut scene = Scene::lending("full");
    scene.join.abandon();
    wait_until("the hub knows", || scene.hub.machine("pc")["connected"] == false);
    scene.hub.invite("invited", &[]);
    let mut command = scene.hub.command(&["mcp"]);
    command.envs(scene.desk.login());
    let mut mcp = handrail_testkit::Mcp::with_handshake(command, "2025-06-18");
    for (machine, reason) in [
        ("pc", "machine_unavailable"),
        ("invited", "machine_unavailable"),
        ("PC", "machine_unknown"),
        ("", "machine_unknown"),
    ] {
        for desktop in ["attached", "isolated"] {
            mcp.call("computer_session", json!({"op": "start", "machine": machine, "desktop": desktop}))
                .fails_with(reason);
        }
    }
    assert_eq!(
        json!([scene.hub.json(&["status"])["sessions"], scene.desk.person().look_for(Colour::Red)]),
        json!([[], null])
    );
}

#[test]
fn a_lowered_level_stops_input_that_is_already_queued() {
    let mut scene = Scene::lending("full");
    let mut agent = scene.agent("full");
    let act =
        agent.act_arguments(json!([{"action": "key", "keys": "shift", "ms": 10_000}, typing("queued")[0]]));
    let call = agent.mcp.begin("computer_act", act.clone());
    scene.probe.wait_for("key_down");
    scene.hub.json(&["machines", "set", "pc", "--screen", "semantic"]);
    assert_eq!(scene.desk.x().held(), 0);
    assert_eq!(agent.finish(call).fails_with("access_denied").json["receipt"]["status"], "interrupted");
    assert_duplicate(&mut agent.mcp, act);
    agent.observe(json!({})).ok();
    agent.act(typing("later")).refused_with("access_denied");
    assert_eq!(scene.probe.state()["note"], "");

    scene.hub.json(&["machines", "set", "pc", "--screen", "full"]);
    assert_eq!(agent.op("status").json["access"], "semantic", "raising it gives nothing back");
    scene.hub.json(&["machines", "set", "pc", "--screen", "none"]);
    assert_eq!(
        [&scene.hub, &scene.pc].map(|end| end.status_of(&agent.session)["state"].clone()),
        ["closed", "closed"]
    );
}

#[test]
fn the_hub_s_stop_is_proven_by_the_lender_and_a_hang_up_ends_the_session() {
    let mut scene = Scene::lending("full");
    let mut agent = scene.agent("full");
    let (call, act) = scene.begin_shift_drag(&mut agent);
    let stopped = scene.hub.json(&["stop"])["sessions"][0].clone();
    assert_eq!(
        json!([stopped["machine"], stopped["state"], stopped["cleanup"]["released"], scene.desk.x().held()]),
        json!(["pc", "closed", true, 0])
    );
    assert!(agent.finish(call).fails_with("user_stopped").png.is_empty());
    assert_duplicate(&mut agent.mcp, act);

    let mut next = scene.agent("observe");
    next.mcp.hang_up();
    assert_eq!(scene.pc.wait_for_state(&next.session, "closed")["state_reason"], "controller_lost");
}
