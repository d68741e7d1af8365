//! The virtual keyboard's keymap: the US layout, whatever the person's is, with spare keys for everything else.
//!
//! Key codes are evdev's.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use handrail_contract::{Key, NamedKey};
use handrail_desktop::{KeyCode, Stroke, to_keysym};

/// The codes that can be bound to any key: F13 to F24, because Chromium drops keys that no real keyboard has.
pub(super) const SPARE_CODES: RangeInclusive<KeyCode> = 183..=194;

const SHIFT: KeyCode = 42;
/// The rows of character keys: the first key's code, the plain characters, and the shifted ones.
const ROWS: [(KeyCode, &str, &str); 5] = [
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
    (57, " ", ""),
];
/// The modifier keys, each with its code and its bit in XKB's modifier mask.
const MODIFIERS: [(NamedKey, KeyCode, u32); 9] = [
    (NamedKey::Shift, SHIFT, 1),
    (NamedKey::RightShift, 54, 1),
    (NamedKey::Control, 29, 4),
    (NamedKey::RightControl, 97, 4),
    (NamedKey::Alt, 56, 8),
    (NamedKey::RightAlt, 100, 8),
    (NamedKey::Super, 125, 64),
    (NamedKey::RightSuper, 126, 64),
    (NamedKey::AltGr, 84, 128),
];

/// Returns the keys to press for `key`, or `None` if the US layout lacks it.
pub(super) fn stroke(key: Key) -> Option<Stroke> {
    let code = match key {
        Key::Char(character) => return character_stroke(character),
        Key::Function(number @ 1..=10) => 58 + KeyCode::from(number),
        Key::Function(number @ 11..=12) => 76 + KeyCode::from(number),
        Key::Named(named) => named_key_code(named)?,
        _ => return None,
    };
    Some(vec![code])
}

/// Returns the code of the key that has this character in the US layout.
pub(crate) fn us_key_code(character: char) -> Option<KeyCode> {
    character_stroke(character)?.pop()
}

/// Returns the key that types a character, after Shift if it needs that.
fn character_stroke(character: char) -> Option<Stroke> {
    for (first_code, plain, shifted) in ROWS {
        if let Some(index) = plain.find(character) {
            return Some(vec![first_code + index as KeyCode]);
        }
        if let Some(index) = shifted.find(character) {
            return Some(vec![SHIFT, first_code + index as KeyCode]);
        }
    }
    None
}

/// Returns the code of a key that has a name, such as Enter.
fn named_key_code(key: NamedKey) -> Option<KeyCode> {
    Some(match key {
        NamedKey::Escape => 1,
        NamedKey::Backspace => 14,
        NamedKey::Tab => 15,
        NamedKey::Enter => 28,
        NamedKey::CapsLock => 58,
        NamedKey::NumLock => 69,
        NamedKey::ScrollLock => 70,
        NamedKey::KeypadEnter => 96,
        NamedKey::PrintScreen => 99,
        NamedKey::Home => 102,
        NamedKey::Up => 103,
        NamedKey::PageUp => 104,
        NamedKey::Left => 105,
        NamedKey::Right => 106,
        NamedKey::End => 107,
        NamedKey::Down => 108,
        NamedKey::PageDown => 109,
        NamedKey::Insert => 110,
        NamedKey::Delete => 111,
        NamedKey::Pause => 119,
        NamedKey::Menu => 127,
        _ => MODIFIERS.iter().find(|(modifier, ..)| *modifier == key)?.1,
    })
}

/// Returns XKB's modifier mask for these held keys.
pub(super) fn modifier_mask(held: &[KeyCode]) -> u32 {
    MODIFIERS.iter().filter(|(_, code, _)| held.contains(code)).fold(0, |bits, (.., bit)| bits | bit)
}

/// Writes the keymap in XKB's text format, with the spare keys bound as in `bindings`.
pub(super) fn to_xkb_text(bindings: &BTreeMap<KeyCode, Key>) -> String {
    let line = |(code, key): (&KeyCode, &Key)| {
        let number = 13 + code - SPARE_CODES.start();
        let keysym = to_keysym(*key)?.raw();
        Some(format!("replace key <FK{number}> {{ type = \"ONE_LEVEL\", [ {keysym:#x} ] }};\n"))
    };
    let keys: String = bindings.iter().filter_map(line).collect();
    format!(
        "xkb_keymap {{
            xkb_keycodes {{ include \"evdev\" }};
            xkb_types {{ include \"complete\" }};
            xkb_compat {{ include \"complete\" }};
            xkb_symbols {{ include \"pc+us\" {keys} }};
        }};"
    )
}
