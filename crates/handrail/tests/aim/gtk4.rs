//! GTK 4, which misplaces its popovers and presses its buttons late.

use handrail_testkit::{Instance, McpAgent};
use serde_json::json;

use crate::new_instance;
use crate::page::click;

/// Starts a form whose Report button appends its two values to `~/log`.
fn open_form() -> (Instance, McpAgent) {
    let mut instance = new_instance();
    instance.write("site/order.py", include_str!("order.py"));
    let agent = instance.open_app("/usr/bin/python3 shared/site/order.py", "button \"Report\"");
    (instance, agent)
}

#[test]
fn a_drop_down_takes_a_click_on_an_option_and_a_select() {
    let (_instance, mut agent) = open_form();
    agent.act(json!([click("Fruit"), click("Quince"), click("Report")])).ok();
    let selected =
        agent.act(json!([{"action": "select", "role": "combobox", "option": "Pear"}, click("Report")])).ok();
    assert_eq!(
        (&selected.step(0)["effect"], &selected.step(0)["method"]),
        (&json!("verified"), &json!("pointer"))
    );
    agent.act(json!([{"action": "select", "name": "Fruit", "option": "Plum"}])).fails_with("target_missing");
    agent.act(json!([click("Report")])).ok();
    assert_eq!(agent.exported_bytes("log"), b"0 Quince\n0 Pear\n0 Pear\n");
}

#[test]
fn a_long_drop_down_lists_only_the_rows_that_show_and_each_can_be_chosen() {
    let (_instance, mut agent) = open_form();
    let lots = [34, 6, 18, 12, 39, 0].map(|number| format!("Lot {number}"));
    for lot in &lots {
        agent.act(json!([{"action": "select", "name": "Fruit", "option": lot}, click("Report")])).ok();
    }
    assert_eq!(agent.exported_bytes("log"), lots.map(|lot| format!("0 {lot}\n")).concat().as_bytes());

    agent.act(json!([click("Fruit"), {"action": "scroll", "name": "Lot 5", "dy": 5}])).ok();
    let observed = agent.observe(json!({})).ok();
    let rows = observed.tree.lines().filter(|line| line.contains("listitem \"Lot") && line.contains('@'));
    let heights: Vec<i64> = rows.map(|row| observed.centre(row)[1]).collect();
    assert!(heights.len() > 5 && heights.is_sorted(), "{observed:?}");
}

#[test]
fn a_press_takes_effect_before_the_next_step() {
    let (_instance, mut agent) = open_form();
    let crates = |number| json!({"action": "set_value", "role": "spinbutton", "text": number});
    agent.act(json!([crates("3"), {"action": "press", "name": "Report"}, crates("9")])).ok();
    assert_eq!(agent.exported_bytes("log"), b"3 Apple\n");
}

#[test]
fn a_list_view_is_followed_row_by_row_and_takes_a_select() {
    let mut instance = new_instance();
    instance.write("site/long_list.py", include_str!("long_list.py"));
    let mut agent = instance.open_app("/usr/bin/python3 shared/site/long_list.py", "\"Row 0\"");
    let chose = |row: usize| json!({"title": format!("Chose {row}.")});
    for row in [100, 180, 250, 262, 240] {
        agent.act(json!([{"action": "click", "name": format!("Row {row}"), "expect": chose(row)}])).ok();
    }
    agent.act(json!([{"action": "select", "role": "list", "option": "Row 255", "expect": chose(255)}])).ok();
}
