//! Reading an element's value: its text, its number, or the choice of a drop-down.

use atspi::{Role, State};
use handrail_contract::{LimitKind, Reason, limits};
use handrail_desktop::{Element, Handle, Result, Role as TreeRole};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::{ACCESSIBLE, EDITABLE_TEXT, SELECTION, TEXT, VALUE};
use crate::node::{self, Node, element_gone};
use crate::{dates, rich_text, table};

/// An element's value as text, which may be only its start.
pub(crate) struct ValueText {
    pub text: String,
    /// The length of the whole value.
    pub total_chars: usize,
}

impl ValueText {
    /// Wraps a value that was read in full.
    fn whole(text: String) -> Self {
        Self { total_chars: text.chars().count(), text }
    }

    /// Returns the text, and refuses one that is too long to be read whole.
    fn within_limit(self) -> Result<String> {
        if self.total_chars > limits::READ_CHARS {
            return Err(
                LimitKind::Value.exceeded(format!("at most {} characters can be read", limits::READ_CHARS))
            );
        }
        Ok(self.text)
    }
}

/// Reads an element's choice, its number, or up to `max_chars` of its text. A password is never read.
pub(crate) async fn read(
    calls: &CallContext<'_>,
    handle: &Handle,
    node: &Node,
    max_chars: usize,
) -> Option<ValueText> {
    if node.role == Role::PasswordText {
        return None;
    }
    if node.role == Role::ComboBox
        && !node.implements(EDITABLE_TEXT)
        && let Some(choice) = read_choice(calls, handle).await
    {
        return Some(ValueText::whole(choice));
    }
    // A cell of a text document has its text in its paragraphs, and a number that is 0 if it is none.
    if node.role == Role::TableCell && node.child_count > 0 && !node.implements(TEXT) {
        return None;
    }
    if node.role == Role::SpinButton
        && calls.apps.toolkit(&handle.app) == Toolkit::Chromium
        && let Some(number) = read_number_field(calls, handle).await
    {
        return Some(ValueText::whole(number));
    }
    let prefers_text = matches!(node.role, Role::SpinButton | Role::TableCell) && node.implements(TEXT);
    if node.implements(VALUE) && !prefers_text {
        let number: f64 = calls.property(handle, VALUE, "CurrentValue").await?;
        return Some(ValueText::whole(number.to_string()));
    }
    if node.implements(TEXT) { read_text(calls, handle, max_chars).await } else { None }
}

/// Reads an element's whole value, or its name if it has no value. It refuses a password, and a text that is too long.
pub(crate) async fn read_whole(calls: &CallContext<'_>, handle: &Handle) -> Result<String> {
    let node = node::read(calls, handle).await.ok_or_else(element_gone)?;
    if node.role == Role::PasswordText {
        return Err(Reason::SecureInput.because("a secure field's value is never read"));
    }
    if let Some(date) = dates::read_value(calls, handle, &node).await {
        return Ok(date);
    }
    let value = if is_rich_editor(calls, handle, &node).await {
        rich_text::read(calls, handle).await.map(ValueText::whole)
    } else {
        read(calls, handle, &node, limits::READ_CHARS).await
    };
    calls.check_answered()?;
    value.map_or(Ok(node.name), ValueText::within_limit)
}

/// Reads all the text in a web page, a part of one, or a table. Of any other element it reads the whole value.
pub(crate) async fn read_content(calls: &CallContext<'_>, element: &Element) -> Result<String> {
    let handle = &element.handle;
    let node = node::read(calls, handle).await.ok_or_else(element_gone)?;
    let is_web_content = (element.in_page || node.role == Role::DocumentWeb) && node.child_count > 0;
    let text = if is_web_content && rich_text::is_block(node.role) {
        match dates::read_value(calls, handle, &node).await {
            Some(date) => Some(date),
            None => rich_text::read(calls, handle).await,
        }
    } else if element.role == TreeRole::Table {
        table::read_all(calls, handle).await?
    } else {
        None
    };
    calls.check_answered()?;
    match text {
        Some(text) => ValueText::whole(text).within_limit(),
        None => read_whole(calls, handle).await,
    }
}

/// Reads an `<input type=number>` in Chromium. Its text can stay as it was before an edit, until it loses the focus.
async fn read_number_field(calls: &CallContext<'_>, handle: &Handle) -> Option<String> {
    let mut attributes = node::read_attributes(calls, handle).await;
    if attributes.get("text-input-type")? != "number" {
        return None;
    }
    Some(attributes.remove("valuetext").unwrap_or_default())
}

/// Whether an element is an editor on a web page whose text is spread over the elements under it.
async fn is_rich_editor(calls: &CallContext<'_>, handle: &Handle, node: &Node) -> bool {
    node.child_count > 0
        && matches!(calls.apps.toolkit(&handle.app), Toolkit::Chromium | Toolkit::Firefox)
        && node::read_states(calls, handle).await.is_some_and(|states| states.contains(State::Editable))
}

/// Reads up to `max_chars` of an element's text, without the characters that are only placeholders.
async fn read_text(calls: &CallContext<'_>, handle: &Handle, max_chars: usize) -> Option<ValueText> {
    let count: i32 = calls.property(handle, TEXT, "CharacterCount").await?;
    let total_chars = usize::try_from(count).ok()?;
    let text: String = match total_chars.min(max_chars) {
        0 => String::new(),
        end => calls.call(handle, TEXT, "GetText", &(0, end as i32)).await?,
    };
    let text = rich_text::remove_padding(calls, handle, text).replace(rich_text::OBJECT_REPLACEMENT, "");
    Some(ValueText { text, total_chars })
}

/// Reads the name of a drop-down's chosen option.
pub(crate) async fn read_choice(calls: &CallContext<'_>, combo_box: &Handle) -> Option<String> {
    match calls.apps.toolkit(&combo_box.app) {
        Toolkit::Gtk4 => return read_shown_label(calls, combo_box).await,
        // Qt names a drop-down after its choice. What is selected in its list is only what is highlighted there.
        Toolkit::Qt => return calls.property(combo_box, ACCESSIBLE, "Name").await,
        _ => {}
    }
    let selected_in =
        async |list: &Handle| calls.call_for_element(list, SELECTION, "GetSelectedChild", &0).await;
    let choice = match selected_in(combo_box).await {
        Some(choice) => choice,
        None => {
            // Browsers keep the choice in the list under the drop-down.
            let list = calls.call_for_element(combo_box, ACCESSIBLE, "GetChildAtIndex", &0).await?;
            selected_in(&list).await?
        }
    };
    calls.property(&choice, ACCESSIBLE, "Name").await
}

/// Reads the label on the button of a GTK 4 drop-down, which is the only sign of its choice.
async fn read_shown_label(calls: &CallContext<'_>, drop_down: &Handle) -> Option<String> {
    const MAX_PARTS: usize = 32;
    let space = CoordinateSpace { window_origin: Some(Default::default()), ..CoordinateSpace::SCREEN };
    let mut to_visit = vec![calls.children(drop_down).await.into_iter().next()?];
    for _ in 0..MAX_PARTS {
        let part = to_visit.pop()?;
        if node::read_role(calls, &part).await != Role::Label {
            to_visit.extend(calls.children(&part).await.into_iter().rev());
        } else if !node::read_extents(calls, &part, space).await?.is_empty() {
            return calls.property(&part, ACCESSIBLE, "Name").await;
        }
    }
    None
}
