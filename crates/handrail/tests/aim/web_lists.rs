//! Lists that reuse their rows as they scroll, and content that shows outside its parent.

use serde_json::json;

use crate::page::{BROWSERS, Page, click};

/// A list of 500 mails that keeps 20 rows, and gives each the mail that is at its place after every scroll.
const INBOX: &str = "<div id=pane style='height:300px;width:500px;overflow:auto;overflow-anchor:none;position:relative'>\
    <div style='height:20000px'></div></div><script>\
    const rows = pane.firstChild;\
    rows.innerHTML = '<div style=\"position:absolute;top:0\"><span></span> <button>Delete</button> <input></div>'.repeat(20);\
    (pane.onscroll = () => [...rows.children].forEach((row, index) => {\
      const mail = Math.max(0, Math.floor(pane.scrollTop / 40) - 2) + index;\
      const [subject, button, note] = row.children;\
      row.style.translate = `0 ${mail * 40}px`;\
      subject.textContent = `Mail ${mail}`;\
      button.id = `Delete ${mail}`;\
      note.ariaLabel = `Note ${mail}`;\
      note.oninput = () => tell(`Note ${mail}`);\
    }))()</script>";

/// Builds a click, by id, on the Delete button of the row that has this place among those that the list keeps.
fn delete(page: &mut Page, row: usize) -> serde_json::Value {
    let found = page.agent.observe(json!({"find": "Delete"})).ok();
    let id = found.tree.lines().nth(row).unwrap().split(' ').next().unwrap();
    json!({"action": "click", "element": id})
}

#[test]
fn a_button_whose_row_a_scroll_has_given_to_other_content_is_refused() {
    for browser in BROWSERS {
        let mut page = Page::open(browser, INBOX);
        let in_view = delete(&mut page, 3);
        page.act(json!([in_view]));
        assert_eq!(page.told(), "Delete 3");

        let below = delete(&mut page, 14);
        page.agent.act(json!([below])).fails_with("target_changed").detail_contains("other content");
        let in_view = delete(&mut page, 5);
        let scroll = json!({"action": "scroll", "element": in_view["element"], "dy": 1});
        page.agent.act(json!([scroll, in_view])).fails_with("target_changed").detail_contains("actions[1]");
    }
}

#[test]
fn a_field_is_found_again_after_the_scroll_that_brings_it_into_view() {
    for browser in BROWSERS {
        let mut page = Page::open(browser, INBOX);
        page.act(json!([{"action": "set_value", "name": "Note 14", "text": "x"}]));
        assert_eq!(page.told(), "Note 14");
    }
}

#[test]
fn what_shows_outside_a_parent_that_does_not_is_listed_and_clicked() {
    let slide = |number| {
        format!("<div style='flex:0 0 600px'><button id=Slide{number}>Slide {number}</button></div>")
    };
    let body = format!(
        "<div style='width:600px;overflow:hidden'><ul style='display:flex;padding:0;translate:-700px'>{}</ul></div>\
         <div style='height:150px;overflow:hidden'><section aria-label=Canvas style='width:400px;transform:translate(-700px,0) scale(1.2)'>\
         <button id=Node style='position:relative;left:800px;top:20px'>Node</button></section></div>\
         <div style='height:2000px'></div><footer>End<button id=Chat style='position:fixed;top:9px;right:9px'>Chat</button></footer>",
        (1..=3).map(slide).collect::<String>().replace("<button", "<button style='margin-left:200px'")
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        let observed = page.agent.observe(json!({})).ok();
        assert!(
            observed.tree.contains("\"Slide 2\" @") && !observed.tree.contains("Slide 1"),
            "{observed:?}"
        );
        page.act(json!([click("Slide 2"), click("Node"), click("Chat")]));
        assert_eq!([(); 3].map(|()| page.told()), ["Slide2", "Node", "Chat"]);
    }
}
