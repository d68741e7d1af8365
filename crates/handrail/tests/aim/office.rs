//! LibreOffice, which answers a ping while keys still wait in a queue of its own.

use handrail_testkit::{Instance, McpAgent, wait_until};
use serde_json::json;

use crate::new_instance;
use crate::page::click;

/// Opens an empty text file in Writer.
fn open_writer() -> (Instance, McpAgent) {
    let mut instance = new_instance();
    let agent = instance.open_app("sh -c 'echo > a.txt; exec libreoffice --writer a.txt'", "document ");
    (instance, agent)
}

#[test]
fn a_long_text_is_all_there_when_the_reply_is_settled() {
    let (_instance, mut agent) = open_writer();
    let sentences: Vec<String> =
        (0..60).map(|number| format!("Testing Sentence number {number} goes here.")).collect();
    for (text, last) in
        [(sentences.join(" "), "chars=2269"), (format!("\n{} The end.", sentences.join("\n")), "The end.")]
    {
        let mut arguments = agent.act_arguments(json!([{"action": "type", "text": text}]));
        arguments["timeout_ms"] = 55_000.into();
        let reply = agent.call("computer_act", arguments).ok();
        assert!(reply.json["observation"]["settled"] == false || reply.tree.contains(last), "{reply:?}");
    }
}

#[test]
fn its_own_dialogs_take_clicks_and_values() {
    let (_instance, mut agent) = open_writer();
    let document = agent.latest.window("a.txt")["id"].clone();
    let open = json!({"action": "key", "keys": "ctrl+h", "expect": {"title": "Find and Replace"}});
    let dialog = agent.act(json!([{"action": "type", "text": "Cat cat Cat"}, open])).ok();
    let lines = dialog.tree.lines().filter(|line| line.contains(" textbox "));
    let fields: Vec<&str> = lines.filter_map(|line| line.split_whitespace().next()).collect();
    agent
        .act(json!([
            {"action": "set_value", "element": fields[0], "text": "Cat"},
            {"action": "set_value", "element": fields[1], "text": "Dog"},
            click("Match case"),
            click("Replace All"),
        ]))
        .ok();
    assert!(agent.observe(json!({"window": document})).ok().tree.contains("Dog cat Dog"));
}

#[test]
fn enter_after_a_value_goes_to_that_field_and_not_to_the_document() {
    let (_instance, mut agent) = open_writer();
    agent
        .act(json!([
            {"action": "type", "text": "Keep this"},
            {"action": "key", "keys": "ctrl+a"},
            {"action": "set_value", "name": "Font Size", "text": "20"},
            {"action": "key", "keys": "Enter", "expect": {"name": "Font Size", "value": "20 pt"}},
        ]))
        .ok();
    agent.observe(json!({})).line("value=\"Keep this\"");
}

#[test]
fn a_toolbar_s_late_refresh_does_not_undo_what_was_entered() {
    let (_instance, mut agent) = open_writer();
    let select_all = json!({"action": "key", "keys": "ctrl+a"});
    let font_size = json!({"action": "click", "name": "Font Size", "role": "textbox", "count": 3});
    let entries = [
        ("20", vec![json!({"action": "set_value", "name": "Font Size", "text": "20"})]),
        ("30", vec![font_size, json!({"action": "type", "text": "30"})]),
    ];
    for (round, (size, entry)) in entries.into_iter().enumerate() {
        let mut actions =
            vec![json!({"action": "type", "text": "Word ".repeat(round + 2)}), select_all.clone()];
        actions.extend(entry);
        agent.act(json!(actions)).ok();
        // The status bar is refreshed together with the toolbar.
        let selection = format!("Selected: {} words, {} characters", round + 2, 5 * (round + 2));
        wait_until("the selection is counted", || agent.observe(json!({})).tree.contains(&selection));
        agent.observe(json!({})).line(&format!("value=\"{size}\""));
    }
}
