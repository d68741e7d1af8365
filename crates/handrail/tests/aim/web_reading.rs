//! What an agent reads of a page: its tree, with the noise folded, and its text.

use serde_json::json;

use crate::page::{BROWSERS, Page, click};

#[test]
fn a_page_and_a_table_are_read_whole_and_without_passwords() {
    let body = "<main><h1>Plan</h1><p>Some <b>bold</b> words and <a href=#a>a link</a>.</p>\
        <p><input type=password value=hunter2></p><div style='height:2000px'></div>\
        <table aria-label=Prices><tr><th>Item<th>Price<tr><td>Tea<td>3</table></main>\
        <iframe srcdoc='<p>Framed notes</p>'></iframe>";
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        page.act(json!([{"action": "wait", "expect": {"name": "Prices"}}]));
        let whole = page.agent.observe(json!({"tree": "all"})).ok();
        let mut read = |line: &str| {
            let reply = page.agent.observe(json!({"read": whole.element(line)})).ok();
            reply.json["observation"]["text"].as_str().unwrap().to_owned()
        };
        assert_eq!(read("table \"Prices\""), "Item\tPrice\nTea\t3");
        let text = read("document \"Page\"");
        let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
        assert_eq!(
            lines,
            ["Ready", "Plan", "Some bold words and a link.", "Item\tPrice", "Tea\t3", "Framed notes"]
        );
    }
}

#[test]
fn the_browser_s_own_buttons_are_folded_and_still_work_and_a_shift_is_one_line() {
    let rows = "<p><button>Row</button></p>".repeat(9);
    let body = format!(
        "<script>tell('loaded')</script><button onclick=\"below.style.marginTop = '40px'\">Shift</button><div id=below>{rows}</div>"
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        assert_eq!(page.told(), "loaded");
        let observed = page.agent.observe(json!({})).ok();
        assert!(
            !observed.tree.contains("\"Reload\"") && observed.tree.contains("[folded: the browser's"),
            "{observed:?}"
        );
        assert!(observed.tree.contains("tab \"Page") && observed.tree.contains("localhost:"), "{observed:?}");

        let shifted = page.act(json!([click("Shift")]));
        assert!(shifted.tree.contains("[moved by 0,24: ") && !shifted.tree.contains("Row"), "{shifted:?}");
        page.act(json!([click("Reload")]));
        assert_eq!(page.told(), "loaded");
    }
}
