//! Which elements a key press can reach.

use handrail_contract::{Key, NamedKey};
use handrail_desktop::{Element, Role};

/// Returns the elements that these keys could edit or press.
///
/// Those are the focused element, the highlighted item of an open menu and, for Enter, the default button. Keys that
/// only leave an element, such as Tab, reach none.
pub fn elements_reached_by<'e>(keys: &[Key], elements: &'e [Element]) -> Vec<&'e Element> {
    let only_leaves =
        |key: &Key| key.is_modifier() || matches!(key, Key::Named(NamedKey::Tab | NamedKey::Escape));
    if keys.iter().all(only_leaves) {
        return Vec::new();
    }
    let only_arrows = keys.iter().all(|key| {
        matches!(key, Key::Named(NamedKey::Up | NamedKey::Down | NamedKey::Left | NamedKey::Right))
    });
    let focus_takes_enter = elements
        .iter()
        .any(|element| element.states.focused && (element.states.multi_line || element.role == Role::Button));
    let presses_default = keys.iter().any(is_enter) && !focus_takes_enter;

    let mut reached = Vec::new();
    for element in elements {
        let states = element.states;
        let has_keyboard = states.focused || (element.role == Role::MenuItem && states.selected);
        if (has_keyboard && (states.editable || !only_arrows)) || (presses_default && states.default) {
            reached.push(element);
        }
    }
    reached
}

/// Whether a key is either Enter key.
pub fn is_enter(key: &Key) -> bool {
    matches!(key, Key::Named(NamedKey::Enter | NamedKey::KeypadEnter))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::element;

    #[test]
    fn enter_in_a_field_reaches_the_default_button_and_tab_reaches_nothing() {
        let mut field = element(Role::TextBox, "Amount");
        field.states.focused = true;
        let mut button = element(Role::Button, "Pay");
        button.states.default = true;
        let elements = [field, button];
        let reached = |key| elements_reached_by(&[key], &elements);

        assert_eq!(reached(Key::Char('1')), [&elements[0]]);
        assert_eq!(reached(Key::Named(NamedKey::Enter)), [&elements[0], &elements[1]]);
        assert!(reached(Key::Named(NamedKey::Tab)).is_empty());
    }
}
