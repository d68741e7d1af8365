//! A US keyboard layout, with a few spare key codes.

use std::collections::BTreeMap;

use handrail_contract::{Key, NamedKey};
use handrail_desktop::{KeyCode, LockState, Stroke};

/// The spare key codes of a new desktop.
pub const SPARE_KEY_CODES: [KeyCode; 3] = [250, 251, 252];

/// The characters of the keys without Shift.
const PLAIN: &str = "abcdefghijklmnopqrstuvwxyz1234567890-=[]\\;',./` ";
/// The characters of the same keys with Shift.
const SHIFTED: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()_+{}|:\"<>?~ ";

#[rustfmt::skip]
const NAMED: [NamedKey; 30] = {
    use NamedKey::*;
    [
        Shift, Control, Alt, Super, RightControl, RightShift, RightAlt, RightSuper, AltGr, Enter, KeypadEnter, Tab,
        Escape, Backspace, Delete, Insert, Home, End, PageUp, PageDown, Left, Right, Up, Down, CapsLock, NumLock,
        ScrollLock, PrintScreen, Pause, Menu,
    ]
};

/// What each key code types.
#[derive(Clone, Debug)]
pub struct Keymap {
    /// The key codes that type nothing until they are bound. At first they are [`SPARE_KEY_CODES`].
    pub spare: Vec<KeyCode>,
    /// The spare key codes that are bound at present.
    pub bound: BTreeMap<KeyCode, Key>,
    /// What each fixed key types without and with Shift. The index is the key code.
    fixed: Vec<[Key; 2]>,
}

impl Default for Keymap {
    fn default() -> Self {
        let mut fixed: Vec<[Key; 2]> = NAMED.iter().map(|key| [Key::Named(*key); 2]).collect();
        for (plain, shifted) in PLAIN.chars().zip(SHIFTED.chars()) {
            fixed.push([Key::Char(plain), Key::Char(shifted)]);
        }
        fixed.extend((1..=12).map(|number| [Key::Function(number); 2]));
        fixed.extend("0123456789+-*/.".chars().map(|character| [Key::Keypad(character); 2]));
        Self { spare: SPARE_KEY_CODES.into(), bound: BTreeMap::new(), fixed }
    }
}

impl Keymap {
    /// Returns the fixed keys to press for `key`, Shift first. Returns `None` if the layout lacks it.
    pub fn stroke(&self, key: Key) -> Option<Stroke> {
        if let Some(code) = self.find_code(key, 0) {
            return Some(vec![code]);
        }
        Some(vec![self.find_code(Key::Named(NamedKey::Shift), 0)?, self.find_code(key, 1)?])
    }

    /// Returns what a key code types, or `None` for a spare one that is not bound.
    ///
    /// Caps Lock swaps the case of letters, and any group but the first types Cyrillic ones.
    pub fn translate(&self, code: KeyCode, shift: bool, locks: LockState) -> Option<Key> {
        let Some(levels) = self.fixed.get(usize::from(code)) else {
            return self.bound.get(&code).copied();
        };
        match levels[0] {
            Key::Char(letter @ 'a'..='z') if locks.group != 0 => {
                char::from_u32(u32::from('а') + u32::from(letter) - u32::from('a')).map(Key::Char)
            }
            Key::Char('a'..='z') => Some(levels[usize::from(shift != locks.caps)]),
            _ => Some(levels[usize::from(shift)]),
        }
    }

    /// Returns the modifier that a key code is, if it is one.
    pub fn modifier(&self, code: KeyCode) -> Option<Key> {
        self.translate(code, false, LockState::default()).filter(|key| key.is_modifier())
    }

    /// Finds the fixed key that types `key` at this level, where level 1 is with Shift.
    fn find_code(&self, key: Key, level: usize) -> Option<KeyCode> {
        self.fixed.iter().position(|levels| levels[level] == key).map(|index| index as KeyCode)
    }
}
