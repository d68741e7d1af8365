//! Editors built with Qt and GTK 4, and a terminal.

use serde_json::json;

use crate::{TEXT, isolated_and_attached};

#[test]
fn featherpad_takes_a_context_menu_and_saves_through_a_menu_path() {
    for mut instance in isolated_and_attached() {
        let mut agent = instance.open_app("env QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1 featherpad", "textbox");
        let page = agent.latest.element("textbox");
        let menu = agent.act(json!([
            {"action": "type", "text": "replaced"},
            {"action": "click", "element": page, "button": "right", "expect": {"name": "Select All"}},
        ]));
        agent
            .act(json!([
                {"action": "click", "element": menu.ok().element("menuitem \"Select All\"")},
                {"action": "type", "text": TEXT},
                {"action": "append_text", "element": page, "text": TEXT},
                {"action": "menu", "items": ["File", "Save As"], "expect": {"title": "Save as"}},
                {"action": "key", "keys": "ctrl+a"},
                {"action": "type", "text": "qt.txt\n", "expect": {"title": "qt.txt"}},
            ]))
            .ok();
        assert_eq!(instance.read_saved_file(&mut agent, "qt.txt"), format!("{TEXT}{TEXT}\n").as_bytes());
    }
}

#[test]
fn a_gtk_4_editor_with_its_own_title_bar_is_clicked_edited_and_saved_at_any_scale() {
    for (mut instance, scale) in
        [1, 2].into_iter().flat_map(|scale| isolated_and_attached().map(move |instance| (instance, scale)))
    {
        let line = format!(
            "sh -c 'echo first > note.txt; GSK_RENDERER=cairo GDK_SCALE={scale} exec gnome-text-editor note.txt'"
        );
        let mut agent = instance.open_app(&line, "value=\"first\"");
        let view = agent.latest.element("value=\"first\"");
        assert!(
            !agent.latest.tree.contains("Gtk") && !agent.latest.tree.contains("Discard"),
            "hidden banners: {:?}",
            agent.latest
        );
        agent
            .act(json!([
                {"action": "click", "element": view, "expect": {"element": view, "value": "first"}},
                {"action": "type", "text": TEXT, "expect": {"element": view, "value": format!("first{TEXT}")}},
                {"action": "key", "keys": "ctrl+s"},
            ]))
            .ok();
        handrail_testkit::wait_until("it is saved", || {
            instance.read_saved_file(&mut agent, "note.txt") == format!("first{TEXT}\n").as_bytes()
        });
        let [x, y] = agent.observe(json!({})).ok().centre("button \"New tab");
        agent.act(json!([{"action": "click", "x": x, "y": y, "expect": {"title": "New Document"}}])).ok();
    }
}

#[test]
fn xterm_has_no_tree_and_takes_a_command_by_pixels_and_keys() {
    for mut instance in isolated_and_attached() {
        let mut agent = instance.open_app("xterm", "no accessibility tree");
        // A click at a point needs a picture in which the window has come up, and covers that point.
        handrail_testkit::wait_until("xterm shows", || {
            let observed = agent.observe(json!({}));
            let window = &observed.json["observation"]["windows"][0];
            let edge = |index: usize| window["box"][index].as_i64().unwrap_or(0);
            window["active"] == true && edge(2) - edge(0) > 100 && edge(3) - edge(1) > 100
        });
        let [left, top, ..]: [i64; 4] =
            serde_json::from_value(agent.latest.json["observation"]["windows"][0]["box"].clone()).unwrap();
        let command = format!("echo '{TEXT}' > typed.txt; printf '\\033]0;%s\\007' done; read\n");
        agent
            .act(json!([
                {"action": "click", "x": left + 100, "y": top + 100},
                {"action": "type", "text": command, "expect": {"title": "done"}},
            ]))
            .ok();
        assert_eq!(instance.read_saved_file(&mut agent, "typed.txt"), format!("{TEXT}\n").as_bytes());
    }
}

#[test]
fn a_gtk_4_popover_takes_a_click_by_name_and_a_menu_path() {
    for mut instance in isolated_and_attached() {
        let mut agent = instance.open_app("env GSK_RENDERER=cairo gnome-text-editor", "textbox");
        agent
            .act(json!([
                {"action": "menu", "items": ["Menu", "Find/Replace"], "expect": {"name": "Move to next match (Ctrl+G)"}},
                {"action": "click", "name": "Menu", "expect": {"name": "Preferences"}},
                {"action": "click", "name": "Preferences", "expect": {"title": "Preferences"}},
            ]))
            .ok();
    }
}
