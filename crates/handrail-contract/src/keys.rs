//! Key names, in the spellings of X11, browsers and the model vendors.

use serde::{Deserialize, Serialize};

use crate::{LimitKind, Reason, Refusal};

/// A key on the keyboard.
///
/// Requests name keys in text. The serialised form is only for Handrail's own processes, and may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Key {
    /// Whichever key types this character.
    Char(char),
    Named(NamedKey),
    /// F1 to F24.
    Function(u8),
    /// The keypad's key for a digit or one of `+-*/.`.
    Keypad(char),
}

/// Declares [`NamedKey`], and a parser for the spellings of each variant.
macro_rules! named_keys {
    ($($key:ident = $($spelling:literal)|+,)*) => {
        /// A key that types no character. A modifier without `Right` in its name is the left one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum NamedKey { $($key,)* }

        /// Parses the name of a key that types no character, given in lower case and without separators.
        fn parse_named_key(normalised: &str) -> Option<NamedKey> {
            match normalised {
                $($($spelling)|+ => Some(NamedKey::$key),)*
                _ => None,
            }
        }
    };
}

named_keys! {
    Control = "ctrl" | "control" | "ctl" | "controll" | "ctrll" | "controlleft" | "ctrlleft",
    Shift = "shift" | "shiftl" | "shiftleft",
    Alt = "alt" | "option" | "opt" | "altl" | "altleft",
    Super = "super" | "meta" | "cmd" | "command" | "win" | "windows" | "superl" | "metal" | "metaleft",
    RightControl = "controlr" | "ctrlr" | "controlright" | "ctrlright",
    RightShift = "shiftr" | "shiftright",
    RightAlt = "altr" | "altright",
    RightSuper = "superr" | "metar" | "metaright",
    AltGr = "altgr" | "altgraph" | "isolevel3shift",
    Enter = "enter" | "return",
    KeypadEnter = "kpenter" | "numpadenter",
    Tab = "tab",
    Escape = "escape" | "esc",
    Backspace = "backspace",
    Delete = "delete" | "del",
    Insert = "insert" | "ins",
    Home = "home",
    End = "end",
    PageUp = "pageup" | "pgup" | "prior",
    PageDown = "pagedown" | "pgdn" | "next",
    Left = "left" | "arrowleft" | "leftarrow",
    Right = "right" | "arrowright" | "rightarrow",
    Up = "up" | "arrowup" | "uparrow",
    Down = "down" | "arrowdown" | "downarrow",
    CapsLock = "capslock",
    NumLock = "numlock",
    ScrollLock = "scrolllock",
    PrintScreen = "print" | "printscreen" | "prtsc",
    Pause = "pause" | "break",
    Menu = "menu" | "contextmenu" | "apps",
}

/// The names of the keys that type punctuation or a space.
#[rustfmt::skip]
const CHARACTER_NAMES: &[(&str, char)] = &[
    ("space", ' '), ("spacebar", ' '), ("plus", '+'), ("minus", '-'), ("equal", '='), ("equals", '='),
    ("comma", ','), ("period", '.'), ("slash", '/'), ("backslash", '\\'), ("semicolon", ';'), ("colon", ':'),
    ("apostrophe", '\''), ("quote", '\''), ("quotedbl", '"'), ("grave", '`'), ("backquote", '`'),
    ("bracketleft", '['), ("bracketright", ']'), ("braceleft", '{'), ("braceright", '}'),
    ("parenleft", '('), ("parenright", ')'), ("less", '<'), ("greater", '>'), ("question", '?'),
    ("exclam", '!'), ("at", '@'), ("numbersign", '#'), ("dollar", '$'), ("percent", '%'), ("bar", '|'),
    ("asciicircum", '^'), ("asciitilde", '~'), ("ampersand", '&'), ("asterisk", '*'), ("underscore", '_'),
];

impl Key {
    /// Returns whether it is a Control, Shift, Alt, Super or AltGr key.
    pub fn is_modifier(self) -> bool {
        use NamedKey::*;
        matches!(
            self,
            Self::Named(
                Control | Shift | Alt | Super | RightControl | RightShift | RightAlt | RightSuper | AltGr
            )
        )
    }

    /// Parses one key's name. Case, spaces, hyphens and underscores do not count.
    fn from_name(name: &str) -> Option<Self> {
        let mut characters = name.chars();
        if let (Some(only), None) = (characters.next(), characters.next()) {
            // A letter names its key, in either case: "CTRL+S" has no Shift in it.
            return only.to_lowercase().next().filter(|only| !only.is_control()).map(Self::Char);
        }
        let normalised = name.replace(['_', '-', ' '], "").to_lowercase();
        if let Some(named) = parse_named_key(&normalised) {
            return Some(Self::Named(named));
        }
        if let Some(character) = parse_character_name(&normalised) {
            return Some(Self::Char(character));
        }
        if let Some(number) = parse_function_key(&normalised) {
            return Some(Self::Function(number));
        }
        parse_keypad_key(&normalised).map(Self::Keypad)
    }
}

/// Parses the name of a character, such as `comma`, or a browser's code for a key, such as `keya` or `digit1`.
fn parse_character_name(normalised: &str) -> Option<char> {
    if let Some((_, character)) = CHARACTER_NAMES.iter().find(|(name, _)| *name == normalised) {
        return Some(*character);
    }
    let rest = normalised.strip_prefix("key").or(normalised.strip_prefix("digit"))?;
    rest.parse().ok().filter(char::is_ascii_alphanumeric)
}

/// Parses `f1` to `f24`, and returns the number.
fn parse_function_key(normalised: &str) -> Option<u8> {
    let number = normalised.strip_prefix('f')?.parse().ok()?;
    (1..=24).contains(&number).then_some(number)
}

/// Parses the name of a keypad key, such as `kp7` or `numpadadd`, and returns its character.
fn parse_keypad_key(normalised: &str) -> Option<char> {
    match normalised.strip_prefix("kp").or(normalised.strip_prefix("numpad"))? {
        "add" => Some('+'),
        "subtract" => Some('-'),
        "multiply" => Some('*'),
        "divide" => Some('/'),
        "decimal" => Some('.'),
        digit => digit.parse().ok().filter(char::is_ascii_digit),
    }
}

/// Reads `"ctrl+shift+s"` as the keys to press, in order.
///
/// The refusal does not repeat the text, which may be a secret sent to the wrong action.
pub fn parse_chord(chord: &str) -> Result<Vec<Key>, Refusal> {
    const MAX_KEYS: usize = 8;
    let chord = if chord == " " { "space" } else { chord.trim() };
    let spelled = match chord.strip_suffix('+').map(str::trim_end) {
        Some(held) if held.is_empty() || held.ends_with('+') => format!("{held}plus"),
        _ => chord.to_owned(),
    };
    let mut keys = Vec::new();
    for (index, name) in spelled.split('+').enumerate() {
        let key = Key::from_name(name.trim()).ok_or_else(|| {
            Reason::InvalidRequest.because(format!(
                "part {} is not a key name. Give one chord, such as \"ctrl+s\" or \"Enter\"; text goes to type",
                index + 1
            ))
        })?;
        if index == MAX_KEYS {
            return Err(LimitKind::Value.exceeded(format!("a chord has at most {MAX_KEYS} keys")));
        }
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    Ok(keys)
}
