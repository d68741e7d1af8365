//! The `type` and `key` actions, which send keystrokes to the batch's window and no other.

use std::time::Duration;

use handrail_checks::sensitive::{elements_reached_by, is_enter};
use handrail_contract::{Effect, Key, Reason};
use handrail_desktop::{Element, Result, TreeScope, Window};
use handrail_guardian::protocol::Job;

use super::context::{Batch, job_result};
use super::window::{CheckedWindow, ENABLING_TIME, check_batch_window};
use super::{focus, person};
use crate::typing::Keystrokes;

/// The time limit for finding or reading the focused field. Reading back must not make typing slow in a large window.
const FIELD_READ_TIME: Duration = Duration::from_millis(300);
/// How long to wait for some window to have the focus. After a click or a closed dialog, it arrives a moment later.
const FOCUS_TIME: Duration = Duration::from_millis(500);

/// The field that has the focus, and its text before typing.
struct FocusedField {
    element: Element,
    text_before: String,
}

/// Types text as keystrokes. It is verified if the focused field then holds the text once more than before.
pub(super) fn type_text(batch: &mut Batch, text: &str) -> Result<Effect> {
    let checked = check_has_focus(batch)?;
    let field = focused_field(batch, &checked);
    let is_multi_line = field.as_ref().is_some_and(|field| field.element.states.multi_line);
    let enter_submits = is_dialog(&checked.window) && field.is_some() && !is_multi_line;
    let submits = |key: &Key| enter_submits && is_enter(key);
    // Tab and Enter can move the focus to a sensitive control, so each is sent alone, between two checks.
    let protects = person::protects_sensitive_elements(batch);
    let needs_check = |key: &Key| protects && matches!(key, Key::Named(_));

    let strokes = Keystrokes::for_text(text);
    let mut keys_sent = 0;
    for run in strokes.keys.chunk_by(|last, next| !(submits(next) || needs_check(last) || needs_check(next)))
    {
        let first = &run[0];
        refuse_keys_to_sensitive_elements(batch, &checked.window, &run[..1])?;
        if submits(first) {
            wait_for_default_button(batch, &checked)?;
        }
        let report = batch.dispatch(Job::Type { window: checked.window.key, keys: run.to_vec() })?;
        let is_line_break = is_enter(first) && is_multi_line;
        if matches!(first, Key::Named(_)) && !is_line_break {
            focus::note_possible_change(batch);
        }
        keys_sent += report.sent;
        batch.step_result().sent = Some(strokes.chars_typed_by(keys_sent));
        job_result(report)?;
    }

    // A field may reformat its text or act on Enter, so not finding the text is no proof of failure.
    match field {
        Some(field) if has_gained(batch, &field, text) => Ok(Effect::Verified),
        _ => Ok(Effect::Unverified),
    }
}

/// Presses a chord, such as Ctrl+S, `repeat` times.
pub(super) fn press_chord(batch: &mut Batch, chord: &[Key], repeat: u32, hold: Duration) -> Result<Effect> {
    let checked = check_has_focus(batch)?;
    if is_dialog(&checked.window) && chord.iter().all(is_enter) {
        wait_for_default_button(batch, &checked)?;
    }
    // A repeated Enter may meet another control each time, so each is checked.
    let checks_each = person::protects_sensitive_elements(batch) && chord.iter().any(is_enter);
    let per_job = if checks_each { 1 } else { repeat };
    for _ in 0..repeat / per_job {
        refuse_keys_to_sensitive_elements(batch, &checked.window, chord)?;
        let job = Job::Chord { window: checked.window.key, keys: chord.to_vec(), repeat: per_job, hold };
        let report = batch.dispatch(job)?;
        focus::note_possible_change(batch);
        *batch.step_result().sent.get_or_insert(0) += report.sent;
        job_result(report)?;
    }
    Ok(Effect::Unverified)
}

/// Checks the batch's window, and refuses unless it has the keyboard focus.
fn check_has_focus(batch: &mut Batch) -> Result<CheckedWindow> {
    let desktop = batch.desktop;
    if batch.is_under_way() {
        desktop.poll(&batch.deadline.limited_to(FOCUS_TIME), || Ok(desktop.screen.layout()?.active))?;
    }
    let checked = check_batch_window(batch)?;
    let holder = match checked.layout.active {
        Some(active) if active == checked.window.key => return Ok(checked),
        Some(active) => desktop.window_id(active).to_string(),
        None => "no window".into(),
    };
    let reason = if batch.window.had_focus { Reason::FocusChanged } else { Reason::ForegroundRequired };
    Err(reason.because(format!("{holder} has the focus, not {}", desktop.window_id(checked.window.key))))
}

/// Refuses keys that would edit or press a sensitive element.
fn refuse_keys_to_sensitive_elements(batch: &Batch, window: &Window, keys: &[Key]) -> Result<()> {
    if !person::protects_sensitive_elements(batch) {
        return Ok(());
    }
    let elements = focus::read_elements_after_focus_change(batch, window)?;
    person::refuse_sensitive_elements(batch, elements_reached_by(keys, &elements))
}

/// Waits a while for a dialog's default button to be enabled, if the focus is in a field.
///
/// Enter there presses that button, and is lost while it is disabled. A file dialog may enable it only some time after
/// the name was typed, with no other sign.
fn wait_for_default_button(batch: &Batch, checked: &CheckedWindow) -> Result<()> {
    let deadline = batch.deadline.limited_to(ENABLING_TIME);
    batch.desktop.wait_until(&deadline, || {
        let tree =
            batch.desktop.read_tree(&checked.layout, &checked.window, TreeScope::Visible, &deadline)?;
        let is_in_field =
            tree.elements.iter().any(|element| element.states.focused && element.states.editable);
        let is_disabled =
            tree.elements.iter().any(|element| element.states.default && element.states.disabled);
        Ok(!(is_in_field && is_disabled))
    })?;
    Ok(())
}

/// Returns the field that will get the keys, if there is one whose text may be read.
fn focused_field(batch: &Batch, checked: &CheckedWindow) -> Option<FocusedField> {
    let deadline = batch.deadline.limited_to(FIELD_READ_TIME);
    let tree =
        batch.desktop.read_tree(&checked.layout, &checked.window, TreeScope::Visible, &deadline).ok()?;
    let element = tree
        .elements
        .into_iter()
        .rfind(|element| element.states.focused && element.states.editable && !element.states.secure)?;
    let text_before = batch.desktop.accessibility.value(&element, &deadline).ok()?;
    Some(FocusedField { element, text_before })
}

/// Whether the field now holds the typed text more often than it did.
fn has_gained(batch: &Batch, field: &FocusedField, text: &str) -> bool {
    let typed = text.replace("\r\n", "\n").replace('\r', "\n");
    let now = batch.desktop.accessibility.value(&field.element, &batch.deadline.limited_to(FIELD_READ_TIME));
    now.is_ok_and(|now| now.matches(&typed).count() > field.text_before.matches(&typed).count())
}

/// Whether a window is a dialog of another.
fn is_dialog(window: &Window) -> bool {
    window.modal || window.parent.is_some()
}
