//! A page's fields get exactly the value that was asked for, or the step says that they did not.

use serde_json::json;

use crate::page::{BROWSERS, Page, click};

/// Code that an editor which indents by itself would change, if it were typed.
const CODE: &str = "def f():\n    if x:\n        y = 1\n    return y";

#[test]
fn set_value_fills_fields_dates_and_editors_and_the_page_hears_of_it() {
    let body = "<body oninput='heard[event.target.ariaLabel] = event.target.value ?? event.target.innerText'>\
        <input aria-label=Name value=old><input type=date aria-label=Due><input type=time aria-label=Start>\
        <textarea aria-label=Code onkeydown=\"if (event.key == 'Enter') { event.preventDefault(); value += '\\n  ' }\"></textarea>\
        <div contenteditable aria-label=Note style='white-space:pre-wrap'><p>old</p></div>\
        <button onclick='tell(JSON.stringify(heard))'>Report</button><script>const heard = {}</script>";
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        let wanted =
            json!({"Name": "Zoë", "Due": "2024-02-29", "Start": "00:05", "Code": CODE, "Note": "new words"});
        for (name, method) in
            [("Name", "keys"), ("Due", "keys"), ("Start", "keys"), ("Code", "paste"), ("Note", "paste")]
        {
            let reply = page.act(json!([{"action": "set_value", "name": name, "text": wanted[name]}]));
            assert_eq!(
                (&reply.step(0)["effect"], &reply.step(0)["method"]),
                (&json!("verified"), &json!(method)),
                "{name}"
            );
        }
        page.agent
            .act(json!([{"action": "set_value", "name": "Due", "text": "2023-02-29"}]))
            .refused_with("invalid_request");
        page.act(json!([click("Report")]));
        assert_eq!(page.told(), wanted.to_string());
    }
}

#[test]
fn twenty_thousand_characters_are_pasted_exactly() {
    let body = "<textarea></textarea><button onclick='tell(document.querySelector(`textarea`).value)'>Report</button>";
    let text = [CODE; 460].join("\n");
    assert!(text.len() >= 20_000);
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        page.act(json!([click("Ready"), {"action": "key", "keys": "tab"}]));
        let reply = page.act(json!([{"action": "paste", "text": text}, click("Report")]));
        assert_eq!(reply.step(0)["effect"], "verified");
        assert!(page.told() == text);
    }
}

#[test]
fn selecting_the_option_that_is_shown_changes_nothing() {
    let body = "<select aria-label=Size onchange='tell(value)'><option>S<option selected>M<option>L</select>";
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        let select = |option| json!({"action": "select", "name": "Size", "option": option});
        let reply = page.act(json!([select("M"), select("L")]));
        assert_eq!([&reply.step(0)["effect"], &reply.step(1)["effect"]], ["verified"; 2]);
        assert_eq!(page.told(), "L");
    }
}

#[test]
fn a_field_that_shortens_text_fails_the_step_before_enter_and_one_that_reformats_it_says_so() {
    let body = "<form onsubmit='tell(`submitted`); return false'><input aria-label=Short maxlength=3></form>\
        <input aria-label=Loud oninput='value = value.toUpperCase()'><button id=Last>Last</button>";
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        let cut = page
            .agent
            .act(json!([click("Short"), {"action": "type", "text": "abcdef\n"}]))
            .fails_with("expectation_failed");
        assert_eq!(
            cut.step(1),
            &json!({"action": "type", "done": false, "sent": 6, "effect": "not_satisfied"})
        );
        let loud = page.act(json!([click("Loud"), {"action": "type", "text": "abc"}, click("Last")]));
        assert_eq!(
            (&loud.step(1)["effect"], &loud.step(1)["reformatted"]),
            (&json!("unverified"), &json!(true))
        );
        assert_eq!(page.told(), "Last");
    }
}

#[test]
fn a_value_that_the_page_takes_back_a_moment_later_is_not_verified() {
    let body = "<input aria-label=Fixed value=old oninput='setTimeout(() => value = `old`, 50)'>";
    for browser in BROWSERS {
        let set = json!([{"action": "set_value", "name": "Fixed", "text": "new"}]);
        Page::open(browser, body).agent.act(set).fails_with("expectation_failed");
    }
}

#[test]
fn a_pages_own_drop_down_is_opened_and_its_option_clicked() {
    let body = "<div role=combobox aria-label=Fruit aria-controls=list tabindex=0 onclick='list.hidden = false'>Apple</div>\
        <ul role=listbox id=list hidden onclick='hidden = true; previousSibling.innerText = event.target.id'>\
        <li role=option id=Apple>Apple<li role=option id=Pear>Pear</ul>";
    for browser in BROWSERS {
        let mut page = Page::open(browser, body);
        assert_eq!(
            page.act(json!([{"action": "select", "name": "Fruit", "option": "Pear"}])).step(0)["method"],
            "pointer"
        );
        assert_eq!(page.told(), "Pear");
    }
}

#[test]
fn the_address_bar_and_a_pages_field_each_get_their_own_text() {
    for browser in BROWSERS {
        let mut page =
            Page::open(browser, "<input aria-label=Name onkeyup='event.key == `z` && tell(value)'>");
        let typed = page.act(json!([click("Name"), {"action": "key", "keys": "ctrl+l"}, {"action": "type", "text": "localhost/x"}]));
        assert_eq!(typed.step(2)["effect"], "verified");
        page.act(json!([{"action": "set_value", "name": "Name", "text": "xyz"}]));
        assert_eq!(page.told(), "xyz");
    }
}
