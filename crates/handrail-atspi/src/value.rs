//! Reading an element's value: its text, its number, or the choice of a drop-down.

use atspi::Role;
use handrail_contract::{LimitKind, Reason, limits};
use handrail_desktop::{Handle, Result};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::dbus::{ACCESSIBLE, EDITABLE_TEXT, SELECTION, TEXT, VALUE};
use crate::node::{self, Node, element_gone};

/// Stands for an embedded child in the text of web pages and office documents.
const OBJECT_REPLACEMENT: char = '\u{fffc}';
/// What Firefox adds to each character that takes two UTF-16 units.
const FIREFOX_PADDING: char = '\u{feff}';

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
    let value = read(calls, handle, &node, limits::READ_CHARS).await;
    calls.check_answered()?;
    match value {
        Some(value) if value.total_chars > limits::READ_CHARS => {
            Err(LimitKind::Value.exceeded(format!("at most {} characters can be read", limits::READ_CHARS)))
        }
        Some(value) => Ok(value.text),
        None => Ok(node.name),
    }
}

/// Reads up to `max_chars` of an element's text, without the characters that are only placeholders.
async fn read_text(calls: &CallContext<'_>, handle: &Handle, max_chars: usize) -> Option<ValueText> {
    let count: i32 = calls.property(handle, TEXT, "CharacterCount").await?;
    let total_chars = usize::try_from(count).ok()?;
    let text: String = match total_chars.min(max_chars) {
        0 => String::new(),
        end => calls.call(handle, TEXT, "GetText", &(0, end as i32)).await?,
    };
    let is_firefox = calls.apps.toolkit(&handle.app) == Toolkit::Firefox;
    let is_placeholder =
        |character| character == OBJECT_REPLACEMENT || (is_firefox && character == FIREFOX_PADDING);
    Some(ValueText { text: text.replace(is_placeholder, ""), total_chars })
}

/// Reads the name of a drop-down's chosen option.
async fn read_choice(calls: &CallContext<'_>, combo_box: &Handle) -> Option<String> {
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
