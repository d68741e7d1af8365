//! The `type` and `key` actions, which send keystrokes to the batch's window and no other.

use std::time::Duration;

use handrail_checks::sensitive::{elements_reached_by, is_enter};
use handrail_contract::{Effect, Key, NamedKey, Reason, Refusal};
use handrail_desktop::{DrainStatus, KeyboardState, Result, TreeScope, Window};
use handrail_guardian::protocol::Job;

use super::context::{Batch, job_result};
use super::read_back::{self, FocusedField};
use super::window::{CheckedWindow, ENABLING_TIME, check_batch_window};
use super::{focus, person};
use crate::pacing;
use crate::typing::Keystrokes;

/// How long to wait for some window to have the focus. After a click or a closed dialog, it arrives a moment later.
const FOCUS_TIME: Duration = Duration::from_millis(500);
/// The most keys that are sent at once to an application whose pings mean nothing. Stop cannot reach those in its queue.
const MAX_KEYS_IN_FLIGHT: usize = 16;
/// How long such an application gets to handle them.
const DRAIN_TIME: Duration = Duration::from_secs(10);
/// The characters that are typed as Enter or Tab, which may submit a field or leave it.
const SEPARATORS: [char; 3] = ['\n', '\r', '\t'];

/// The chord that selects all of a field's text.
pub(super) const SELECT_ALL: [Key; 2] = [Key::Named(NamedKey::Control), Key::Char('a')];

/// Types text as keystrokes, and reads the focused field back.
pub(super) fn type_text(batch: &mut Batch, text: &str) -> Result<Effect> {
    let (checked, field) = check_focused_field(batch)?;
    let Some(field) = field else {
        send_text(batch, &checked, text, None)?;
        return Ok(Effect::Unverified);
    };
    // The first line is read back before any Enter or Tab, so that garbled text is not submitted.
    let (first_line, rest) = text.split_at(text.find(SEPARATORS).unwrap_or(text.len()));
    if !first_line.is_empty() {
        send_text(batch, &checked, first_line, Some(&field))?;
        let effect = read_back::check_field(batch, &checked.window, &field, first_line)?;
        if effect == Effect::NotSatisfied || rest.is_empty() {
            return Ok(effect);
        }
    }
    send_text(batch, &checked, rest, Some(&field))?;
    if !field.element.states.multi_line || text.is_empty() {
        return Ok(Effect::Unverified);
    }
    // Enter may have sent the text off and emptied the field, as in a chat, so not finding it is no failure.
    match read_back::check_field(batch, &checked.window, &field, text)? {
        Effect::NotSatisfied => Ok(Effect::Unverified),
        effect => Ok(effect),
    }
}

/// Checks that the batch's window has the focus, and returns it with its focused field, once that is ready for text.
pub(super) fn check_focused_field(batch: &mut Batch) -> Result<(CheckedWindow, Option<FocusedField>)> {
    let mut checked = check_has_focus(batch)?;
    let mut field = read_back::focused_field(batch, &checked)?;
    if let Some(early) = &field
        && pacing::wait_for_refresh(batch.desktop, &checked.window, &early.element, &batch.deadline)
    {
        checked = check_has_focus(batch)?;
        field = read_back::focused_field(batch, &checked)?;
    }
    Ok((checked, field))
}

/// Sends the keys that type a text, and adds its characters to the step's count. `field` is the one that has the focus.
pub(super) fn send_text(
    batch: &mut Batch,
    checked: &CheckedWindow,
    text: &str,
    field: Option<&FocusedField>,
) -> Result<()> {
    let is_multi_line = field.is_some_and(|field| field.element.states.multi_line);
    let enter_submits = is_dialog(&checked.window) && field.is_some() && !is_multi_line;
    let submits = |key: &Key| enter_submits && is_enter(key);
    // Tab and Enter can move the focus to a sensitive control, so each is sent alone, between two checks.
    let protects = person::protects_sensitive_elements(batch);
    let needs_check = |key: &Key| protects && matches!(key, Key::Named(_));

    let strokes = Keystrokes::for_text(text);
    let chars_before = batch.step_result().sent.unwrap_or(0);
    let mut keys_sent = 0;
    let runs = strokes.keys.chunk_by(|last, next| !(submits(next) || needs_check(last) || needs_check(next)));
    // The guardian paces keys by pings. Where those mean nothing, the keys are paced here.
    let is_paced_here = batch.desktop.accessibility.answers_pings_early(&checked.window);
    for run in runs.flat_map(|run| run.chunks(if is_paced_here { MAX_KEYS_IN_FLIGHT } else { usize::MAX })) {
        let first = &run[0];
        refuse_keys_to_sensitive_elements(batch, &checked.window, &run[..1])?;
        if submits(first) {
            wait_for_default_button(batch, checked)?;
        }
        let report = batch.dispatch(Job::Type { window: checked.window.key, keys: run.to_vec() })?;
        if run.iter().any(|key| matches!(key, Key::Named(_)) && !(is_enter(key) && is_multi_line)) {
            focus::note_possible_change(batch);
        }
        keys_sent += report.sent;
        batch.step_result().sent = Some(chars_before + strokes.chars_typed_by(keys_sent));
        job_result(report)?;
        drain_keys(batch, &checked.window, run.len())?;
    }
    Ok(())
}

