//! `choose_file` in each toolkit's dialog.

use handrail_testkit::{McpAgent, wait_until};
use serde_json::json;

use crate::new_instance;
use crate::page::{BROWSERS, Page};

/// A file that each desktop has.
const REPORT: &str = "/home/agent/shared/files/report.txt";

#[test]
fn a_file_is_uploaded_from_each_browser() {
    let body = "<input type=file style='display:none' onchange='files[0].text().then(tell)'>\
        <button onclick='document.querySelector(`input`).click()'>Attach</button>";
    for (browser, title) in BROWSERS.into_iter().zip(["Open File", "File Upload"]) {
        let mut page = Page::open(browser, body);
        page.act(json!([
            {"action": "click", "name": "Attach", "expect": {"title": title}},
            {"action": "choose_file", "text": REPORT},
        ]));
        assert_eq!(page.told(), "figures");
    }
}

#[test]
fn a_file_is_opened_and_saved_under_another_name_in_gtk_3_gtk_4_and_qt() {
    for editor in ["mousepad", "gnome-text-editor", "featherpad"] {
        let instance = new_instance();
        instance.write("files/report.txt", "figures\n");
        let mut agent = McpAgent::start(instance.mcp(&["--share", "files"]), json!({"app": editor}));
        agent.act(json!([{"action": "choose_file", "text": REPORT}])).refused_with("target_missing");
        agent
            .act(json!([
                {"action": "key", "keys": "ctrl+o", "expect": {"title": "Open"}},
                {"action": "choose_file", "text": REPORT, "expect": {"title": "report.txt"}},
                {"action": "key", "keys": "ctrl+shift+s", "expect": {"title": "Save"}},
                {"action": "choose_file", "text": "/home/agent/copy é.txt", "expect": {"title": "copy é"}},
            ]))
            .ok();
        wait_until("the copy is saved", || agent.export("copy é.txt").json["file"]["bytes"] == 8);
    }
}
