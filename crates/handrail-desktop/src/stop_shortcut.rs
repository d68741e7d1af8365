//! The keyboard shortcut with which the person stops every session.

use handrail_contract::{Key, NamedKey};

/// The shortcut, as people are told it.
pub const NAME: &str = "Ctrl+Alt+End";

/// The shortcut's keys. One key of each group must be down, and a key of the last group completes it.
pub const KEYS: [[Key; 2]; 3] = [
    [Key::Named(NamedKey::Control), Key::Named(NamedKey::RightControl)],
    [Key::Named(NamedKey::Alt), Key::Named(NamedKey::RightAlt)],
    // The keypad's End is its 1.
    [Key::Named(NamedKey::End), Key::Keypad('1')],
];

/// Whether pressing these keys together presses the shortcut.
pub fn is_in_chord(chord: &[Key]) -> bool {
    KEYS.iter().all(|group| group.iter().any(|key| chord.contains(key)))
}

/// Whether a key that has just gone down completes the shortcut.
///
/// `is_pressed` says whether a key is that one, and `is_held` whether a key was already down.
pub fn is_completed(is_pressed: impl Fn(Key) -> bool, is_held: impl Fn(Key) -> bool) -> bool {
    let [control, alt, end] = KEYS;
    end.into_iter().any(is_pressed) && control.into_iter().any(&is_held) && alt.into_iter().any(&is_held)
}