/// Waits until an application whose pings mean nothing has handled this many keys.
fn drain_keys(batch: &Batch, window: &Window, keys: usize) -> Result<()> {
    let accessibility = &batch.desktop.accessibility;
    if accessibility.answers_pings_early(window)
        && accessibility.drain_keys(window, keys, &batch.deadline.limited_to(DRAIN_TIME))
            == DrainStatus::Pending
    {
        return Err(Reason::AppUnresponsive.into());
    }
    Ok(())
}

/// Presses a chord once, as a part of another action. The caller has checked what the keys reach.
pub(super) fn send_chord(batch: &mut Batch, window: &Window, chord: &[Key]) -> Result<()> {
    job_result(batch.dispatch(Job::Chord {
        window: Some(window.key),
        keys: chord.to_vec(),
        repeat: 1,
        hold: Duration::ZERO,
    })?)
}

/// Presses a chord, such as Ctrl+S, `repeat` times.
pub(super) fn press_chord(batch: &mut Batch, chord: &[Key], repeat: u32, hold: Duration) -> Result<Effect> {
    if is_shell_shortcut(batch, chord)? {
        let report = batch.dispatch(Job::Chord { window: None, keys: chord.to_vec(), repeat, hold })?;
        batch.step_result().sent = Some(report.sent);
        job_result(report)?;
        return Ok(Effect::Unverified);
    }
    let checked = check_has_focus(batch)?;
    if is_dialog(&checked.window) && chord.iter().all(is_enter) {
        wait_for_default_button(batch, &checked)?;
    }
    // A repeated Enter may meet another control each time, so each is checked.
    let checks_each = person::protects_sensitive_elements(batch) && chord.iter().any(is_enter);
    let per_job = if checks_each { 1 } else { repeat };
    for _ in 0..repeat / per_job {
        refuse_keys_to_sensitive_elements(batch, &checked.window, chord)?;
        let job =
            Job::Chord { window: Some(checked.window.key), keys: chord.to_vec(), repeat: per_job, hold };
        let report = batch.dispatch(job)?;
        focus::note_possible_change(batch);
        *batch.step_result().sent.get_or_insert(0) += report.sent;
        job_result(report)?;
    }
    if repeat > 1 {
        drain_keys(batch, &checked.window, repeat as usize)?;
    }
    Ok(Effect::Unverified)
}

/// Whether a chord is for the shell: the agent saw no active window, there is none now, and it would type no character.
fn is_shell_shortcut(batch: &Batch, chord: &[Key]) -> Result<bool> {
    if !batch.window.is_unset() || chord.iter().all(|key| matches!(key, Key::Char(_))) {
        return Ok(false);
    }
    let layout = batch.desktop.screen.layout()?;
    Ok(layout.active.is_none() && layout.keyboard == KeyboardState::Free)
}

/// Checks the batch's window, and refuses unless it has the keyboard focus.
pub(super) fn check_has_focus(batch: &mut Batch) -> Result<CheckedWindow> {
    let desktop = batch.desktop;
    if batch.is_under_way() {
        desktop.poll(&batch.deadline.limited_to(FOCUS_TIME), || Ok(desktop.screen.layout()?.active))?;
    }
    if batch.window.is_unset() && desktop.screen.layout()?.keyboard == KeyboardState::Grabbed {
        return Err(keyboard_grabbed());
    }
    let checked = check_batch_window(batch)?;
    require_focus(batch, &checked)?;
    Ok(checked)
}

/// Refuses a window that does not have the keyboard focus.
pub(super) fn require_focus(batch: &Batch, checked: &CheckedWindow) -> Result<()> {
    let desktop = batch.desktop;
    let holder = match checked.layout.active {
        Some(active) if active == checked.window.key => return Ok(()),
        Some(active) => desktop.window_id(active).to_string(),
        None if checked.layout.keyboard == KeyboardState::Grabbed => return Err(keyboard_grabbed()),
        None => "no window".into(),
    };
    let is_batch_window = batch.window.current(&checked.layout, true) == Some(checked.window.key);
    let reason = if batch.window.had_focus && is_batch_window {
        Reason::FocusChanged
    } else {
        Reason::ForegroundRequired
    };
    Err(reason.because(format!("{holder} has the focus, not {}", desktop.window_id(checked.window.key))))
}

/// Builds the refusal for keys that would go to a program which shows no window.
fn keyboard_grabbed() -> Refusal {
    Reason::FocusChanged.because("another program has grabbed the keyboard; wait, or ask the owner")
}

/// Refuses keys that would edit or press a sensitive element.
pub(super) fn refuse_keys_to_sensitive_elements(batch: &Batch, window: &Window, keys: &[Key]) -> Result<()> {
    if !person::protects_sensitive_elements(batch) {
        return Ok(());
    }
    focus::wait_for_focus_change(batch, window)?;
    let elements = focus::read_elements(batch, &batch.desktop.screen.layout()?, window)?;
    person::refuse_sensitive_among(batch, elements_reached_by(keys, &elements), &elements)
}

/// Waits a while for a dialog's default button to be enabled, if the focus is in a field.
///
/// Enter there presses that button, and is lost while it is disabled. A file dialog may enable it only some time after
/// the name was typed, with no other sign.
pub(super) fn wait_for_default_button(batch: &Batch, checked: &CheckedWindow) -> Result<()> {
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

/// Whether a window is a dialog of another.
pub(super) fn is_dialog(window: &Window) -> bool {
    window.modal || window.parent.is_some()
}
