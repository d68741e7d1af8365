//! The `choose_file` action, which gives a path to the open file dialog, and accepts it.

use std::time::Duration;

use handrail_contract::{Effect, Key, NamedKey, Reason};
use handrail_desktop::{Element, Result, Role};

use super::context::Batch;
use super::keyboard::{self, SELECT_ALL, send_chord};
use super::read_back::{FocusedField, check_value, focused_field};
use super::window::{CheckedWindow, ENABLING_TIME};
use super::{focus, paste, person};
use crate::pacing;

/// How long a dialog gets to close, or to ask a question, once its path has been accepted.
const CLOSING_TIME: Duration = Duration::from_secs(3);
/// How long a dialog that has no tree gets to check a path, or to close after each shortcut.
const BLIND_WAIT: Duration = Duration::from_millis(500);

/// The shortcuts of the buttons Open and Save, twice, since a button is disabled until its dialog has checked the path.
const ACCEPT_SHORTCUTS: [char; 4] = ['o', 's', 'o', 's'];

/// Enters a path in the batch's window, which must be a file dialog, and accepts it.
pub(super) fn choose_file(batch: &mut Batch, path: &str) -> Result<Effect> {
    let checked = keyboard::check_has_focus(batch)?;
    let window = &checked.window;
    let elements = focus::read_elements(batch, &checked.layout, window)?;
    if !may_be_file_dialog(&checked, &elements) {
        let id = batch.desktop.window_id(window.key);
        return Err(Reason::TargetMissing
            .because(format!("{id} is not a file dialog; open one first, with an expect on its title")));
    }
    person::refuse_sensitive_among(
        batch,
        elements.iter().filter(|element| element.states.focused || element.states.default),
        &elements,
    )?;

    // A slash opens the field for a path in a dialog that shows only a list, and is replaced in one that has a field.
    send_chord(batch, window, &SELECT_ALL)?;
    send_chord(batch, window, &[Key::Char('/')])?;
    pacing::wait_for_layout(batch.desktop, window.key, &batch.deadline)?;
    let field = if elements.is_empty() { None } else { Some(wait_for_field(batch, &checked)?) };
    send_chord(batch, window, &SELECT_ALL)?;
    // A dialog completes what is typed, which can change it.
    let mut offer = None;
    if batch.desktop.capabilities.has_clipboard {
        let offer = offer.insert(paste::offer_text(batch, path)?);
        if !paste::paste_offer(batch, window, &**offer)? {
            return Ok(Effect::NotSatisfied);
        }
    } else {
        keyboard::send_text(batch, &checked, path, None)?;
    }
    batch.step_result().sent = Some(path.chars().count());

    let Some(field) = field else { return accept_without_tree(batch, &checked) };
    if check_value(batch, window, &field.element, |found| found == path)? == Effect::NotSatisfied {
        return Ok(Effect::NotSatisfied);
    }
    keyboard::wait_for_default_button(batch, &checked)?;
    send_chord(batch, window, &[Key::Named(NamedKey::Enter)])?;
    wait_for_answer(batch, &checked, CLOSING_TIME)
}

/// Whether a window can be a file dialog. Of one that has no tree, only that it is a dialog can be known.
fn may_be_file_dialog(checked: &CheckedWindow, elements: &[Element]) -> bool {
    let has_role = |roles: &[Role]| elements.iter().any(|element| roles.contains(&element.role));
    let is_dialog =
        keyboard::is_dialog(&checked.window) || elements.first().is_some_and(|top| top.role == Role::Dialog);
    has_role(&[Role::FileChooser])
        || (is_dialog && (elements.is_empty() || has_role(&[Role::List, Role::Table, Role::Tree])))
}

/// Waits for a field to have the focus. GTK 3 fades its field for a path in.
fn wait_for_field(batch: &Batch, checked: &CheckedWindow) -> Result<FocusedField> {
    let deadline = batch.deadline.limited_to(ENABLING_TIME);
    let field = batch.desktop.poll(&deadline, || focused_field(batch, checked))?;
    field.ok_or_else(|| {
        Reason::TargetMissing.because("the dialog's field for a name does not have the focus; click it first")
    })
}

/// Accepts a dialog that has no tree by its button's shortcut. Enter is not safe, because the default may be Cancel.
///
/// Nothing shows which button has closed it, so that is not verified.
fn accept_without_tree(batch: &mut Batch, checked: &CheckedWindow) -> Result<Effect> {
    batch.deadline.sleep(BLIND_WAIT);
    for letter in ACCEPT_SHORTCUTS {
        send_chord(batch, &checked.window, &[Key::Named(NamedKey::Alt), Key::Char(letter)])?;
        batch.wait_until_handled(Some(checked.window.key))?;
        if wait_for_answer(batch, checked, BLIND_WAIT)? != Effect::NotSatisfied {
            return Ok(Effect::Unverified);
        }
    }
    Ok(Effect::NotSatisfied)
}

/// Waits for a dialog to close, which is verified, or to open another, as to ask whether to replace a file.
fn wait_for_answer(batch: &Batch, checked: &CheckedWindow, time: Duration) -> Result<Effect> {
    let effect = batch.desktop.poll(&batch.deadline.limited_to(time), || {
        let layout = batch.desktop.screen.layout()?;
        Ok(match layout.window(checked.window.key) {
            None => Some(Effect::Verified),
            Some(dialog) if layout.blocking_dialog(dialog).is_some() => Some(Effect::Unverified),
            Some(_) => None,
        })
    })?;
    Ok(effect.unwrap_or(Effect::NotSatisfied))
}
