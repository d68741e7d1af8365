//! Decides whether an element is left to the person.

use handrail_contract::Reason;
use handrail_desktop::{Element, Role};

use super::deletion::{self, Deletion};
use super::dialog::{self, Question};
use super::owner_phrases;
use super::surroundings::{Place, Surroundings, is_field, is_secret_field};
use super::terms::Terms;
use super::vocabulary::Term;

/// The longest name of a control in which the vocabulary counts. A longer one is prose that happens to be a link.
const MAX_NAME_CHARS: usize = 80;

/// Returns why only the person may use this element, or `None` if the agent may.
///
/// `owner_phrases` come from the configuration, and apply to fields and controls alike. They can only add stops.
pub fn refusal_reason(
    element: &Element,
    surroundings: Surroundings,
    owner_phrases: &[String],
) -> Option<Reason> {
    if element.states.secure {
        return Some(Reason::SecureInput);
    }
    let is_sensitive = match element.role {
        _ if is_field(element) => is_sensitive_field(element, surroundings),
        Role::Button | Role::ToggleButton | Role::Link | Role::MenuItem | Role::CheckBox => {
            is_sensitive_control(element, surroundings)
        }
        Role::Image | Role::Text if element.states.clickable => is_sensitive_control(element, surroundings),
        _ => return None,
    };
    if is_sensitive || owner_phrases::any_in(&element.name, owner_phrases) {
        return Some(Reason::PersonRequired);
    }
    None
}

/// Whether a field takes a secret, or a detail that belongs with one.
fn is_sensitive_field(field: &Element, surroundings: Surroundings) -> bool {
    if is_secret_field(field) {
        return true;
    }
    if !Terms::of(&field.name).has(Term::SecretDetail) {
        return false;
    }
    let place = Place::of(field, surroundings);
    place.is_beside_secret_field() || dialog::question_at(&place) == Question::Sensitive
}

/// Whether using a control signs in, pays, changes an account or destroys something.
fn is_sensitive_control(control: &Element, surroundings: Surroundings) -> bool {
    if control.name.chars().count() > MAX_NAME_CHARS {
        return false;
    }
    let name = Terms::of(&control.name);
    if name.has(Term::Challenge) {
        return true;
    }
    if name.has_any(&[Term::Decline, Term::Topic]) {
        return false;
    }
    if name.has(Term::SensitiveSetting) {
        return true;
    }
    if matches!(control.role, Role::CheckBox | Role::ToggleButton) && name.has(Term::Preference) {
        return false;
    }
    let deletion = deletion::described_by(&control.name, &name);
    if matches!(deletion, Some(Deletion::Lasting | Deletion::Permanent)) {
        return true;
    }
    if control.role == Role::CheckBox {
        return false;
    }
    if names_sensitive_action(&name) {
        return true;
    }
    let place = Place::of(control, surroundings);
    if deletion == Some(Deletion::Unclear) {
        return !is_undoable_here(&name, &place);
    }
    if name.is_only(Term::Format) && place.is_about_disks() {
        return true;
    }
    control.role != Role::MenuItem && completes_sensitive_step(&name, &place)
}

/// Whether a name alone says that its control signs in, pays or changes an account.
fn names_sensitive_action(name: &Terms) -> bool {
    name.has(Term::Action)
        || name.has_pair(Term::Change, Term::Credential)
        || (name.has(Term::ContinueWith) && name.has(Term::Provider))
        || (name.has(Term::Spend) && name.has_any(&[Term::Amount, Term::PaidPlan]))
}

/// Whether the surroundings show that a "Delete" which names no known object can be undone.
fn is_undoable_here(name: &Terms, place: &Place) -> bool {
    match dialog::question_at(place) {
        Question::Sensitive => false,
        Question::Undoable => name.is_only(Term::Delete),
        Question::Other => {
            name.is_only(Term::Delete) && place.is_among_editing_commands() && !place.is_in_file_manager()
        }
    }
}

/// Whether a control with a harmless name, such as "OK", answers a sensitive question or sends a sensitive form.
fn completes_sensitive_step(name: &Terms, place: &Place) -> bool {
    if name.has_any(&[Term::Agree, Term::Submit]) && place.follows_secret_field() {
        return true;
    }
    if name.has(Term::Spend) && place.is_button_after_price() {
        return true;
    }
    let answers =
        [Term::Agree, Term::Spend, Term::Delete, Term::Remove, Term::Format, Term::Reset, Term::Discard];
    name.has_any(&answers) && dialog::question_at(place) == Question::Sensitive
}
