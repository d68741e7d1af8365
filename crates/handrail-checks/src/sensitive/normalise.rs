//! Brings names and phrases into one form, so that they can be compared as plain strings.

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

use super::vocabulary::{is_filler, to_simplified};

/// The word that stands for any number.
const NUMBER: &str = "0";
/// The word that stands for any currency sign.
const CURRENCY: &str = "¤";

/// Returns a text's words in lower case, with one space between them.
///
/// Accents, punctuation and articles are left out. Each Chinese or Japanese character is a word, because those scripts
/// do not mark where words end.
pub(super) fn normalise(text: &str) -> String {
    let mut spaced = String::new();
    for character in without_accents(text).to_lowercase().chars() {
        match character {
            '$' | '€' | '£' | '¥' | '₹' | '₩' | '₽' => spaced.extend([" ", CURRENCY, " "]),
            'ß' => spaced.push_str("ss"),
            _ if !character.is_alphanumeric() => spaced.push(' '),
            '\u{3040}'..='\u{9fff}' => spaced.extend([' ', to_simplified(character), ' ']),
            _ => spaced.push(character),
        }
    }
    let mut words = Vec::new();
    for word in spaced.split_whitespace() {
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            if words.last() != Some(&NUMBER) {
                words.push(NUMBER);
            }
        } else if !is_filler(word) {
            words.push(word);
        }
    }
    words.join(" ")
}

/// Returns a name without its mnemonic, as in "D_elete" and "删除(D)", and without the shortcut that follows a tab.
pub(super) fn without_mnemonic(name: &str) -> String {
    let label = name.trim_start().split('\t').next().unwrap_or_default();
    let characters: Vec<char> = label.chars().filter(|mark| !matches!(mark, '_' | '&' | '~')).collect();
    let mut kept = String::new();
    let mut rest = &characters[..];
    loop {
        match rest {
            ['(' | '（', key, ')' | '）', after @ ..] if key.is_ascii_alphanumeric() => rest = after,
            [first, after @ ..] => {
                kept.push(*first);
                rest = after;
            }
            [] => return kept,
        }
    }
}

/// Returns a text without what it quotes and without file names, whose words say nothing about the kind of thing named.
pub(super) fn without_proper_names(text: &str) -> String {
    let is_quote = |character| matches!(character, '"' | '“' | '”' | '„' | '«' | '»' | '「' | '」');
    let mut kept = Vec::new();
    for unquoted in text.split(is_quote).step_by(2) {
        for word in unquoted.split_whitespace() {
            let has_extension = word.split('.').skip(1).any(|end| end.starts_with(char::is_alphabetic));
            if !has_extension && !word.starts_with(['\'', '‘']) {
                kept.push(word);
            }
        }
    }
    kept.join(" ")
}

/// Returns a text without Latin accents, and with full-width and half-width characters in their usual forms.
fn without_accents(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize_iter(text.chars());
    let plain = decomposed.filter(|character| !matches!(character, '\u{300}'..='\u{36f}' | '\u{ad}'));
    // Composing puts the voicing marks back on kana.
    ComposingNormalizerBorrowed::new_nfc().normalize_iter(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_have_one_form() {
        for (name, expected) in [
            ("D_elete the Row(s)…", "delete row"),
            ("&Schließen\tStrg+W", "schliessen"),
            ("Supprimer l’élément", "supprimer element"),
            ("刪除（_D）", "删 除"),
            ("ﾛｸﾞｲﾝ", "ロ グ イ ン"),
            ("Ｐａｙ ￥1,200.50", "pay ¤ 0"),
        ] {
            assert_eq!(normalise(&without_mnemonic(name)), expected);
        }
    }
}
