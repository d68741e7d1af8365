//! Turning one AT-SPI element into an element of the tree: its role, name, value and states.

use atspi::{Role, State, StateSet};
use handrail_desktop::{Element, Handle, States};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::dbus::{ACCESSIBLE, DOCUMENT, TEXT};
use crate::node::{self, Node};
use crate::{roles, value};

/// Builds the tree's element for a node, with up to `value_chars` of its value. The caller fills in its position.
pub(crate) async fn describe(
    calls: &CallContext<'_>,
    handle: &Handle,
    node: &Node,
    states: StateSet,
    value_chars: usize,
) -> Element {
    let toolkit = calls.apps.toolkit(&handle.app);
    let is_named_after_type = toolkit == Toolkit::Gtk4
        && node.role != Role::Label
        && is_widget_type_name(&node.name, roles::is_layout(node.role));
    let own_name = if is_named_after_type { "" } else { node.name.trim() };
    let is_named_after_choice = node.role == Role::ComboBox && matches!(toolkit, Toolkit::Gtk3 | Toolkit::Qt);
    let has_value = roles::holds_value(node.role) || states.contains(State::Editable);
    let needs_label =
        roles::is_labelled_by_neighbour(node.role) && (own_name.is_empty() || is_named_after_choice);
    let needs_value = has_value || (own_name.is_empty() && node.implements(TEXT));
    let (label, value) =
        tokio::join!(async { if needs_label { read_label(calls, handle).await } else { None } }, async {
            if needs_value { value::read(calls, handle, node, value_chars).await } else { None }
        },);
    // Clutter shows a label's text in a field that is disabled.
    if toolkit == Toolkit::Clutter && node.role == Role::Text && !states.contains(State::Editable) {
        return Element {
            handle: handle.clone(),
            stable: true,
            role: roles::to_tree_role(Role::Label, states),
            name: value.map(|value| value.text).unwrap_or_default(),
            ..Element::default()
        };
    }
    let name = label.as_deref().filter(|label| !label.is_empty()).unwrap_or(own_name).trim().to_owned();
    // A field's value is listed even when it is empty, or the same as its name.
    let is_field = has_value && node.role != Role::TableCell;
    let value =
        value.filter(|value| is_field || !(value.text.trim().is_empty() || value.text.trim() == name));
    Element {
        url: if node.role == Role::DocumentWeb { read_url(calls, handle).await } else { None },
        handle: handle.clone(),
        stable: !states.contains(State::Transient),
        role: roles::to_tree_role(node.role, states),
        name,
        total_chars: value.as_ref().map(|value| value.total_chars).filter(|total| *total > value_chars),
        value: value.map(|value| value.text),
        states: States {
            must_open: node.role == Role::ComboBox && toolkit == Toolkit::Firefox,
            must_click: node.role == Role::ComboBox && matches!(toolkit, Toolkit::Gtk4 | Toolkit::Qt),
            ..roles::to_tree_states(node.role, states)
        },
        ..Element::default()
    }
}

/// Reads the first line of an element's tooltip, which is often the only name of a button that shows an icon.
pub(crate) async fn read_tooltip(calls: &CallContext<'_>, handle: &Handle) -> Option<String> {
    let description: String = calls.property(handle, ACCESSIBLE, "Description").await?;
    let first_line = description.lines().next()?;
    // Qt's may be HTML.
    Some(if first_line.starts_with('<') { strip_html_tags(first_line) } else { first_line.trim().into() })
}

/// Returns the text that lies outside the tags of a piece of HTML.
fn strip_html_tags(html: &str) -> String {
    html.split('<').map(|part| part.split_once('>').map_or(part, |(_tag, text)| text)).collect()
}

/// Reads the name of the label that an element is labelled by.
async fn read_label(calls: &CallContext<'_>, handle: &Handle) -> Option<String> {
    let label = node::read_labels(calls, handle).await.into_iter().next()?;
    calls.property(&label, ACCESSIBLE, "Name").await
}

/// Reads the URL of a web page or a frame. Chromium and Firefox name the attribute differently.
async fn read_url(calls: &CallContext<'_>, document: &Handle) -> Option<String> {
    let attribute = async |name: &str| {
        let value: Option<String> = calls.call(document, DOCUMENT, "GetAttributeValue", &name).await;
        value.filter(|value| !value.is_empty())
    };
    let (chromium, firefox) = tokio::join!(attribute("URI"), attribute("DocURL"));
    chromium.or(firefox)
}

/// Whether a name looks like a widget's type, such as `GtkBox`. GTK 4 gives such names to widgets that have none.
fn is_widget_type_name(name: &str, is_layout: bool) -> bool {
    let is_one_word = name.bytes().all(|letter| letter.is_ascii_alphanumeric());
    let is_camel_case = name.bytes().filter(u8::is_ascii_uppercase).count() > 1;
    is_one_word && is_camel_case && (is_layout || name.starts_with("Gtk") || name.starts_with("Adw"))
}
