//! Reads a field back after text was sent to it, once the application has handled that text.

use std::time::{Duration, Instant};

use handrail_checks::typed_text::{Arrival, check_arrival};
use handrail_contract::Effect;
use handrail_core::plan::Operation;
use handrail_desktop::{Element, Result, Role, Window};

use super::context::Batch;
use super::focus;
use super::window::CheckedWindow;
use crate::pacing;

/// How long an application gets to show the result of an action.
pub(super) const READ_BACK_TIME: Duration = Duration::from_secs(1);
/// How long a field's text must stay as it is before keys are taken to have all been handled.
const QUIET_TIME: Duration = Duration::from_millis(250);
/// The longest that a field whose text keeps changing is followed.
const MAX_FOLLOWING_TIME: Duration = Duration::from_secs(15);
/// A field that is smaller than this, across or down, only catches the keys for an editor that draws its own text.
const MIN_FIELD_SIZE: i32 = 10;

/// The field that has the focus, and its text before anything was sent to it.
pub(super) struct FocusedField {
    pub element: Element,
    text_before: String,
}

/// Returns the field that will get keys, if there is one whose text may be read.
pub(super) fn focused_field(batch: &Batch, checked: &CheckedWindow) -> Result<Option<FocusedField>> {
    focus::wait_for_focus_change(batch, &checked.window)?;
    let Some(element) = find_focused_field(batch, &checked.window)? else { return Ok(None) };
    let text = batch.desktop.accessibility.value(&element, &batch.deadline.limited_to(READ_BACK_TIME));
    Ok(text.ok().map(|text_before| FocusedField { element, text_before }))
}

/// Waits for `sent` to arrive in the field, and says whether it has. The step's entry records a reformatting.
///
/// It is not satisfied only if the field surely lacks the text, and the step has no `expect` to judge it by.
pub(super) fn check_field(
    batch: &mut Batch,
    window: &Window,
    field: &FocusedField,
    sent: &str,
) -> Result<Effect> {
    let arrival_in = |text: &str| check_arrival(&field.text_before, text, sent);
    let text =
        follow_value(batch, window, &field.element, QUIET_TIME, |text| arrival_in(text) == Arrival::Exact)?;
    match text.as_deref().map(arrival_in) {
        Some(Arrival::Exact) => return Ok(Effect::Verified),
        Some(Arrival::Reformatted) => batch.step_result().reformatted = Some(true),
        Some(Arrival::Missing)
            if !batch.step_has_expect() && must_hold_text(batch, window, &field.element)? =>
        {
            return Ok(Effect::NotSatisfied);
        }
        _ => {}
    }
    Ok(Effect::Unverified)
}

/// Waits for an element's whole value to be right. A value that cannot be read is unverified.
pub(super) fn check_value(
    batch: &Batch,
    window: &Window,
    element: &Element,
    is_right: impl Fn(&str) -> bool,
) -> Result<Effect> {
    if element.states.secure {
        return Ok(Effect::Unverified);
    }
    Ok(match follow_value(batch, window, element, READ_BACK_TIME, &is_right)? {
        Some(value) if is_right(&value) => Effect::Verified,
        Some(_) => Effect::NotSatisfied,
        None => Effect::Unverified,
    })
}

/// Returns the detail for a step whose result was read back, and is not what was asked for.
pub(super) fn describe_mismatch(operation: &Operation) -> &'static str {
    match operation {
        Operation::Type(_) => {
            "the keys were sent, but the field does not hold the text. It may refuse or shorten it, or an input \
             method may be on; look at the field, and try set_value or paste"
        }
        Operation::Paste(_) => {
            "the paste was sent, but the text did not arrive; look at the field, and try type"
        }
        Operation::Select(..) => "the option was chosen, but the target does not show it",
        Operation::ChooseFile(_) => "the dialog did not take that path, and is still open",
        Operation::Focus(_) => {
            "the window did not come to the front; if an overview or a menu is open, close it with Escape"
        }
        _ => "what was read back is not what was sent; the field may refuse, shorten or reformat it",
    }
}

/// Reads an element's value until it is right, or has not changed for `quiet`. Returns `None` if it cannot be read.
///
/// An application may answer a ping while keys still wait in a queue of its own, and only their arrival shows that.
fn follow_value(
    batch: &Batch,
    window: &Window,
    element: &Element,
    quiet: Duration,
    is_right: impl Fn(&str) -> bool,
) -> Result<Option<String>> {
    let desktop = batch.desktop;
    let mut quiet = quiet;
    if desktop.shows_page(window.key) {
        // Not every browser can say when it has caught up.
        quiet = quiet.max(READ_BACK_TIME);
        // Its script may yet undo the change.
        pacing::wait_for_page_reaction(desktop, &batch.deadline);
    }
    let deadline = batch.deadline.limited_to(MAX_FOLLOWING_TIME);
    let mut value = None;
    let mut changed_at = Instant::now();
    desktop.wait_until(&deadline, || {
        let asked_at = Instant::now();
        let mut now = None;
        if pacing::wait_for_tree(desktop, window, &deadline) {
            now = desktop.accessibility.value(element, &deadline.limited_to(READ_BACK_TIME * 2)).ok();
        }
        if now != value {
            value = now;
            changed_at = Instant::now();
        }
        Ok(match &value {
            Some(value) => is_right(value) || asked_at > changed_at + quiet,
            None => true,
        })
    })?;
    Ok(value)
}

/// Whether text that was sent to a field must be in it: it is an ordinary field, and the focus has not moved on.
fn must_hold_text(batch: &Batch, window: &Window, field: &Element) -> Result<bool> {
    let is_ordinary = matches!(field.role, Role::ComboBox | Role::SpinButton | Role::Text | Role::TextBox)
        && field.extents.or(field.bounds).is_some_and(|area| area.width.min(area.height) >= MIN_FIELD_SIZE);
    Ok(is_ordinary
        && find_focused_field(batch, window)?.is_some_and(|now| now.identity() == field.identity()))
}

/// Finds the editable element that has the focus. A password field does not count.
fn find_focused_field(batch: &Batch, window: &Window) -> Result<Option<Element>> {
    let layout = batch.desktop.screen.layout()?;
    // Part of the tree may do, and reading back must not make typing slow in a very large window.
    let Ok(tree) =
        batch.desktop.read_tree_for_check(&layout, window, &batch.deadline.limited_to(READ_BACK_TIME))
    else {
        return Ok(None);
    };
    let is_field =
        |element: &Element| element.states.focused && element.states.editable && !element.states.secure;
    // A page may keep its own focus while the browser's address bar has the real one.
    Ok(tree.elements.into_iter().filter(is_field).max_by_key(|field| !field.in_page))
}
