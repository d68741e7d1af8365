//! Putting a sentence back together that formatting or links have split.
//!
//! Chromium lists every run of text as a child. Firefox lists none: the parent has the text, with a placeholder for
//! each child.

use handrail_desktop::tree_text::SHOWN_CHARS;
use handrail_desktop::{Element, NameSource, Role};

use crate::branch::Branch;
use crate::rich_text::OBJECT_REPLACEMENT;
use crate::simplify::BULLETS;

/// Joins Chromium's runs of text. The first plain piece of each sentence gets all of it, and the others repeat it.
///
/// The pieces stay in the tree, so that each can still be aimed at by its name.
pub(crate) fn join_pieces(children: &mut [Branch]) {
    let mut start = 0;
    while start < children.len() {
        let mut sentence = children[start].inline_text.clone().unwrap_or_default();
        let mut end = start + 1;
        while let Some(next) = children.get(end)
            && let Some(addition) = continuation(&children[end - 1], next)
            && sentence.chars().count() + addition.chars().count() <= SHOWN_CHARS
        {
            sentence.push_str(&addition);
            end += 1;
        }
        let pieces = children[start..end].iter_mut().flat_map(|child| &mut child.elements);
        let mut plain: Vec<&mut Element> = pieces.filter(|piece| is_plain(piece)).collect();
        if let [first, others @ ..] = &mut plain[..]
            && !others.is_empty()
            && end > start + 1
        {
            first.sentence = Some(sentence.trim().into());
            for other in others {
                other.sentence = None;
                other.is_repeated = true;
            }
        }
        start = end;
    }
}

/// Returns what `next` adds to the sentence that `previous` is in, or `None` if it does not go on with that.
fn continuation(previous: &Branch, next: &Branch) -> Option<String> {
    let (before, text) = previous.inline_text.as_ref().zip(next.inline_text.as_ref())?;
    // A block has no space at its ends, and shares no line with the text around it.
    if before.ends_with(' ') || text.starts_with(' ') {
        return Some(text.clone());
    }
    let Some((one, other)) = previous.extents.zip(next.extents) else {
        let is_punctuation = text.starts_with(['.', ',', ';', ':', '!', '?', ')']);
        return is_punctuation.then(|| text.clone());
    };
    let shares_line = other.y + other.height.min(one.height) / 2 < one.bottom() && other.bottom() > one.y;
    let gap = other.x - one.right();
    match gap {
        _ if !shares_line || other.right() + other.height / 2 < one.x => None,
        ..=1 => Some(text.clone()),
        _ if gap <= other.height / 2 => Some(format!(" {text}")),
        _ => None,
    }
}

/// Whether a piece of a sentence is only text.
fn is_plain(piece: &Element) -> bool {
    let states = piece.states;
    piece.depth == 0
        && matches!(piece.role, Role::Text | Role::Label)
        && !(states.clickable || states.focused || piece.is_repeated)
}

/// Makes an element of Firefox's a text that is named after `own_text`, with its children's words in their places.
pub(crate) fn take_own_text(element: &mut Element, own_text: &str, children: &mut [Branch]) {
    let says_nothing = |character: char| {
        character == OBJECT_REPLACEMENT || character.is_whitespace() || BULLETS.contains(&character)
    };
    if own_text.chars().all(says_nothing) {
        element.value = None;
        return;
    }
    let mut pieces = own_text.split(OBJECT_REPLACEMENT);
    let mut text = String::from(pieces.next().unwrap_or_default());
    for (piece, child) in pieces.zip(children) {
        let Some(words) = &child.inline_text else {
            text = format!("{}\n{}", text.trim_end(), piece.trim_start());
            continue;
        };
        text.push_str(words);
        text.push_str(piece);
        if text.chars().count() <= SHOWN_CHARS {
            for inner in child.elements.iter_mut().filter(|inner| is_plain(inner)) {
                inner.is_repeated = true;
            }
        }
    }
    element.role = Role::Text;
    if element.name.is_empty() {
        element.name = text.trim().into();
        element.name_source = NameSource::Text;
        element.value = None;
    } else if element.name != text.trim() {
        element.value = Some(text.trim().into());
    }
}

#[cfg(test)]
mod tests {
    use handrail_desktop::Rect;

    use super::*;

    /// Builds a piece of text that starts at this point, and whose characters are 10 pixels wide.
    fn piece(role: Role, text: &str, x: i32, y: i32) -> Branch {
        Branch {
            elements: vec![Element { role, name: text.trim().into(), ..Element::default() }],
            extents: Some(Rect::new(x, y, text.len() as i32 * 10, 20)),
            inline_text: Some(text.into()),
            ..Branch::default()
        }
    }

    /// Returns the names that the lines of these branches show.
    fn lines(branches: &[Branch]) -> Vec<&str> {
        let elements = branches.iter().flat_map(|branch| &branch.elements);
        elements.filter(|element| !element.is_repeated).map(Element::shown_name).collect()
    }

    #[test]
    fn the_pieces_of_a_line_are_joined_and_blocks_and_columns_are_not() {
        let mut pieces = [
            piece(Role::Text, "See ", 0, 0),
            piece(Role::Link, "this", 40, 0),
            piece(Role::Text, ".", 80, 0),
            piece(Role::Text, "Tea", 0, 20),
            piece(Role::Text, "3", 200, 20),
            piece(Role::Text, "Left", 100, 20),
        ];
        join_pieces(&mut pieces);
        assert_eq!(lines(&pieces), ["See this.", "this", "Tea", "3", "Left"]);
    }

    #[test]
    fn the_lines_of_one_block_are_not_joined() {
        let mut block = [Branch { inline_text: None, ..piece(Role::Text, "Ada", 0, 0) }];
        block[0].elements.extend(piece(Role::Text, "Lunch", 0, 20).elements);
        join_pieces(&mut block);
        assert_eq!(lines(&block), ["Ada", "Lunch"]);
    }

    #[test]
    fn a_placeholder_becomes_its_child_s_words_or_a_line_break() {
        let mut children =
            [piece(Role::Text, "bold", 0, 0), piece(Role::Link, "link", 0, 0), Branch::default()];
        let mut paragraph = Element::default();
        take_own_text(&mut paragraph, "A \u{fffc} \u{fffc}: \u{fffc} end", &mut children);
        assert_eq!(paragraph.name, "A bold link:\nend");
        assert_eq!(lines(&children), ["link"]);
    }
}
