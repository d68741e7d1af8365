//! A page's tree lists all that a person could click or type into, and says when it may not be whole.

use handrail_testkit::{Reply, wait_until};
use serde_json::json;

use crate::page::{BROWSERS, Page, click};

/// Opens a page with this body, and observes it once it has an element with this name.
fn observe(browser: &str, body: &str, name: &str) -> (Page, Reply) {
    let mut page = Page::open(browser, body);
    page.act(json!([{"action": "wait", "expect": {"name": name}}]));
    let observed = page.agent.observe(json!({})).ok();
    (page, observed)
}

#[test]
fn icons_handles_and_words_that_take_clicks_are_listed_and_reached() {
    let body = "<style>.box {display: inline-block; width: 20px; height: 20px; background: teal}</style>\
        <p><span id=trash class=box onclick=''></span> <span id=i4711 title=Archive class=box onclick=''></span>\
        <span id=n8080 class='slider-handle box' tabindex=0></span></p>\
        <p>Read <span id=more onclick=''>the rest</span> today.</p><button>Last</button>";
    for browser in BROWSERS {
        let (mut page, observed) = observe(browser, body, "Last");
        for (name, id) in [
            ("trash box", "trash"),
            ("Archive", "i4711"),
            ("slider-handle box", "n8080"),
            ("the rest", "more"),
        ] {
            assert!(observed.line(&format!("\"{name}\"")).ends_with(" clickable"), "{observed:?}");
            page.act(json!([click(name)]));
            assert_eq!(page.told(), id);
        }
        page.act(json!([{"action": "press", "name": "the rest"}]));
        assert_eq!(page.told(), "more");
    }
}

#[test]
fn a_sentence_is_one_line_and_its_pieces_are_still_targets() {
    let body = "<p>Tea is <b id=bold>free</b> for <i>all</i>, see <a id=link href=#>the terms</a>.</p>";
    for browser in BROWSERS {
        let (mut page, observed) = observe(browser, body, "the terms");
        observed.line("text \"Tea is free for all, see the terms.\"");
        assert_eq!(observed.tree.matches(" text ").count(), 1, "{observed:?}");
        page.act(json!([click("the terms")]));
        assert_eq!(page.told(), "link");
        if browser == "chromium" {
            // Firefox has no element for a bold word.
            page.act(json!([click("free")]));
            assert_eq!(page.told(), "bold");
        }
    }
}

#[test]
fn a_field_without_a_name_takes_the_label_beside_it() {
    let body = "<form oninput='tell(event.target.name)'><p>Town <input name=town></p>\
        <table><tr><td>Year<td><input name=year></table><p><input type=checkbox name=milk> Milk</p>\
        <div style='height:2000px'></div><div>Notes</div><textarea name=notes></textarea></form>";
    for browser in BROWSERS {
        let (mut page, _) = observe(browser, body, "Milk");
        for (name, field) in [("Town", "town"), ("Year", "year"), ("Notes", "notes")] {
            page.act(json!([{"action": "set_value", "name": name, "text": "7"}]));
            assert_eq!(page.told(), field);
        }
        page.act(json!([click("Milk")]));
        assert_eq!(page.told(), "milk");
    }
}

#[test]
fn what_scrolls_says_on_which_sides_it_has_more() {
    let rows: String = (1..=30).map(|row| format!("<p><button>Row {row}</button></p>")).collect();
    let body = format!(
        "<div class=rows style='height:150px; overflow:auto'>{rows}</div><div style='height:2000px'></div><p>End</p>"
    );
    for browser in BROWSERS {
        let (mut page, observed) = observe(browser, &body, "Row 1");
        let list = observed.element("group \"rows\"");
        observed.line(&format!("[{list} scrolls: more below]"));
        observed.line(&format!("[{} scrolls: more below]", observed.element("document \"Page\"")));
        page.act(json!([click("Row 15")]));
        page.agent.observe(json!({})).line(&format!("[{list} scrolls: more above, below]"));
    }
}

