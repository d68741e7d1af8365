//! Which elements of a tree a target means.

use handrail_contract::{LimitKind, Reason};
use handrail_desktop::{Element, Result, Role, Tree, Truncation};

/// Returns the elements that have this name and, if one is given, this role.
///
/// An exact name is preferred. Failing that, case and a closing ellipsis or colon do not count.
pub fn find_named<'e>(
    elements: impl IntoIterator<Item = &'e Element>,
    name: &str,
    role: Option<&str>,
) -> Vec<Element> {
    let wanted = normalise_name(name);
    let mut matches: Vec<&Element> = elements
        .into_iter()
        .filter(|element| role.is_none_or(|role| element.role.is_named(role)))
        .filter(|element| normalise_name(&element.name) == wanted)
        .collect();
    // A field has the same name as its label, a link as its text, and a dialog often as its button.
    prefer(&mut matches, |element| {
        !matches!(element.role, Role::Label | Role::Text | Role::Group | Role::Window | Role::Dialog)
    });
    prefer(&mut matches, |element| element.name == name);
    matches.into_iter().cloned().collect()
}

/// Returns the elements that have this role.
pub fn find_by_role<'e>(elements: impl IntoIterator<Item = &'e Element>, role: &str) -> Vec<Element> {
    elements.into_iter().filter(|element| element.role.is_named(role)).cloned().collect()
}

/// Whether an element is only a label or a piece of text.
pub fn is_caption(element: &Element) -> bool {
    matches!(element.role, Role::Label | Role::Text)
}

/// Whether two names are the same, apart from case and a closing ellipsis or colon.
pub fn is_same_name(one: &str, other: &str) -> bool {
    normalise_name(one) == normalise_name(other)
}

/// Returns a tree's elements, and refuses a tree that is incomplete.
pub fn require_complete(tree: Tree) -> Result<Vec<Element>> {
    check_complete(&tree)?;
    Ok(tree.elements)
}

/// Refuses a tree that is incomplete. Part of one can show neither that a match is the only one, nor that there is none.
pub fn check_complete(tree: &Tree) -> Result<()> {
    match tree.truncation {
        None => Ok(()),
        Some(Truncation::OutOfTime) => {
            Err(Reason::AppUnresponsive.because("its tree could not be read in time"))
        }
        Some(Truncation::TooManyElements) => {
            Err(LimitKind::Value.exceeded("too many elements to search; scroll to it"))
        }
        Some(Truncation::NoTree) => {
            Err(Reason::UnsupportedOperation.because("the window has no tree; use points and keys"))
        }
    }
}

/// Refuses an element that is disabled.
pub fn require_enabled(element: &Element) -> Result<()> {
    if element.states.disabled {
        return Err(Reason::UnsupportedOperation.because("the target is disabled; first do what enables it"));
    }
    Ok(())
}

/// Returns a name in lower case, without surrounding spaces or a closing ellipsis or colon.
fn normalise_name(name: &str) -> String {
    name.trim().trim_end_matches(['…', '.', ':', ' ']).to_lowercase()
}

/// Keeps only the better matches, if there are any.
fn prefer(matches: &mut Vec<&Element>, is_better: impl Fn(&Element) -> bool) {
    if matches.iter().any(|element| is_better(element)) {
        matches.retain(|element| is_better(element));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::element;

    #[test]
    fn a_control_is_preferred_to_its_label_and_an_exact_name_to_a_near_one() {
        let elements = [
            element(Role::Label, "Name"),
            element(Role::TextBox, "Name:"),
            element(Role::Button, "Save…"),
            element(Role::MenuItem, "save"),
        ];
        assert_eq!(find_named(&elements, "Name", None), &elements[1..2]);
        assert_eq!(find_named(&elements, "Name", Some("label")), &elements[0..1]);
        assert_eq!(find_named(&elements, "save", None), &elements[3..4]);
        assert_eq!(find_named(&elements, "SAVE", None), &elements[2..4]);
        assert_eq!(find_named(&elements, "Save", Some("menu item")), &elements[3..4]);
        assert_eq!(find_named(&elements, "Sav", None), []);
    }
}
