//! The `set_value` and `append_text` actions.
//!
//! They go through accessibility where the field allows that. A web page's fields take only real input, which is also
//! what gives the page its `input` events. So at full access such a field is focused, and the text is typed or pasted.

use std::time::Duration;

use handrail_checks::dates::plan_entry;
use handrail_checks::matching::require_enabled;
use handrail_checks::sensitive::is_enter;
use handrail_checks::typed_text::{is_number_with_unit, is_reformatted, is_same_number, is_same_text};
use handrail_contract::{Effect, Key, Method, NamedKey, Reason};
use handrail_core::plan::{Operation, Target};
use handrail_desktop::{DatePart, Element, ElementAction, Result, Role};

use super::aim::find_in_view;
use super::context::Batch;
use super::keyboard::{SELECT_ALL, require_focus, send_chord, send_text};
use super::read_back::check_value;
use super::semantic::{is_unsupported, send_action};
use super::window::{CheckedWindow, check_window};
use super::{focus, paste, person, pointer};
use crate::pacing;

/// The longest text that is typed and not pasted. Typing leaves the clipboard alone, and opens a field's suggestions.
const MAX_TYPED_CHARS: usize = 100;
/// How long a field gets to take the focus.
const FOCUS_TIME: Duration = Duration::from_secs(2);

/// The chord that puts the caret at the end of a field.
const GO_TO_END: [Key; 2] = [Key::Named(NamedKey::Control), Key::Named(NamedKey::End)];
/// The key that deletes what is selected.
const ERASE: [Key; 1] = [Key::Named(NamedKey::Backspace)];

/// Replaces the target's text, number or date, and reads it back.
pub(super) fn set_value(batch: &mut Batch, target: &Target, text: &str) -> Result<Effect> {
    let (checked, element) = find_field(batch, target)?;
    if element.in_page {
        let parts = batch.desktop.accessibility.date_parts(&element, &batch.deadline)?;
        if !parts.is_empty() {
            return set_date(batch, &checked, &element, &parts, text);
        }
    }
    let is_numeric = element.role != Role::TextBox;
    let is_right = |found: &str| {
        is_same_text(found, text, element.in_page) || (is_numeric && is_same_number(found, text))
    };
    let effect = if needs_input(batch, &element, ElementAction::Replace(text)) {
        enter_text(batch, &checked, &element, &SELECT_ALL, text, is_right)?
    } else {
        change_by_call(batch, &checked, &element, ElementAction::Replace(text), text)?;
        check_value(batch, &checked.window, &element, is_right)?
    };
    let is_other_form =
        |found: String| is_reformatted(&found, text) || (is_numeric && is_number_with_unit(&found, text));
    if effect == Effect::NotSatisfied
        && batch.desktop.accessibility.value(&element, &batch.deadline).is_ok_and(is_other_form)
    {
        batch.step_result().reformatted = Some(true);
        return Ok(Effect::Unverified);
    }
    Ok(effect)
}

/// Adds text at the end of the target's text, and reads it back.
pub(super) fn append_text(batch: &mut Batch, target: &Target, text: &str) -> Result<Effect> {
    let (checked, element) = find_field(batch, target)?;
    let mut before = String::new();
    if !element.states.secure {
        before = batch.desktop.accessibility.value(&element, &batch.deadline)?;
    }
    let is_right = |found: &str| {
        let is_appended_to = |start: &str| is_same_text(found, &format!("{start}{text}"), element.in_page);
        // A page's editor fills the line that it was holding open.
        is_appended_to(&before) || (element.in_page && before.strip_suffix('\n').is_some_and(is_appended_to))
    };
    if needs_input(batch, &element, ElementAction::Append(text)) {
        return enter_text(batch, &checked, &element, &GO_TO_END, text, is_right);
    }
    change_by_call(batch, &checked, &element, ElementAction::Append(text), text)?;
    check_value(batch, &checked.window, &element, is_right)
}

/// Whether a field is to be changed with the keyboard, because that is allowed and accessibility would not do.
fn needs_input(batch: &Batch, element: &Element, action: ElementAction) -> bool {
    batch.may_use_input()
        && element.states.editable
        && (element.in_page || is_unsupported(batch, element, action))
}

/// Finds a target in view. For a drop-down that holds a field to type in, it returns that field.
fn find_field(batch: &mut Batch, target: &Target) -> Result<(CheckedWindow, Element)> {
    let (checked, element) = find_in_view(batch, target)?;
    if element.role != Role::ComboBox || element.states.editable || element.in_page {
        return Ok((checked, element));
    }
    person::refuse_sensitive_elements(batch, [&element])?;
    let inside = batch.desktop.accessibility.descendants(&element, &batch.deadline)?.elements;
    let field = inside.into_iter().find(|inner| inner.role == Role::TextBox && inner.states.editable);
    Ok((checked, field.unwrap_or(element)))
}

/// Whether the batch's next step presses Enter.
fn is_enter_next(batch: &Batch) -> bool {
    match batch.plan.steps.get(batch.index + 1).map(|step| &step.op) {
        Some(Operation::Key { chord, .. }) => chord.iter().all(is_enter),
        Some(Operation::Type(text)) => text.starts_with('\n'),
        _ => false,
    }
}

