//! What a name or a sentence says about deleting something.

use super::normalise::without_proper_names;
use super::terms::Terms;
use super::vocabulary::Term;

/// How final a deletion is, as far as its words tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Deletion {
    /// The application's Undo reverses it, or the thing is only moved.
    Undoable,
    /// The words do not name a known kind of thing, as in a bare "Delete".
    Unclear,
    /// It is of a kind of thing that Undo does not bring back, such as a file, unless there is a trash.
    Lasting,
    /// The words say that it is for good.
    Permanent,
}

/// Returns the deletion that a text speaks of, if any. `terms` are those of the text.
pub(super) fn described_by(text: &str, terms: &Terms) -> Option<Deletion> {
    if terms.has_pair(Term::Format, Term::Device) || terms.has_pair(Term::Reset, Term::Device) {
        return Some(Deletion::Permanent);
    }
    if !terms.has_any(&[Term::Delete, Term::Remove]) {
        return None;
    }
    if terms.has_any(&[Term::Permanently, Term::NoUndo]) {
        return Some(Deletion::Permanent);
    }
    if terms.has(Term::Kept) && !terms.has(Term::Outcome) {
        return Some(Deletion::Undoable);
    }
    if deletes(terms, Term::Lasting) || deletes(terms, Term::Credential) {
        return Some(Deletion::Lasting);
    }
    if deletes(&Terms::of(&without_proper_names(text)), Term::Undoable) {
        return Some(Deletion::Undoable);
    }
    if deletes(terms, Term::Data) {
        return Some(Deletion::Lasting);
    }
    if terms.has(Term::Delete) { Some(Deletion::Unclear) } else { None }
}

/// Whether a text has a verb of deleting or removing with this kind of object.
fn deletes(terms: &Terms, object: Term) -> bool {
    terms.has_pair(Term::Delete, object) || terms.has_pair(Term::Remove, object)
}
