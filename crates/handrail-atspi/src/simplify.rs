//! Merges what toolkits report twice, so that the tree has one line for each thing that a person sees.

use atspi::{State, StateSet};
use handrail_desktop::{Element, NameSource, Rect, Role};

use crate::node::Node;
use crate::roles;

/// The characters that mark the items of a list.
pub(crate) const BULLETS: [char; 4] = ['•', '◦', '▪', ' '];

/// Takes its value from an element whose text is also in its children, as a browser gives a paragraph's.
pub(crate) fn drop_value_that_children_repeat(element: &mut Element, descendants: &[Element]) {
    let is_piece = |child: &Element| child.role == Role::Text && child.name_source != NameSource::Text;
    if descendants.iter().any(|child| child.depth == 0 && is_piece(child)) {
        element.value = None;
        element.total_chars = None;
    }
}

/// Whether an element, which has this role in AT-SPI, needs no line because it has no text.
pub(crate) fn says_nothing(role: atspi::Role, element: &Element, descendants: &[Element]) -> bool {
    let needs_text = (roles::needs_text(role) && !matches!(element.role, Role::Dialog | Role::TextBox))
        || element.cell.is_some()
        || (roles::needs_content(role) && descendants.is_empty());
    needs_text && element.name.is_empty() && element.value.is_none()
}

/// Whether an element is a panel that takes the focus and has no children, as a view of icons that draws them itself.
pub(crate) fn draws_its_content(node: &Node, states: StateSet, element: &Element) -> bool {
    node.role == atspi::Role::Panel
        && node.child_count == 0
        && states.contains(State::Focusable)
        && element.name.is_empty()
        && element.bounds.is_some()
}

/// Drops the icons that only decorate the named control that `elements` starts with.
pub(crate) fn drop_decorations(elements: &mut Vec<Element>) {
    if is_control(&elements[0]) && !elements[0].name.is_empty() {
        elements.retain(|element| !is_icon(element) || element.states.clickable);
    }
}

/// Puts an element ahead of its descendants, and drops whichever of them only repeats another.
///
/// In `descendants` the children have depth 0. In the result, depths count from the element's own level.
pub(crate) fn merge_with_descendants(mut element: Element, mut descendants: Vec<Element>) -> Vec<Element> {
    drop_redundant_captions(&mut descendants);
    if is_control(&element) {
        element.states.clickable |=
            unwrap_clickable_groups(&mut descendants) && element.role == Role::ListItem;
    }
    let mut significant = descendants.iter_mut().filter(|inner| !is_icon(inner));
    if let (Some(only), None) = (significant.next(), significant.next()) {
        let is_same_control = is_control(only)
            && only.role == element.role
            && only.bounds.map(Rect::centre) == element.bounds.map(Rect::centre);
        if is_same_control {
            only.states.opens_menu |= element.states.opens_menu;
            if only.name.is_empty() {
                only.name = element.name;
            }
            return descendants;
        }
        if element.role == Role::ListItem
            && only.role == Role::Link
            && only.name.contains(element.name.trim_start_matches(BULLETS))
        {
            return descendants;
        }
    }
    // Chromium names the cell of a table that only arranges things after its text.
    let is_plain_group = element.role == Role::Group && element.in_page && !element.overflow.any();
    if let [only] = &mut descendants[..]
        && is_plain_group
        && only.role == Role::Text
        && only.name == element.name
    {
        only.states.clickable |= element.states.clickable;
        return descendants;
    }
    if element.role == Role::Label && descendants.iter().any(is_control) {
        return descendants;
    }
    if is_control(&element) && descendants.iter().all(|inner| is_caption(inner) || is_icon(inner)) {
        absorb_captions(&mut element, &mut descendants);
    }
    if matches!(element.role, Role::Heading | Role::Cell | Role::ColumnHeader | Role::RowHeader) {
        let repeats = |inner: &Element| {
            is_caption(inner)
                && !inner.states.clickable
                && inner.sentence.as_deref().unwrap_or(caption_text(inner)) == element.name
        };
        if matches!(&descendants[..], [only] if repeats(only)) {
            descendants.clear();
        }
        for inner in &mut descendants {
            inner.is_repeated |= repeats(inner);
        }
    }
    for descendant in &mut descendants {
        descendant.depth += 1;
    }
    descendants.insert(0, element);
    descendants
}

/// Replaces each group that is listed only for taking clicks with what it holds. Returns whether there was one.
fn unwrap_clickable_groups(elements: &mut Vec<Element>) -> bool {
    let is_wrapper = |element: &Element| {
        element.role == Role::Group && element.name_source == NameSource::Markup && !element.overflow.any()
    };
    let count = elements.len();
    while let Some(index) =
        elements.windows(2).position(|pair| is_wrapper(&pair[0]) && pair[1].depth > pair[0].depth)
    {
        let group = elements.remove(index);
        for inner in elements[index..].iter_mut().take_while(|inner| inner.depth > group.depth) {
            inner.depth -= 1;
        }
    }
    elements.len() < count
}