#[test]
fn an_editor_stays_one_field_and_a_date_is_read() {
    let body = "<div contenteditable aria-label=Draft style='min-height:60px'></div>\
        <input type=date aria-label=Due value=2024-12-31>";
    for browser in BROWSERS {
        let (mut page, observed) = observe(browser, body, "Due");
        let editor = observed.element("textbox \"Draft\"");
        page.act(json!([click("Draft"), {"action": "type", "text": "one\ntwo"}]));
        let observed = page.agent.observe(json!({"read": observed.element("\"Due\"")})).ok();
        assert!(observed.line(&format!("{editor} textbox")).ends_with("value=\"one\\ntwo\""), "{observed:?}");
        assert!(!observed.tree.contains("text \"two\""), "{observed:?}");
        assert_eq!(observed.json["observation"]["text"], "2024-12-31");
        assert!(observed.line("dateeditor \"Due\"").ends_with("value=\"2024-12-31\""), "{observed:?}");
    }
}

#[test]
fn a_read_only_field_takes_a_click_and_no_text() {
    let body = "<input id=day readonly aria-label=Day value=Monday>";
    for browser in BROWSERS {
        let (mut page, observed) = observe(browser, body, "Day");
        assert!(observed.line("\"Day\"").ends_with(" readonly value=\"Monday\""), "{observed:?}");
        page.act(json!([click("Day")]));
        assert_eq!(page.told(), "day");
        let set = json!([{"action": "set_value", "name": "Day", "text": "Friday"}]);
        page.agent.act(set).refused_with("unsupported_operation");
    }
}

#[test]
fn a_page_s_word_is_meant_before_the_browser_s_button_of_that_name() {
    let body = "<div id=again onclick=''><span class=icon style='padding:0 9px' role=img></span>Reload</div><p>End</p>";
    for browser in BROWSERS {
        let (mut page, _) = observe(browser, body, "End");
        page.act(json!([click("Reload")]));
        assert_eq!(page.told(), "again");
    }
}

#[test]
fn the_browser_s_button_is_not_taken_for_a_page_s_that_is_scrolled_out_of_view() {
    let body = "<p>Start</p><div style='height:2000px'></div>\
        <div id=again onclick=''>Reload</div><button>Back</button>";
    for browser in BROWSERS {
        let (mut page, _) = observe(browser, body, "Start");
        page.agent.act(json!([click("Back")])).refused_with("ambiguous_target");
        page.act(json!([click("Reload")]));
        assert_eq!(page.told(), "again");
    }
}

#[test]
fn a_number_field_is_read_back_while_it_has_the_focus() {
    let body =
        "<input type=number aria-label=Guess id=guess><button onclick='tell(guess.value)'>Try</button>";
    for browser in BROWSERS {
        let (mut page, _) = observe(browser, body, "Try");
        for text in ["4", "1", "0", "", "12.5"] {
            let reply =
                page.act(json!([{"action": "set_value", "name": "Guess", "text": text}, click("Try")]));
            assert_eq!(reply.step(0)["effect"], "verified");
            assert_eq!(page.told(), text);
        }
    }
}

#[test]
fn a_hung_page_is_said_to_be_hung() {
    let body = "<button onclick=\"tell('hanging').then(() => { for (;;); })\">Hang</button>";
    for browser in BROWSERS {
        let (mut page, _) = observe(browser, body, "Hang");
        page.agent.act(json!([click("Hang")]));
        assert_eq!(page.told(), "hanging");
        wait_until("the tree says that the page hangs", || {
            let observed = page.agent.observe(json!({})).ok();
            observed.tree.contains("[the page does not answer")
                && observed.json["observation"]["settled"] == false
        });
    }
}

#[test]
fn a_huge_page_is_never_empty_without_a_note() {
    let body = "<button onclick=\"document.body.innerHTML = '<p><a href=#>Item</a></p>'.repeat(25000)\">Fill</button>";
    for browser in BROWSERS {
        let (mut page, _) = observe(browser, body, "Fill");
        page.agent.act(json!([click("Fill")]));
        let observed = page.agent.observe(json!({}));
        let has_note = ["[the page", "[partial tree"].iter().any(|note| observed.tree.contains(note));
        // Firefox's tree may lag behind its page.
        let has_content = observed.tree.contains("link \"Item\"") || observed.tree.contains("\"Fill\"");
        assert!(observed.is_error || has_note || has_content, "{observed:?}");
    }
}
