//! Sensitive controls, such as sign-in fields and payment buttons, which only the person may use.
//!
//! They are recognised by their names, so this is a backstop and not a guarantee.

use handrail_contract::{Key, NamedKey, Reason};
use handrail_desktop::{Element, Role};

/// Phrases in the names of sensitive fields.
#[rustfmt::skip]
const FIELD_PHRASES: &[&str] = &[
    "password", "passphrase", "passcode", "pin", "one time code", "one time password", "verification code",
    "security code", "authentication code", "recovery code", "otp", "2fa", "captcha",
    "card number", "cvv", "cvc", "iban",
];
/// Phrases in the names of sensitive buttons, links and menu items.
#[rustfmt::skip]
const CONTROL_PHRASES: &[&str] = &[
    "sign in", "signin", "log in", "login", "sign up", "create account", "authenticate", "authorize",
    "captcha", "recaptcha", "not a robot", "i am human",
    "pay", "buy", "purchase", "place order", "place your order", "checkout", "confirm payment", "send money",
    "change password", "reset password", "change email", "close account", "deactivate account",
    "delete", "erase", "wipe", "uninstall", "empty trash", "format disk", "factory reset", "remove permanently",
];
/// The longest name in which the built-in phrases count. A longer one is prose that happens to be a link.
const MAX_NAME_CHARS: usize = 80;

/// Returns why only the person may use this element, or `None` if the agent may.
///
/// `owner_phrases` come from the configuration, and apply to fields and controls alike.
pub fn refusal_reason(element: &Element, owner_phrases: &[String]) -> Option<Reason> {
    if element.states.secure {
        return Some(Reason::SecureInput);
    }
    let built_in = match element.role {
        Role::TextBox | Role::SpinButton | Role::ComboBox => FIELD_PHRASES,
        Role::Button | Role::ToggleButton | Role::Link | Role::MenuItem | Role::CheckBox => CONTROL_PHRASES,
        Role::Image | Role::Text if element.states.clickable => CONTROL_PHRASES,
        _ => return None,
    };
    let name = spaced_words(&element.name);
    let is_short = element.name.chars().count() <= MAX_NAME_CHARS;
    if is_short && built_in.iter().any(|phrase| contains_phrase(&name, phrase)) {
        return Some(Reason::PersonRequired);
    }
    if owner_phrases.iter().any(|phrase| contains_phrase(&name, phrase)) {
        return Some(Reason::PersonRequired);
    }
    None
}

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

/// Whether a name, in the form that [`spaced_words`] gives, contains the phrase as whole words.
fn contains_phrase(spaced_name: &str, phrase: &str) -> bool {
    let phrase = spaced_words(phrase);
    if !phrase.is_ascii() {
        // Scripts without spaces have no word boundaries to match on.
        return spaced_name.contains(phrase.trim());
    }
    !phrase.trim().is_empty() && spaced_name.contains(&phrase)
}

/// Returns the text in lower case, with one space before and after each word.
fn spaced_words(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> =
        lower.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!(" {} ", words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::element;

    #[test]
    fn a_control_is_sensitive_by_whole_words_and_by_role() {
        let added = ["Publish".to_owned(), "删除".to_owned(), String::new()];
        for (role, name) in [
            (Role::Button, "Sign-in"),
            (Role::Link, "PAY now"),
            (Role::TextBox, "One-time code:"),
            (Role::Button, "Publish…"),
            (Role::Button, "永久删除"),
        ] {
            assert_eq!(refusal_reason(&element(role, name), &added), Some(Reason::PersonRequired), "{name}");
        }
        for (role, name) in [
            (Role::Button, "Display"),
            (Role::Button, "Save"),
            (Role::Label, "Delete"),
            (Role::TextBox, "Shipping"),
            (Role::Button, ""),
        ] {
            assert_eq!(refusal_reason(&element(role, name), &added), None, "{name}");
        }
    }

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
