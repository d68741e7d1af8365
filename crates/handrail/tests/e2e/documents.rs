//! Tests of editing and saving documents in Mousepad, judged by the file that it saves.

use serde_json::json;

use super::ground;

#[test]
fn a_name_and_enter_in_one_batch_save_the_file() {
    let mut rig = ground();
    let mut agent = rig.open("mousepad", "textbox");
    agent
        .act(json!([{"action": "type", "text": "kept"}, {"action": "menu", "items": ["File", "Save As"]}]))
        .ok();
    agent.act(json!([{"action": "wait", "expect": {"title": "Save As"}}])).ok();
    agent.act(json!([{"action": "type", "text": "pace.txt"}, {"action": "key", "keys": "Return"}])).ok();
    agent.act(json!([{"action": "wait", "expect": {"title": "pace.txt"}}])).ok();
    assert_eq!(rig.saved(&mut agent, "pace.txt"), b"kept");
}

#[test]
fn a_file_dialog_with_thousands_of_files_still_lists_save_and_cancel() {
    let mut rig = ground();
    for number in 0..2000 {
        rig.write(format!("site/file-{number:04}.txt"), "text");
    }
    let mut agent = rig.open("mousepad shared/site/file-1000.txt", "value=\"text\"");
    agent.act(json!([{"action": "menu", "items": ["File", "Save As"], "expect": {"title": "Save As"}}])).ok();
    agent.act(json!([{"action": "wait", "expect": {"name": "file-1001.txt"}}])).ok();
    let seen = agent.observe(json!({})).ok();
    assert!(seen.tree.contains("button \"Save\"") && seen.tree.contains("button \"Cancel\""), "{seen:?}");
    assert!(seen.tree.lines().count() <= 400 && seen.tree.contains("Those on screen"), "{seen:?}");
}

#[test]
fn typed_and_appended_text_is_exact_in_the_saved_file() {
    let mut rig = ground();
    let text = "héllo wörld — 你好 Привет 😀";
    let mut agent = rig.open("mousepad world.txt", "textbox");
    let page = agent.seen.element("textbox");
    agent
        .act(json!([
            {"action": "type", "text": text},
            {"action": "append_text", "element": page, "text": text},
            {"action": "key", "keys": "ctrl+s", "expect": {"title": "*", "gone": true}},
        ]))
        .ok();
    assert_eq!(rig.saved(&mut agent, "world.txt"), text.repeat(2).as_bytes());
}

#[test]
fn a_click_lands_on_what_a_scaled_display_shows() {
    let mut rig = ground();
    let mut agent = rig.open("env GDK_SCALE=2 mousepad", "menu \"Help\"");
    let [x, y] = agent.seen.centre("menu \"Help\"");
    agent.act(json!([{"action": "click", "x": x, "y": y, "expect": {"name": "About"}}, {"action": "click", "name": "About", "expect": {"title": "About"}}])).ok();
}
