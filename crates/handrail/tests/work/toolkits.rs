//! Applications whose trees take more than asking: Swing, Flatpak's proxy, AccessKit, Writer and icon views.

use serde_json::json;

use crate::new_instance;

/// A Swing program with one button, which renames the window.
const SWING_PROGRAM: &str = r#"import javax.swing.*;
public class Hello {
    public static void main(String[] arguments) {
        SwingUtilities.invokeLater(() -> {
            var frame = new JFrame("Hello");
            var button = new JButton("Greet");
            button.addActionListener(event -> frame.setTitle("Greeted"));
            frame.add(button);
            frame.setSize(300, 200);
            frame.setVisible(true);
        });
    }
}"#;

/// Starts Mousepad as Flatpak would, with a proxy between it and the accessibility bus.
const BEHIND_PROXY: &str = r#"
bus=$(dbus-send --session --print-reply=literal --dest=org.a11y.Bus /org/a11y/bus org.a11y.Bus.GetAddress | xargs)
xdg-dbus-proxy "$bus" "$HOME/proxy" &
until [ -S "$HOME/proxy" ]; do sleep 0.1; done
AT_SPI_BUS_ADDRESS="unix:path=$HOME/proxy" exec mousepad
"#;

#[test]
fn a_swing_program_has_a_tree() {
    let mut instance = new_instance();
    instance.write("site/Hello.java", SWING_PROGRAM);
    let mut agent = instance.open_app("java shared/site/Hello.java", "button \"Greet\"");
    agent.act(json!([{"action": "click", "name": "Greet", "expect": {"title": "Greeted"}}])).ok();
}

#[test]
fn a_program_behind_flatpak_s_proxy_has_a_tree() {
    let mut instance = new_instance().with_attached_desktop();
    let script = instance.write("start.sh", BEHIND_PROXY);
    let mut agent = instance.open_app(&format!("sh {}", script.display()), "textbox");
    let typed = agent.act(json!([{"action": "type", "text": "hello"}])).ok();
    assert_eq!(typed.step(0)["effect"], "verified");
}

#[test]
fn the_bus_has_the_flags_that_make_accesskit_publish_a_tree() {
    let ask = "dbus-send --session --print-reply=literal --dest=org.a11y.Bus /org/a11y/bus \
        org.freedesktop.DBus.Properties.GetAll string:org.a11y.Status";
    let mut instance = new_instance();
    let mut agent = instance.open_app(&format!("sh -c '{ask} > flags; exec mousepad'"), "textbox");
    let flags = String::from_utf8(agent.exported_bytes("flags")).unwrap();
    assert_eq!(flags.matches("boolean true").count(), 2, "{flags}");
}

#[test]
fn writer_lists_headings_and_gives_an_empty_cell_no_value() {
    let mut instance = new_instance();
    instance.write("site/plan.html", "<h1>Plan</h1><table border=1 width=400><tr><td>Tea<td></table>");
    let app = "sh -c 'soffice --convert-to odt:writer8 shared/site/plan.html; exec soffice plan.odt'";
    let observed = instance.open_app(app, "Tea").latest;
    assert!(observed.line("heading").contains("Plan"), "{observed:?}");
    assert!(!observed.line("cell \"B1\"").contains("value="), "{observed:?}");
}

#[test]
fn a_list_whose_first_column_has_no_width_has_its_rows() {
    let mut instance = new_instance();
    let mut agent = instance.open_app("libreoffice --calc", "cell \"A1\"");
    let wizard =
        agent.act(json!([{"action": "click", "name": "Chart", "expect": {"title": "Chart Type"}}])).ok();
    let pie = wizard.element("cell \"Pie\"");
    agent.act(json!([{"action": "click", "element": pie, "expect": {"name": "Exploded Pie Chart"}}])).ok();
}

#[test]
fn a_view_of_icons_that_lists_none_says_so() {
    let mut instance = new_instance();
    let mut agent = instance.open_app("thunar /usr", "Icon view");
    let view = agent.latest.element("drawingarea");
    agent.latest.line(&format!("[{view} does not list what it shows"));
    agent.act(json!([{"action": "menu", "items": ["View", "List View"], "expect": {"name": "share"}}])).ok();
}

#[test]
fn a_drop_down_that_holds_a_field_takes_a_value() {
    let mut instance = new_instance();
    let mut agent = instance.open_app("geany a.txt", "textbox");
    assert!(!agent.latest.tree.contains("textbox \"No symbols"), "{:?}", agent.latest);
    let set = agent.act(json!([
        {"action": "menu", "items": ["Search", "Replace"], "expect": {"title": "Replace"}},
        {"action": "set_value", "name": "Replace with", "text": "dog"},
    ]));
    assert!(set.ok().tree.contains("value=\"dog\""));
}
