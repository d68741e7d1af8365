//! Toolkits say many things twice. This folds what they say into one line for each thing that a person sees.

use handrail_desktop::{Element, Rect, Role};

const BULLETS: [char; 4] = ['•', '◦', '▪', ' '];

/// The element and what is under it, whose depths count from its children's.
pub(crate) fn fold(mut element: Element, mut under: Vec<Element>) -> Vec<Element> {
    drop_labels_of_neighbours(&mut under);
    if let [only] = &mut under[..] {
        let is_same_control = is_control(only)
            && only.role == element.role
            && only.bounds.map(Rect::centre) == element.bounds.map(Rect::centre);
        if is_same_control {
            only.states.opens_menu |= element.states.opens_menu;
            if only.name.is_empty() {
                only.name = element.name;
            }
            return under;
        }
        if element.role == Role::ListItem
            && only.role == Role::Link
            && only.name.contains(element.name.trim_start_matches(BULLETS))
        {
            return under;
        }
    }
    if element.role == Role::Label && under.iter().any(is_control) {
        return under;
    }
    if is_control(&element) && under.iter().all(is_caption) {
        let mut words: Vec<&str> = under.iter().filter(|it| it.role != Role::Image).map(words_of).collect();
        words.dedup();
        // GTK 4 gives a button its label twice.
        if element.name.is_empty() || element.name == words.repeat(2).join(" ") {
            element.name = words.join(" ");
        }
        under.retain(|caption| !element.name.contains(words_of(caption)));
    }
    if matches!(element.role, Role::Heading | Role::Cell | Role::ColumnHeader | Role::RowHeader)
        && matches!(&under[..], [only] if is_caption(only) && words_of(only) == element.name)
    {
        under.clear();
    }
    under.iter_mut().for_each(|child| child.depth += 1);
    under.insert(0, element);
    under
}

/// GTK 4 names an unnamed widget after its type.
pub(crate) fn is_type_name(name: &str, is_layout: bool) -> bool {
    let is_one_word = name.bytes().all(|letter| letter.is_ascii_alphanumeric());
    let has_humps = name.bytes().filter(u8::is_ascii_uppercase).count() > 1;
    is_one_word && has_humps && (is_layout || name.starts_with("Gtk") || name.starts_with("Adw"))
}

/// A field is named after the label beside it, and a list's bullets say nothing.
fn drop_labels_of_neighbours(elements: &mut Vec<Element>) {
    let is_needless = |(index, label): (usize, &Element)| {
        let next = elements.get(index + 1);
        let is_named_after_it =
            |other: &Element| other.depth == 0 && !is_caption(other) && other.name == words_of(label);
        let is_leaf = label.depth == 0 && next.is_none_or(|next| next.depth == 0);
        is_caption(label)
            && is_leaf
            && (words_of(label).trim_matches(BULLETS).is_empty()
                || next.into_iter().chain(elements[..index].last()).any(is_named_after_it))
    };
    let mut needless = elements.iter().enumerate().map(is_needless).collect::<Vec<_>>().into_iter();
    elements.retain(|_| needless.next() == Some(false));
}

fn words_of(caption: &Element) -> &str {
    caption.value.as_deref().unwrap_or(&caption.name)
}

fn is_caption(element: &Element) -> bool {
    matches!(element.role, Role::Label | Role::Text | Role::Image)
        && !element.states.focused
        && !element.states.editable
}

fn is_control(element: &Element) -> bool {
    let controls = [
        Role::Button,
        Role::ToggleButton,
        Role::CheckBox,
        Role::Radio,
        Role::Link,
        Role::ListItem,
        Role::MenuItem,
        Role::Tab,
        Role::TextBox,
        Role::ComboBox,
    ];
    controls.contains(&element.role)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded((role, name): (&'static str, &str), children: &[(&'static str, &str)]) -> String {
        let element = |&(role, name): &(&'static str, &str)| Element {
            role: Role::from_name(role),
            name: name.into(),
            ..Element::default()
        };
        let lines = fold(element(&(role, name)), children.iter().map(element).collect());
        lines.iter().map(|it| format!("{}:{} {}", it.depth, it.role, it.name)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn what_is_said_twice_is_said_once_and_nothing_else_is_lost() {
        assert_eq!(folded(("listitem", ""), &[("label", "Home")]), "0:listitem Home");
        assert_eq!(folded(("listitem", ""), &[("text", "• "), ("link", "A")]), "0:link A");
        assert_eq!(folded(("cell", "Tea"), &[("text", "Tea")]), "0:cell Tea");
        assert_eq!(folded(("button", "Menu"), &[("button", "")]), "0:button Menu");
        assert_eq!(
            folded(("form", ""), &[("text", "Name"), ("textbox", "Name"), ("text", "Hint")]),
            "0:form , 1:textbox Name, 1:text Hint"
        );
        assert_eq!(
            folded(("button", "Inbox"), &[("text", "Inbox"), ("text", "3 new")]),
            "0:button Inbox, 1:text 3 new"
        );
        assert_eq!(
            folded(("listitem", "See A, later"), &[("link", "A")]),
            "0:listitem See A, later, 1:link A"
        );
    }
}
