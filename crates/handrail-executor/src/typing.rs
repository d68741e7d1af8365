//! Turns text into the keys that type it.

use handrail_contract::{Key, NamedKey};

/// The keys that type a text.
pub(crate) struct Keystrokes {
    pub keys: Vec<Key>,
    /// For each key, how many of the text's characters have been typed once it is sent.
    chars_done: Vec<usize>,
}

impl Keystrokes {
    /// Makes one key for each character, except that `\r\n` is one Enter.
    pub fn for_text(text: &str) -> Self {
        let mut strokes = Self { keys: Vec::new(), chars_done: Vec::new() };
        let mut characters = text.chars().enumerate().peekable();
        while let Some((index, character)) = characters.next() {
            if character == '\r' && matches!(characters.peek(), Some((_, '\n'))) {
                continue;
            }
            strokes.keys.push(match character {
                '\n' | '\r' => Key::Named(NamedKey::Enter),
                '\t' => Key::Named(NamedKey::Tab),
                other => Key::Char(other),
            });
            strokes.chars_done.push(index + 1);
        }
        strokes
    }

    /// Returns how many of the text's characters the first `keys` keys type.
    pub fn chars_typed_by(&self, keys: usize) -> usize {
        if keys == 0 { 0 } else { self.chars_done[keys - 1] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_line_ending_is_one_key_and_two_characters() {
        let strokes = Keystrokes::for_text("é\r\n\r");
        let enter = Key::Named(NamedKey::Enter);
        assert_eq!(strokes.keys, [Key::Char('é'), enter, enter]);
        assert_eq!([0, 1, 2, 3].map(|keys| strokes.chars_typed_by(keys)), [0, 1, 3, 4]);
    }
}
