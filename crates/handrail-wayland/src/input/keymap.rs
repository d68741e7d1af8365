//! Our keyboard's keymap: the US one, whatever the person's is, with spare keys for the rest. Codes are evdev's.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use handrail_contract::{Key, NamedKey};
use handrail_desktop::{KeyCode, Stroke, to_keysym};

/// F13 to F24. Chromium drops keys that no real keyboard has.
pub(super) const SPARE: RangeInclusive<KeyCode> = 183..=194;

const SHIFT: KeyCode = 42;
/// Each starts at this code, and is given plain and shifted.
const ROWS: [(KeyCode, &str, &str); 5] = [
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
    (57, " ", ""),
];
/// Each with its bit among XKB's modifiers.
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

pub(super) fn stroke(key: Key) -> Option<Stroke> {
    let code = match key {
        Key::Char(character) => {
            return ROWS.iter().find_map(|(first, plain, shifted)| {
                let code_in = |row: &str| Some(first + row.find(character)? as KeyCode);
                code_in(plain).map(|code| vec![code]).or(code_in(shifted).map(|code| vec![SHIFT, code]))
            });
        }
        Key::Function(number @ 1..=10) => 58 + KeyCode::from(number),
        Key::Function(number @ 11..=12) => 76 + KeyCode::from(number),
        Key::Named(named) => code_of(named)?,
        _ => return None,
    };
    Some(vec![code])
}

fn code_of(key: NamedKey) -> Option<KeyCode> {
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

pub(super) fn modifiers(held: &[KeyCode]) -> u32 {
    MODIFIERS.iter().filter(|(_, code, _)| held.contains(code)).fold(0, |bits, (.., bit)| bits | bit)
}

pub(super) fn text(bound: &BTreeMap<KeyCode, Key>) -> String {
    let line = |(code, key): (&KeyCode, &Key)| {
        let (number, keysym) = (13 + code - SPARE.start(), to_keysym(*key)?.raw());
        Some(format!("replace key <FK{number}> {{ type = \"ONE_LEVEL\", [ {keysym:#x} ] }};\n"))
    };
    let keys: String = bound.iter().filter_map(line).collect();
    format!(
        "xkb_keymap {{
            xkb_keycodes {{ include \"evdev\" }};
            xkb_types {{ include \"complete\" }};
            xkb_compat {{ include \"complete\" }};
            xkb_symbols {{ include \"pc+us\" {keys} }};
        }};"
    )
}
