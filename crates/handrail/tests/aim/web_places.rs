//! What is scaled, turned or absolutely positioned in a scrolled page is listed where it is, and a click reaches it.
//!
//! Chromium reports such an element far from its place.

use serde_json::json;

use crate::page::{BROWSERS, Page, click};

/// A block that puts what follows it far down the page.
const SPACER: &str = "<div style='height:1500px'></div>";
/// Makes the browser work out the rectangles anew at each scroll, as a page's own changes do.
const REDRAW: &str = "<script>let n = 0; addEventListener('scroll', () =>\
    document.querySelectorAll('button').forEach((one) => (one.style.width = `${90 + (n++ % 7)}px`)), true)</script>";

/// Returns rows of ordinary markup, each with a link and a Delete button, whose ids start with `prefix`.
fn rows(prefix: &str) -> String {
    let row = |index| {
        format!(
            "<li>Some <b>text</b><br><table><tr><td><a id='{prefix} link {index}' href=#a>{prefix} link {index}</a>\
             <td><label><input type=checkbox>Done</label><td><button id='{prefix} {index}'>Delete</button></table>"
        )
    };
    format!("<ol>{}</ol>", (0..6).map(row).collect::<String>())
}

/// Clicks the link of row 2, and then the Delete button that the tree lists after it, by its id and by its point.
fn click_in_row(page: &mut Page, prefix: &str) {
    let link = format!("{prefix} link 2");
    page.act(json!([click(&link)]));
    assert_eq!(page.told(), link);
    let mut observed = page.agent.observe(json!({})).ok();
    observed.tree = observed.tree.split_once(&link).unwrap().1.into();
    let [x, y] = observed.centre("\"Delete\"");
    let by_id = json!({"action": "click", "element": observed.element("\"Delete\"")});
    page.act(json!([{"action": "click", "x": x, "y": y}, by_id]));
    assert_eq!([page.told(), page.told()], [format!("{prefix} 2"), format!("{prefix} 2")]);
}

#[test]
fn one_of_many_like_buttons_is_reached_under_a_transform() {
    let body = format!(
        "{REDRAW}{SPACER}<div style='transform:scale(0.8)'>{}</div>\
         <div style='height:300px;overflow:auto'>{SPACER}<section style='rotate:4deg;width:500px'>{}</section></div>\
         <div style='zoom:1.25'><div style='scale:0.9'>{}</div></div>{SPACER}",
        rows("Scaled"),
        rows("Turned"),
        rows("Zoomed")
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        for prefix in ["Scaled", "Turned", "Zoomed"] {
            click_in_row(&mut page, prefix);
        }
    }
}

#[test]
fn a_button_that_is_pinned_to_its_row_is_reached_in_a_scrolled_list() {
    let row = |index| {
        format!(
            "<div style='position:relative;height:40px'><a id='Pinned link {index}' href=#a>Pinned link {index}</a>\
             <button id='Pinned {index}' style='position:absolute;right:0'>Delete</button></div>"
        )
    };
    let body = format!(
        "<div style='height:200px;overflow:auto'>{SPACER}{}</div>",
        (0..9).map(row).collect::<String>()
    );
    for browser in BROWSERS {
        click_in_row(&mut Page::open(browser, &body), "Pinned");
    }
}

#[test]
fn a_button_is_reached_in_a_scaled_frame_from_another_site() {
    let body = format!(
        "{REDRAW}{SPACER}<template id=outer><iframe style='scale:0.8;width:600px;height:400px;padding:9px'></iframe>\
         <p>Under the frame</p></template>\
         <template id=inner><div style='scale:0.7'>{}</div></template><script>\
         document.body.append((top === self ? outer : inner).content);\
         if (top === self) document.querySelector('iframe').src = `http://127.0.0.1:${{location.port}}/`;\
         else document.querySelector('button').remove();</script>{SPACER}",
        rows("Framed")
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        // Chromium may give no content for the frame until it is near the view.
        page.act(json!([{"action": "move", "name": "Under the frame"}]));
        page.act(json!([{"action": "wait", "expect": {"name": "Framed link 2"}}]));
        click_in_row(&mut page, "Framed");
    }
}

#[test]
fn a_scaled_cover_is_found_and_a_card_that_grows_under_the_pointer_is_clicked() {
    let body = format!(
        "{REDRAW}<style>p:hover {{scale: 1.2}}</style>{SPACER}\
         <div style='position:relative;width:300px'><button id=Under>Under</button>\
         <div id=cover style='position:absolute;inset:-60px;scale:0.8;background:pink'>Offer</div></div>\
         <p style='margin:60px;width:200px'><button id=Card>Card</button></p>{SPACER}"
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        page.agent.act(json!([click("Under")])).fails_with("target_occluded");
        page.act(json!([click("Card"), click("Card")]));
        assert_eq!([page.told(), page.told()], ["Card", "Card"]);
    }
}

#[test]
fn a_page_that_shows_an_alert_does_not_keep_it_from_being_answered() {
    let body =
        "<button onclick=\"alert('Sure?'); tell('answered')\">Ask</button><button id=Last>Last</button>";
    let mut page = Page::open("chromium", body);
    page.act(json!([click("Ask")]));
    page.act(json!([{"action": "wait", "expect": {"name": "OK"}}]));
    page.act(json!([{"action": "press", "name": "OK"}]));
    assert_eq!(page.told(), "answered");
    page.act(json!([click("Last")]));
    assert_eq!(page.told(), "Last");
}
