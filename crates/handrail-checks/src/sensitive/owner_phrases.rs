//! The phrases that the owner adds in the configuration.
//!
//! They are matched as written, with none of the exceptions that the built-in vocabulary has.

/// Whether a name contains any of the phrases.
pub(super) fn any_in(name: &str, phrases: &[String]) -> bool {
    let name = spaced_words(name);
    phrases.iter().any(|phrase| contains_phrase(&name, phrase))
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
