//! Reading the text of a web page or of an editor in one, which is spread over its paragraphs, lists and links.

use atspi::Role;
use futures_util::future::{LocalBoxFuture, join_all};
use handrail_desktop::Handle;

use crate::apps::Toolkit;
use crate::calls::{CallContext, MAX_NESTING};
use crate::dbus::{HYPERLINK, HYPERTEXT, TEXT};
use crate::{node, value};

/// Stands for an embedded child in the text of web pages and office documents.
pub(crate) const OBJECT_REPLACEMENT: char = '\u{fffc}';
/// What Firefox adds to each character that takes two UTF-16 units.
const FIREFOX_PADDING: char = '\u{feff}';

/// Reads all the text under an element, with a line break between its blocks and a tab between a row's cells.
pub(crate) async fn read(calls: &CallContext<'_>, element: &Handle) -> Option<String> {
    // Editors keep spaces from collapsing by storing some as no-break spaces.
    Some(read_nested(calls, element, 0).await?.replace('\u{a0}', " "))
}

/// Removes the characters that Firefox adds to an element's text.
pub(crate) fn remove_padding(calls: &CallContext<'_>, element: &Handle, text: String) -> String {
    if calls.apps.toolkit(&element.app) == Toolkit::Firefox {
        text.replace(FIREFOX_PADDING, "")
    } else {
        text
    }
}

/// Reads an element's text, with that of each embedded child in its place. It is boxed because it recurses.
fn read_nested<'a>(
    calls: &'a CallContext<'a>,
    element: &'a Handle,
    nesting: usize,
) -> LocalBoxFuture<'a, Option<String>> {
    Box::pin(async move {
        let own: String = calls.call(element, TEXT, "GetText", &(0, -1)).await?;
        let own = remove_padding(calls, element, own);
        let count = if nesting < MAX_NESTING { own.matches(OBJECT_REPLACEMENT).count() } else { 0 };
        let children =
            join_all((0..count).map(|index| read_child(calls, element, index as i32, nesting))).await;
        let mut children = children.into_iter();
        let mut lines = Lines::default();
        for (index, piece) in own.split(OBJECT_REPLACEMENT).enumerate() {
            lines.push_inline(piece);
            match children.next().flatten() {
                Some((Role::TableCell | Role::ColumnHeader | Role::RowHeader, text)) if index > 0 => {
                    lines.push_inline(&format!("\t{text}"));
                }
                Some((role, text)) if is_block(role) => lines.push_block(&text),
                Some((_, text)) => lines.push_inline(&text),
                None => {}
            }
        }
        Some(lines.text)
    })
}

/// Reads the role and the text of the embedded child with this index. Returns `None` for one that has no text.
async fn read_child(
    calls: &CallContext<'_>,
    parent: &Handle,
    index: i32,
    nesting: usize,
) -> Option<(Role, String)> {
    let link = calls.call_for_element(parent, HYPERTEXT, "GetLink", &index).await?;
    let child = calls.call_for_element(&link, HYPERLINK, "GetObject", &0).await?;
    let role = node::read_role(calls, &child).await;
    let text = match role {
        Role::PasswordText => None,
        Role::ComboBox => value::read_choice(calls, &child).await,
        // A frame has no text of its own, and one child.
        Role::InternalFrame => read_nested(calls, calls.children(&child).await.first()?, nesting + 1).await,
        _ => read_nested(calls, &child, nesting + 1).await,
    };
    Some((role, text?))
}

/// Whether an element of this role starts and ends a line.
pub(crate) fn is_block(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        Paragraph
            | Section
            | Heading
            | BlockQuote
            | List
            | ListItem
            | Table
            | TableRow
            | Panel
            | Article
            | Caption
            | DescriptionList
            | DescriptionTerm
            | DescriptionValue
            | Dialog
            | DocumentWeb
            | Footer
            | Form
            | Header
            | InternalFrame
            | Landmark
            | Notification
    )
}

/// Text that is being put together from blocks and inline pieces.
#[derive(Default)]
struct Lines {
    text: String,
    /// The last piece was a block, so the next starts a new line.
    after_block: bool,
}

impl Lines {
    /// Adds text to the current line.
    fn push_inline(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.after_block) {
            self.text.push('\n');
        }
        self.text.push_str(text);
    }

    /// Adds a block on a line of its own. A line break at its end does not show, and only keeps an empty block open.
    fn push_block(&mut self, text: &str) {
        if self.after_block || !(self.text.is_empty() || self.text.ends_with('\n')) {
            self.text.push('\n');
        }
        self.text.push_str(text.strip_suffix('\n').unwrap_or(text));
        self.after_block = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_lines_and_an_empty_one_is_one_line() {
        let mut lines = Lines::default();
        lines.push_inline("first");
        for block in ["second", "\n", "fourth\n"] {
            lines.push_block(block);
        }
        lines.push_inline("fifth");
        assert_eq!(lines.text, "first\nsecond\n\nfourth\nfifth");
    }
}
