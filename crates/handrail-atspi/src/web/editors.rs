//! Listing a web page's editor, which is an element that holds paragraphs, as one field with a value.

use atspi::{Role, State, StateSet};
use handrail_desktop::{Element, Role as TreeRole};

use crate::calls::CallContext;
use crate::node::Node;
use crate::rich_text;

/// The most paragraphs of an editor whose text is read for its line. A longer one is listed by those that show.
const MOST_PARAGRAPHS: i32 = 50;

/// Whether an element of a page is the outermost of an area that can be edited.
pub(crate) fn is_editor(node: &Node, states: StateSet) -> bool {
    matches!(node.role, Role::Article | Role::Entry | Role::Panel | Role::Paragraph | Role::Section)
        && states.contains(State::Editable | State::Focusable)
}

/// Gives an editor all its text as its value, up to `value_chars`. If that is the whole, its paragraphs only repeat it.
pub(crate) async fn show_text_as_value(
    calls: &CallContext<'_>,
    editor: &mut Element,
    node: &Node,
    descendants: &mut [Element],
    value_chars: usize,
) {
    editor.role = TreeRole::TextBox;
    if node.child_count == 0 {
        return;
    }
    editor.value = None;
    editor.total_chars = None;
    if node.child_count <= MOST_PARAGRAPHS
        && let Some(text) = rich_text::read(calls, &editor.handle).await
    {
        editor.set_value(text.trim_end_matches('\n'), value_chars);
        for piece in descendants.iter_mut().filter(|piece| piece.role == TreeRole::Text) {
            piece.is_repeated |= editor.total_chars.is_none();
        }
    }
}
