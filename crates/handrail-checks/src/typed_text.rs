//! Whether a field holds the text that was typed or pasted into it.

/// What reading a field back shows of the text that was sent to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// The field holds it once more than before.
    Exact,
    /// The field has gained its letters and digits, in order, but with other case, spacing or punctuation.
    Reformatted,
    /// The field held it before as well, or it has no letter or digit to go by.
    Unclear,
    /// The field does not hold it.
    Missing,
}

/// Compares a field's text from before and after `sent` was sent to it.
pub fn check_arrival(before: &str, after: &str, sent: &str) -> Arrival {
    let sent = with_plain_line_ends(sent);
    let after = with_plain_line_ends(after);
    if after.matches(&sent).count() > with_plain_line_ends(before).matches(&sent).count() {
        return Arrival::Exact;
    }
    let letters = letters_and_digits(&sent);
    if letters.is_empty() || after.contains(&sent) {
        return Arrival::Unclear;
    }
    let count = letters_and_digits(&after).matches(&letters).count();
    if !keeps_signs_and_decimals(&after, &sent) {
        Arrival::Missing
    } else if count > letters_and_digits(before).matches(&letters).count() {
        Arrival::Reformatted
    } else if count > 0 {
        Arrival::Unclear
    } else {
        Arrival::Missing
    }
}

/// Whether a field's whole text is what was wanted. The kind of line end does not count.
///
/// Nor does one more line end at the end of a web page's editor, which keeps one there to hold the last line open.
pub fn is_same_text(found: &str, wanted: &str, in_page: bool) -> bool {
    let found = with_plain_line_ends(found);
    let wanted = with_plain_line_ends(wanted);
    found == wanted || (in_page && found.strip_suffix('\n') == Some(&wanted))
}

/// Whether a field's whole text is what was wanted, but for its case, spacing or punctuation.
pub fn is_reformatted(found: &str, wanted: &str) -> bool {
    let letters = letters_and_digits(wanted);
    !letters.is_empty() && letters == letters_and_digits(found) && keeps_signs_and_decimals(found, wanted)
}

/// Whether `found` has each minus sign and decimal mark of the numbers in `sent`. Losing one changes the number.
fn keeps_signs_and_decimals(found: &str, sent: &str) -> bool {
    let characters: Vec<char> = [' '].into_iter().chain(sent.chars()).collect();
    characters.windows(3).all(|around| match around {
        [before, '-', digit] if before.is_whitespace() && digit.is_ascii_digit() => found.contains('-'),
        [before, '.' | ',', digit] if before.is_ascii_digit() && digit.is_ascii_digit() => {
            found.contains(&String::from_iter(around))
        }
        _ => true,
    })
}

/// Whether two texts are the same number, such as `3` and `3.0`.
pub fn is_same_number(one: &str, other: &str) -> bool {
    match (one.trim().parse::<f64>(), other.trim().parse::<f64>()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}

/// Whether a field shows the number that was wanted with a unit of its own, such as `0.50″` or `$0.50` for `0.5`.
pub fn is_number_with_unit(found: &str, wanted: &str) -> bool {
    let is_unit = |character: char| !character.is_ascii_digit() && !['-', '−', '.', ','].contains(&character);
    is_same_number(found.trim_matches(is_unit), wanted)
}

/// Returns the text with each line end as `\n`.
fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Returns only the text's letters and digits, in lower case.
fn letters_and_digits(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::Arrival::*;
    use super::*;

    #[test]
    fn a_unit_may_be_added_to_a_number_that_is_otherwise_the_same() {
        assert!(is_number_with_unit("0.50″", "0.5"));
        assert!(is_number_with_unit("$12.00", "12"));
        assert!(is_number_with_unit("-3 pt", "-3"));
        assert!(!is_number_with_unit("-3 pt", "3"));
        assert!(!is_number_with_unit("99 %", "150"));
        assert!(!is_number_with_unit("0.39″", "1 cm"));
    }

    #[test]
    fn a_mask_is_told_from_a_loss() {
        for (before, after, sent, arrival) in [
            ("a", "ab\nc", "b\r\nc", Exact),
            ("", "(555) 123-4567", "5551234567", Reformatted),
            ("", "if x:\n        Y", "if x:\n    y", Reformatted),
            ("same", "same", "same", Unclear),
            ("", "", "?", Unclear),
            ("", "ㅗ디ㅣㅐ", "hello", Missing),
            ("", "1234", "123456", Missing),
            ("", "1250", "12.50", Missing),
            ("", "12", "-12", Missing),
        ] {
            assert_eq!(check_arrival(before, after, sent), arrival, "{after}");
        }
    }
}
