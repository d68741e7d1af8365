//! What is particular to Xfce.

use handrail_testkit::person::Colour;
use handrail_testkit::{Shell, wait_until};
use serde_json::json;

use crate::{Fixture, observe_until};

#[test]
fn the_panel_s_menu_is_used_and_the_indicator_follows_the_scale() {
    let fixture = Fixture::new(Shell::Xfce);
    let mut agent = fixture.consented_agent();
    let has_top_panel = |window: &&serde_json::Value| window["app"] == "xfce4-panel" && window["box"][1] == 0;
    let find_panel = |seen: &handrail_testkit::Reply| {
        seen.json["observation"]["windows"].as_array().unwrap().iter().find(has_top_panel).cloned()
    };
    let panel =
        find_panel(&observe_until(&mut agent, "the panel shows", |seen| find_panel(seen).is_some())).unwrap();
    assert_eq!(panel["shell"], true);
    agent.observe(json!({"window": panel["id"]})).ok();
    agent
        .act(json!([
            {"action": "click", "name": "Applications", "role": "togglebutton", "expect": {"name": "Run Program..."}},
            {"action": "key", "keys": "Escape", "expect": {"name": "Run Program...", "gone": true}},
        ]))
        .ok();

    let distance =
        || Some(fixture.person.find_button(Colour::Red)?[0] - fixture.person.find_button(Colour::Grey)?[0]);
    let before = distance().unwrap();
    fixture.desktop.output_of("xfconf-query -c xsettings -p /Gdk/WindowScalingFactor --create -t int -s 2");
    wait_until("it is twice as large", || distance().is_some_and(|now| now.abs_diff(2 * before) < 4));
}

#[test]
fn doctor_and_the_agent_are_told_of_a_browser_that_was_started_without_a_tree() {
    let mut fixture = Fixture::new(Shell::Xfce);
    fixture.desktop.run(&[
        "chromium",
        "--no-sandbox",
        "--no-first-run",
        "data:text/html,<title>Shop</title>",
    ]);
    let mut agent = fixture.consented_agent();
    let shop = observe_until(&mut agent, "the page shows", |seen| seen.find_window("Shop").is_some());
    let seen = agent.observe(json!({"window": shop.window("Shop")["id"]})).ok();
    assert!(seen.tree.contains("--force-renderer-accessibility"), "{seen:?}");
    let report = fixture.doctor(&[]);
    assert!(
        report["ok"] == false && report.to_string().contains("--force-renderer-accessibility"),
        "{report:#}"
    );
}
