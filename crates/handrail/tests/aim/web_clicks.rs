//! A click on a page's element reaches that element, or is refused.

use serde_json::json;

use crate::page::{BROWSERS, Page, click};

/// Returns buttons named from `Row 0` on, each in a block of this height.
fn rows(count: usize, height: usize) -> String {
    let row = |index| {
        format!("<button id='Row {index}' style='display:block;height:{height}px'>Row {index}</button>")
    };
    (0..count).map(row).collect()
}

#[test]
fn a_click_after_a_scroll_reaches_its_row_in_one_batch_or_two() {
    for browser in BROWSERS {
        let mut page = Page::open(browser, &rows(200, 30));
        for dy in [2, -2] {
            let scroll = json!({"action": "scroll", "name": "Row 12", "dy": dy});
            page.act(json!([scroll, click("Row 12")]));
            assert_eq!(page.told(), "Row 12");

            // A point from the tree of a settled reply is as good as the name.
            let scrolled = page.act(json!([scroll]));
            let tree = page.agent.observe(json!({})).ok();
            if let Some(line) = scrolled.tree.lines().find(|line| line.contains("\"Row 19\" @")) {
                assert!(
                    scrolled.json["observation"]["settled"] == false
                        || line.ends_with(tree.line("\"Row 19\""))
                );
            }
            let [x, y] = tree.centre("\"Row 19\"");
            page.act(json!([{"action": "click", "x": x, "y": y}]));
            assert_eq!(page.told(), "Row 19");
        }
    }
}

#[test]
fn a_target_is_reached_wherever_a_person_could_reach_it() {
    let body = format!(
        "<div id=below style='padding-bottom:60px'><div style='height:63px;overflow:auto'>{}</div></div>\
         <p id=paragraph style='width:12em;font:16px/3 monospace'>aaaaaaaaaaaaaa <a id=link href=#a>one two</a> bbbbbbbbbbb</p>\
         <button onclick=\"panel.hidden = false; panel.animate([{{translate: '100%', offset: 0}}], 600)\">Open</button>\
         <div id=panel hidden style='position:fixed;top:0;right:0;width:400px'><button id=Inside>Inside</button></div>\
         <div style='height:3000px'></div><button id=Far>Far</button><div style='height:500px'></div>\
         <div id=bar style='position:fixed;bottom:0;width:100%;height:80px;background:grey'></div>",
        rows(40, 30)
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        // Only 3 pixels of Row 2 show, and the link wraps, with its paragraph at its centre.
        page.act(json!([
            click("Row 2"),
            click("Row 35"),
            click("one two"),
            click("Open"),
            click("Inside"),
            click("Far")
        ]));
        assert_eq!([(); 5].map(|()| page.told()), ["Row 2", "Row 35", "link", "Inside", "Far"]);
    }
}

#[test]
fn a_covered_or_disabled_target_is_refused_and_what_covers_it_is_named() {
    let body = "<div style='position:relative'>\
        <div id=banner style='position:absolute;inset:0;z-index:1;background:pink'>We use cookies</div>\
        <button id=Under>Under</button></div><button disabled>Off</button><button id=Last>Last</button>";
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        let banner = page.agent.observe(json!({})).element("We use cookies");
        page.agent
            .act(json!([click("Under")]))
            .fails_with("target_occluded")
            .detail_contains(&format!("{banner} covers"));
        page.agent
            .act(json!([click("Off")]))
            .refused_with("unsupported_operation")
            .detail_contains("disabled");
        page.act(json!([click("Last")]));
        assert_eq!(page.told(), "Last");
    }
}

#[test]
fn an_expect_is_met_by_a_message_that_appears_off_screen() {
    let body = "<button onclick=\"document.body.append(Object.assign(document.createElement('h2'), {innerText: 'Thanks'}))\">\
        Submit</button><div style='height:3000px'></div>";
    for browser in BROWSERS {
        let reply = Page::open(browser, body)
            .act(json!([{"action": "press", "name": "Submit", "expect": {"name": "Thanks"}}]));
        assert_eq!(
            (&reply.step(0)["effect"], &reply.step(0)["off_screen"]),
            (&json!("verified"), &json!(true))
        );
    }
}

#[test]
fn a_row_is_brought_out_from_between_the_bars_of_an_inner_pane() {
    let bar =
        |edge| format!("<div id=bar style='position:sticky;{edge}:0;height:60px;background:grey'></div>");
    let body = format!(
        "<main style='height:380px;overflow:auto'>{}{}<table><td><button id=Edit>Edit</button><td>x</table>{}</main>",
        bar("top"),
        rows(60, 30),
        bar("bottom")
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        page.act(json!([click("Row 40"), click("Row 15"), click("Edit")]));
        assert_eq!([(); 3].map(|()| page.told()), ["Row 40", "Row 15", "Edit"]);
    }
}

#[test]
fn a_row_is_brought_out_from_under_the_bar_of_a_pane_inside_a_short_pane() {
    let body = format!(
        "<div style='height:112px;overflow:auto'><div style='height:200px'></div><div style='height:150px;overflow:auto'>\
         <div id=bar style='position:sticky;top:0;height:30px;background:grey'></div>{}</div></div>",
        rows(20, 22)
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        page.act(json!([click("Row 19"), click("Row 0")]));
        assert_eq!([page.told(), page.told()], ["Row 19", "Row 0"]);
    }
}

#[test]
fn a_cover_that_accessibility_does_not_list_is_found() {
    let cover = "<div style='position:absolute;inset:0;z-index:1'></div>";
    let cover_below = "<span style='position:absolute;inset:auto 0 0;height:30px'></span>";
    let body = format!(
        "<style>a::after {{content: ''; position: absolute; inset: 0}} section {{position: relative}}</style>\
         <section><h3><a id=Card href=#a>Card</a></h3><button>Under a link</button>\
         <button id=Over style='position:relative'>Over</button></section>\
         <section><ul><li><ul><li><a href=#b>Far card</a></ul></ul><button>Under a far link</button></section>\
         <section><p role=note>Note{cover_below}</p><button>Under a stray cover</button></section>\
         <section>{cover}<button>Under nothing</button></section>\
         <section>{cover}<iframe srcdoc='<button>In a frame</button>' height=50></iframe></section>"
    );
    for browser in BROWSERS {
        let mut page = Page::open(browser, &body);
        for covered in
            ["Under a link", "Under a far link", "Under a stray cover", "Under nothing", "In a frame"]
        {
            page.agent.act(json!([click(covered)])).fails_with("target_occluded");
        }
        page.act(json!([click("Over"), click("Card")]));
        assert_eq!([page.told(), page.told()], ["Over", "Card"]);
    }
}

#[test]
fn a_hidden_check_box_that_stays_as_it_was_is_reported() {
    let hidden = "type=checkbox style='position:absolute;width:1px;height:1px;clip:rect(0 0 0 0)'";
    let body = format!("<label><input {hidden} onclick='return false'>Locked</label>");
    for browser in BROWSERS {
        let on_box = json!([{"action": "click", "role": "checkbox", "name": "Locked"}]);
        Page::open(browser, &body)
            .agent
            .act(on_box)
            .fails_with("expectation_failed")
            .detail_contains("has not changed");
    }
}

#[test]
fn a_link_whose_text_is_hidden_far_away_is_reached() {
    let body = "<a id=next href=# style='display:block; width:40px; height:40px; overflow:hidden; background:teal; \
        text-indent:-9999px'>Next</a>";
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        page.act(json!([click("Next")]));
        assert_eq!(page.told(), "next");
    }
}