/// Changes a field through accessibility. That leaves the focus alone, unless the next step's Enter is meant for the field.
fn change_by_call(
    batch: &mut Batch,
    checked: &CheckedWindow,
    element: &Element,
    action: ElementAction,
    text: &str,
) -> Result<()> {
    let is_active = checked.layout.active == Some(checked.window.key);
    let gets_enter = is_enter_next(batch) && is_active && element.states.editable;
    // A spin button takes its number at once, and its application may then give the focus back to its document.
    let focuses_afterwards = element.role == Role::SpinButton;
    if gets_enter && !focuses_afterwards && !element.states.focused {
        let checked = take_keyboard(batch, checked, element)?;
        move_focus(batch, &checked, element)?;
    }
    send_action(batch, element, action)?;
    batch.step_result().method = Some(Method::Accessibility);
    batch.step_result().sent = Some(text.chars().count());
    if gets_enter && focuses_afterwards {
        pacing::wait_for_refresh(batch.desktop, &checked.window, element, &batch.deadline);
        let checked = take_keyboard(batch, checked, element)?;
        move_focus(batch, &checked, element)?;
    }
    Ok(())
}

/// Focuses a field, presses `placing` to select its text or place the caret, enters `text`, and reads the field back.
fn enter_text(
    batch: &mut Batch,
    checked: &CheckedWindow,
    field: &Element,
    placing: &[Key],
    text: &str,
    is_right: impl Fn(&str) -> bool,
) -> Result<Effect> {
    let has_separator = text.contains(char::is_control);
    if text.contains(['\n', '\r']) && !field.states.multi_line {
        return Err(Reason::InvalidRequest.because("this field holds one line, and text has a line break"));
    }
    // An editor may add brackets or indentation to what is typed, and Enter or Tab may submit a field or leave it.
    let is_typable = !has_separator && text.chars().count() <= MAX_TYPED_CHARS && !field.states.multi_line;
    let pastes = !text.is_empty() && !is_typable && batch.desktop.capabilities.has_clipboard;
    if has_separator && !pastes {
        return Err(Reason::UnsupportedOperation
            .because("line breaks and tabs need the clipboard here, which is offered only on X11; click the field and type"));
    }

    let checked = take_keyboard(batch, checked, field)?;
    let window = &checked.window;
    move_focus(batch, &checked, field)?;
    let offer = if pastes { Some(paste::offer_text(batch, text)?) } else { None };
    batch.step_result().method = Some(if pastes { Method::Paste } else { Method::Keys });
    send_chord(batch, window, placing)?;
    if let Some(offer) = &offer {
        if paste::paste_offer(batch, window, &**offer)? {
            batch.step_result().sent = Some(text.chars().count());
        }
    } else if !text.is_empty() {
        send_text(batch, &checked, text, None)?;
    } else if placing == SELECT_ALL {
        send_chord(batch, window, &ERASE)?;
    }
    check_value(batch, window, field, is_right)
}

/// Types a date or a time into each part of its field, and reads the field back. An empty text clears it.
fn set_date(
    batch: &mut Batch,
    checked: &CheckedWindow,
    field: &Element,
    parts: &[(DatePart, Element)],
    text: &str,
) -> Result<Effect> {
    let kinds: Vec<DatePart> = parts.iter().map(|(kind, _)| *kind).collect();
    let entry = if text.is_empty() { None } else { Some(plan_entry(&kinds, text)?) };
    if !batch.may_use_input() {
        return Err(
            Reason::UnsupportedOperation.because("this field takes keystrokes only, which need full access")
        );
    }
    let checked = take_keyboard(batch, checked, field)?;
    batch.step_result().method = Some(Method::Keys);
    for (index, (_, part)) in parts.iter().enumerate() {
        move_focus(batch, &checked, part)?;
        match &entry {
            Some(entry) => send_text(batch, &checked, &entry.keys[index], None)?,
            None => send_chord(batch, &checked.window, &ERASE)?,
        }
        // The keys must have arrived before the call that moves the focus, which takes another way to the page.
        check_window(batch, checked.window.key)?;
    }
    batch.step_result().sent = Some(text.chars().count());
    let wanted = entry.map(|entry| entry.value).unwrap_or_default();
    check_value(batch, &checked.window, field, |found| found == wanted)
}

/// Gets the keyboard for a field, and refuses if the field may not have keys or its window lacks the focus.
fn take_keyboard(batch: &mut Batch, checked: &CheckedWindow, field: &Element) -> Result<CheckedWindow> {
    require_enabled(field)?;
    if field.states.read_only {
        return Err(
            Reason::UnsupportedOperation.because("the field is read-only; a click may open a way to set it")
        );
    }
    person::refuse_sensitive_elements(batch, [field])?;
    person::take_desktop(batch)?;
    let checked = check_window(batch, checked.window.key)?;
    require_focus(batch, &checked)?;
    Ok(checked)
}

/// Gives an element the keyboard focus, through accessibility or else with a click, and waits until it has it.
fn move_focus(batch: &mut Batch, checked: &CheckedWindow, element: &Element) -> Result<()> {
    // A tree that lags could say that it still has the focus, so it is asked for in any case.
    match send_action(batch, element, ElementAction::Focus) {
        Err(refusal) if refusal.reason == Reason::UnsupportedOperation => {
            pointer::click_element(batch, element)?
        }
        sent => sent?,
    }
    if !focus::wait_until_focused(batch, &checked.window, element, &batch.deadline.limited_to(FOCUS_TIME))? {
        return Err(Reason::FocusChanged.because("the field did not take the focus, so no key was sent"));
    }
    Ok(())
}
