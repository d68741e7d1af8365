//! What the text around a button asks the person.

use handrail_desktop::{Element, Role};

use super::deletion::{self, Deletion};
use super::surroundings::{Place, shown_text};
use super::terms::Terms;
use super::vocabulary::Term;

/// The most options that a dialog can have and still be one question. With more, its texts are captions of settings.
const MAX_OPTIONS: usize = 4;

/// What a button is an answer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    /// A lasting deletion, a payment, a sign-in or a change to an account.
    Sensitive,
    /// An edit that Undo reverses, or a move to the trash.
    Undoable,
    /// Anything else, or nothing.
    Other,
}

/// Returns what the dialog around a place asks or, outside a dialog, what the text just before it asks.
pub(super) fn question_at(place: &Place) -> Question {
    let Some(dialog) = place.dialog() else {
        let texts = place.just_before().iter().filter_map(shown_text);
        let prompts: Vec<&str> = texts.filter(|text| is_prompt(text)).collect();
        // Text that is merely nearby can add a stop, but is too weak a sign to lift one.
        return if classify(&prompts) == Question::Sensitive { Question::Sensitive } else { Question::Other };
    };
    let has_settings = dialog.elements.iter().filter(|element| is_option(element)).count() > MAX_OPTIONS;
    let mut texts = vec![dialog.title];
    for text in dialog.elements.iter().filter_map(shown_text) {
        if !has_settings || is_prompt(text) {
            texts.push(text);
        }
    }
    if is_notice(&texts, dialog.elements) {
        return Question::Other;
    }
    let question = classify(&texts);
    if question == Question::Other && is_about_undoable_things(dialog.title, dialog.elements) {
        return Question::Undoable;
    }
    question
}

/// Returns what these texts ask when they are read together.
fn classify(texts: &[&str]) -> Question {
    let mut deletions = Vec::new();
    let mut is_kept = false;
    for text in texts {
        let terms = Terms::of(text);
        let asks_for_money = terms.has(Term::Amount) && (terms.has(Term::Spend) || is_question(text));
        if asks_for_money
            || terms.has_any(&[Term::NoUndo, Term::Subject, Term::Action, Term::SensitiveSetting])
            || terms.has_pair(Term::Change, Term::Credential)
        {
            return Question::Sensitive;
        }
        deletions.extend(deletion::described_by(text, &terms));
        is_kept |= terms.has(Term::Kept) && !terms.has(Term::Outcome);
    }
    if deletions.contains(&Deletion::Permanent) {
        Question::Sensitive
    } else if is_kept {
        Question::Undoable
    } else if deletions.contains(&Deletion::Lasting) {
        Question::Sensitive
    } else if deletions.contains(&Deletion::Undoable) {
        Question::Undoable
    } else if deletions.contains(&Deletion::Unclear) {
        Question::Sensitive
    } else {
        Question::Other
    }
}

/// Whether a dialog only reports what has happened, so that its "OK" does nothing.
fn is_notice(texts: &[&str], elements: &[Element]) -> bool {
    let declines =
        |element: &Element| element.role == Role::Button && Terms::of(&element.name).has(Term::Decline);
    texts.iter().any(|text| Terms::of(text).has(Term::Outcome))
        && !texts.iter().any(|text| is_prompt(text))
        && !elements.iter().any(declines)
}

/// Whether a dialog's title or its choices name only things whose deletion can be undone, such as cells.
fn is_about_undoable_things(title: &str, elements: &[Element]) -> bool {
    let choices = elements.iter().filter(|element| element.role == Role::Radio);
    let mut names = vec![Terms::of(title)];
    names.extend(choices.map(|choice| Terms::of(&choice.name)));
    names.iter().any(|name| name.has(Term::Undoable)) && !names.iter().any(|name| name.has(Term::Lasting))
}

/// Whether a text asks something, or warns that there is no way back.
fn is_prompt(text: &str) -> bool {
    is_question(text) || Terms::of(text).has(Term::NoUndo)
}

/// Whether a text has a question in it. Japanese often ends one with "か。" and no question mark.
fn is_question(text: &str) -> bool {
    text.contains(['?', '？']) || text.contains("か。")
}

/// Whether an element lets the person choose a setting.
fn is_option(element: &Element) -> bool {
    matches!(
        element.role,
        Role::CheckBox | Role::ComboBox | Role::SpinButton | Role::Slider | Role::Tab | Role::ToggleButton
    )
}