/// Names an unnamed control after the captions inside it, and drops the captions that its name holds.
fn absorb_captions(control: &mut Element, captions: &mut Vec<Element>) {
    let mut texts: Vec<&str> = captions
        .iter()
        .filter(|caption| caption.role != Role::Image && !is_icon(caption))
        .map(caption_text)
        .collect();
    texts.dedup();
    // GTK 4 gives a button its label twice.
    if control.name.is_empty() || control.name == texts.repeat(2).join(" ") {
        control.name = texts.join(" ");
    }
    // A click on a list item does not reach a word in it that takes clicks itself.
    let is_own_target = |caption: &Element| caption.states.clickable && control.role == Role::ListItem;
    let is_split = captions.iter().any(|caption| caption.sentence.is_some());
    captions.retain(|caption| {
        is_icon(caption) || is_own_target(caption) || !control.name.contains(caption_text(caption))
    });
    // What is left of a sentence is no longer shown by its first piece.
    for caption in captions.iter_mut().filter(|_| is_split) {
        caption.sentence = None;
        caption.is_repeated = false;
    }
}

/// Drops the captions that are only a bullet, or that the element before or after them is named after.
fn drop_redundant_captions(elements: &mut Vec<Element>) {
    let redundant: Vec<bool> =
        (0..elements.len()).map(|index| is_redundant_caption(elements, index)).collect();
    let mut redundant = redundant.into_iter();
    elements.retain(|_| redundant.next() == Some(false));
}

/// Whether the element at `index` is a caption with no children that adds nothing to its neighbours.
fn is_redundant_caption(elements: &[Element], index: usize) -> bool {
    let caption = &elements[index];
    let previous = elements[..index].last();
    let next = elements.get(index + 1);
    let is_leaf = caption.depth == 0 && next.is_none_or(|next| next.depth == 0);
    let is_needed = caption.states.clickable || caption.sentence.is_some() || is_icon(caption);
    if !is_caption(caption) || !is_leaf || is_needed {
        return false;
    }
    let text = caption_text(caption);
    let is_named_after_it =
        |other: &Element| other.depth == 0 && !is_caption(other) && other.given_name() == text;
    text.trim_matches(BULLETS).is_empty()
        || next.is_some_and(is_named_after_it)
        || previous.is_some_and(is_named_after_it)
}

/// Returns what a caption says: its value, or else its name.
fn caption_text(caption: &Element) -> &str {
    caption.value.as_deref().unwrap_or(&caption.name)
}

/// Whether an element is a label, a text or an image that is neither focused nor editable.
fn is_caption(element: &Element) -> bool {
    matches!(element.role, Role::Label | Role::Text | Role::Image)
        && !element.states.focused
        && !element.states.editable
}

/// Whether an element is a web page's icon that has no name but its markup.
pub(crate) fn is_icon(element: &Element) -> bool {
    element.role == Role::Image && element.name_source == NameSource::Markup
}

/// Whether an element is something that a person clicks or types in.
fn is_control(element: &Element) -> bool {
    matches!(
        element.role,
        Role::Button
            | Role::ToggleButton
            | Role::CheckBox
            | Role::Radio
            | Role::Link
            | Role::ListItem
            | Role::MenuItem
            | Role::Tab
            | Role::TextBox
            | Role::ComboBox
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged((role, name): (&'static str, &str), children: &[(&'static str, &str)]) -> String {
        let element = |&(role, name): &(&'static str, &str)| Element {
            role: Role::from_name(role),
            name: name.into(),
            ..Element::default()
        };
        let lines = merge_with_descendants(element(&(role, name)), children.iter().map(element).collect());
        lines
            .iter()
            .map(|line| format!("{}:{} {}", line.depth, line.role, line.name))
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[test]
    fn what_is_said_twice_is_said_once_and_nothing_else_is_lost() {
        assert_eq!(merged(("listitem", ""), &[("label", "Home")]), "0:listitem Home");
        assert_eq!(merged(("listitem", ""), &[("text", "• "), ("link", "A")]), "0:link A");
        assert_eq!(merged(("cell", "Tea"), &[("text", "Tea")]), "0:cell Tea");
        assert_eq!(merged(("button", "Menu"), &[("button", "")]), "0:button Menu");
        assert_eq!(
            merged(("form", ""), &[("text", "Name"), ("textbox", "Name"), ("text", "Hint")]),
            "0:form , 1:textbox Name, 1:text Hint"
        );
        assert_eq!(
            merged(("button", "Inbox"), &[("text", "Inbox"), ("text", "3 new")]),
            "0:button Inbox, 1:text 3 new"
        );
        assert_eq!(
            merged(("listitem", "See A, later"), &[("link", "A")]),
            "0:listitem See A, later, 1:link A"
        );
    }
}
