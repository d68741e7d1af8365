//! LibreOffice, which answers a ping while keys still wait in a queue of its own.

use handrail_testkit::{Instance, McpAgent, wait_until};
use serde_json::{Value, json};

use crate::new_instance;
use crate::page::click;

/// Opens an empty text file in Writer.
fn open_writer() -> (Instance, McpAgent) {
    let mut instance = new_instance();
    let agent = instance.open_app("sh -c 'echo > a.txt; exec libreoffice --writer a.txt'", "document ");
    (instance, agent)
}

/// A presentation whose one text is a bold "B" and a plain "p".
const SLIDE: &str = r#"<?xml version="1.0"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.presentation">
<office:automatic-styles><style:style style:name="bold" style:family="text"><style:text-properties fo:font-weight="bold"/></style:style>
</office:automatic-styles><office:body><office:presentation><draw:page>
<draw:frame svg:x="2cm" svg:y="2cm" svg:width="20cm" svg:height="9cm"><draw:text-box>
<text:p><text:span text:style-name="bold">B</text:span>p</text:p></draw:text-box></draw:frame>
</draw:page></office:presentation></office:body></office:document>"#;

/// Opens [`SLIDE`] in Impress, with the caret in its text and the text's properties in the sidebar.
fn edit_slide() -> (Instance, McpAgent) {
    let mut instance = new_instance();
    let command = format!("sh -c 'echo \"$0\" > a.fodp; exec libreoffice --impress a.fodp' '{SLIDE}'");
    let mut agent = instance.open_app(&command, "Properties");
    agent.act(json!([key("Tab"), key("F2")])).ok();
    wait_until("the sidebar shows", || agent.observe(json!({})).tree.contains("Before Text Indent"));
    (instance, agent)
}

/// Returns the action that presses these keys.
fn key(keys: &str) -> Value {
    json!({"action": "key", "keys": keys})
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

#[test]
fn enter_after_a_number_does_not_reach_the_document_that_took_the_focus_back() {
    let (_instance, mut agent) = edit_slide();
    let indent = json!({"action": "set_value", "name": "Before Text Indent", "text": "0.5"});
    agent.act(json!([key("ctrl+a"), indent, key("Enter")])).ok();
    let seen = agent.observe(json!({}));
    assert!(seen.line("Before Text Indent").contains("value=\"0.50"), "{seen:?}");
    seen.line("value=\"Bp\"");
}

#[test]
fn a_toggle_is_pressed_only_once_it_shows_the_new_selection_s_state() {
    let (_instance, mut agent) = edit_slide();
    let is_bold = |checked: bool| json!({"name": "Bold", "checked": checked});
    agent.act(json!([key("Home"), key("shift+Right"), {"action": "wait", "expect": is_bold(true)}])).ok();
    let press = json!({"action": "press", "name": "Bold", "expect": is_bold(true)});
    let reply = agent.act(json!([key("End"), key("shift+Left"), press])).ok();
    assert_eq!(reply.json["receipt"]["steps"][2]["effect"], "verified", "{reply:?}");
}
