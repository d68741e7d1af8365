//! Finds the vocabulary's terms in a text, in all languages at once.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::normalise::{normalise, without_mnemonic};
use super::vocabulary::{LANGUAGES, Term, is_filler};

/// What is put before a normalised text, so that a phrase can match its start.
const START: &str = "^ ";
/// What is put after a normalised text, so that a phrase can match its end.
const END: &str = " $";

/// The index of the whole vocabulary, which is built on first use.
static INDEX: LazyLock<Index> = LazyLock::new(Index::new);

/// Every phrase in one automaton, so that a text is read once however large the vocabulary is.
struct Index {
    automaton: AhoCorasick,
    /// The term and the language of each of the automaton's patterns.
    meanings: Vec<(Term, usize)>,
}

impl Index {
    /// Builds the index.
    fn new() -> Self {
        let mut patterns = Vec::new();
        let mut meanings = Vec::new();
        for (language, vocabulary) in LANGUAGES.iter().enumerate() {
            for (term, phrases) in *vocabulary {
                for phrase in phrases.split(',').flat_map(expand) {
                    patterns.push(to_pattern(&phrase));
                    meanings.push((*term, language));
                }
            }
        }
        let automaton = AhoCorasick::new(patterns).expect("the vocabulary is far below the size limit");
        Self { automaton, meanings }
    }
}

/// Returns every phrase that one with alternatives, such as "pay/buy now", stands for.
fn expand(phrase: &str) -> Vec<String> {
    let mut expanded = vec![String::new()];
    for group in phrase.split_whitespace() {
        let mut longer = Vec::new();
        for start in &expanded {
            for alternative in group.split('/') {
                debug_assert!(!is_filler(alternative), "{phrase:?} relies on a filler");
                longer.push(format!("{start} {alternative}"));
            }
        }
        expanded = longer;
    }
    expanded
}

/// Returns the string that a normalised text, between [`START`] and [`END`], contains if the phrase matches it.
fn to_pattern(phrase: &str) -> String {
    let phrase = phrase.trim();
    let before = match phrase.chars().next() {
        Some('^') => START,
        Some('*') => "",
        _ => " ",
    };
    let after = match phrase.chars().next_back() {
        Some('$') => END,
        Some('*') => "",
        _ => " ",
    };
    let words = normalise(phrase.trim_end_matches('$'));
    debug_assert!(!words.is_empty(), "the phrase {phrase:?} has no words that count");
    format!("{before}{words}{after}")
}

/// One phrase that was found in a text.
#[derive(Clone)]
struct Found {
    term: Term,
    /// Its language's place in [`LANGUAGES`].
    language: usize,
    /// The place of its words in the normalised text.
    span: Range<usize>,
    /// The text has no other words.
    is_whole_text: bool,
}

impl Found {
    /// Whether this is part of a longer phrase that takes its meaning away, as "pay" is in "pay stubs".
    fn is_hidden_by(&self, other: &Self) -> bool {
        let is_within = other.span.start <= self.span.start && self.span.end <= other.span.end;
        is_within && self.span != other.span && other.term.hides(self.term)
    }
}

/// The terms that a text contains.
pub(super) struct Terms(Vec<Found>);

impl Terms {
    /// Finds the terms in a name or a sentence.
    pub(super) fn of(text: &str) -> Self {
        let terms = Self::of_words(&normalise(&without_mnemonic(text)));
        if terms.0.is_empty() && text.contains('_') {
            // The underscore may separate words, as in "card_number", and not mark a mnemonic.
            return Self::of_words(&normalise(text));
        }
        terms
    }

    /// Finds the terms in a normalised text.
    fn of_words(words: &str) -> Self {
        let text = format!("{START}{words}{END}");
        let mut all = Vec::new();
        for found in INDEX.automaton.find_overlapping_iter(&text) {
            let (term, language) = INDEX.meanings[found.pattern().as_usize()];
            let matched = &text[found.range()];
            let start = found.end() - matched.trim_start_matches(['^', ' ']).len();
            let end = found.start() + matched.trim_end_matches(['$', ' ']).len();
            all.push(Found { term, language, span: start..end, is_whole_text: end - start == words.len() });
        }
        let counted = all.iter().filter(|found| !all.iter().any(|other| found.is_hidden_by(other)));
        Self(counted.cloned().collect())
    }

    /// Whether the text has this term.
    pub(super) fn has(&self, term: Term) -> bool {
        self.0.iter().any(|found| found.term == term)
    }

    /// Whether the text has any of these terms.
    pub(super) fn has_any(&self, terms: &[Term]) -> bool {
        self.0.iter().any(|found| terms.contains(&found.term))
    }

    /// Whether the text is this term and nothing else.
    pub(super) fn is_only(&self, term: Term) -> bool {
        self.0.iter().any(|found| found.term == term && found.is_whole_text)
    }

    /// Whether the text has a verb and an object in one language, in either order.
    ///
    /// The language must be the same because words collide: "data" is a date in Portuguese.
    pub(super) fn has_pair(&self, verb: Term, object: Term) -> bool {
        let has_object =
            |language| self.0.iter().any(|found| found.term == object && found.language == language);
        self.0.iter().any(|found| found.term == verb && has_object(found.language))
    }
}
