//! The `press`, `append_text` and `set_value` actions, which go through accessibility.

use std::time::Duration;

use handrail_checks::matching::require_enabled;
use handrail_contract::{Effect, Reason};
use handrail_core::plan::Target;
use handrail_desktop::{ActionOutcome, Deadline, Element, ElementAction, Result, Role};

use super::context::Batch;
use super::window::find_target;
use super::{focus, person};

/// How long an application gets to show the result of an action.
pub(super) const READ_BACK_TIME: Duration = Duration::from_secs(1);

/// Performs the target's default action.
pub(super) fn press(batch: &mut Batch, target: &Target) -> Result<Effect> {
    let (_, element) = find_target(batch, target)?;
    send_action(batch, &element, ElementAction::Press)?;
    Ok(Effect::Unverified)
}

/// Adds text at the end of the target's text, and reads it back.
pub(super) fn append_text(batch: &mut Batch, target: &Target, text: &str) -> Result<Effect> {
    let (_, element) = find_target(batch, target)?;
    let mut wanted = String::new();
    if !element.states.secure {
        wanted = batch.desktop.accessibility.value(&element, &batch.deadline)?;
    }
    wanted.push_str(text);
    send_action(batch, &element, ElementAction::Append(text))?;
    batch.step_result().sent = Some(text.chars().count());
    read_back(batch, &element, |found| found == wanted)
}

/// Replaces the target's text or number, and reads it back.
pub(super) fn set_value(batch: &mut Batch, target: &Target, text: &str) -> Result<Effect> {
    let (_, element) = find_target(batch, target)?;
    send_action(batch, &element, ElementAction::Replace(text))?;
    batch.step_result().sent = Some(text.chars().count());
    let is_numeric = element.role != Role::TextBox;
    read_back(batch, &element, |found| found == text || (is_numeric && is_same_number(found, text)))
}

/// Asks an application to act on one of its elements, and records in the receipt what was sent.
pub(super) fn send_action(batch: &mut Batch, element: &Element, action: ElementAction) -> Result<()> {
    require_enabled(element)?;
    person::refuse_sensitive_elements(batch, [element])?;
    let desktop = batch.desktop;
    let deadline = batch.deadline.clone();
    let send = desktop.accessibility.prepare(element, action, &deadline)?;
    let outcome = send(batch.permit()?)?;
    batch.step_result().effect = Some(Effect::Unverified);

    if outcome == ActionOutcome::Unanswered
        && !desktop.screen.has_finished_calls(batch.step_window, &Deadline::after(READ_BACK_TIME))
    {
        batch.receipt.record_unanswered();
        *desktop.unanswered.lock() = batch.step_window;
        return Err(Reason::OutcomeUnknown.because("the application took the call and has not answered"));
    }
    batch.receipt.record_dispatch(true);
    focus::note_possible_change(batch);
    if outcome == ActionOutcome::Declined {
        return Err(Reason::UnsupportedOperation.because("the application declined; use the pointer or keys"));
    }
    Ok(())
}

/// Reads an element's value until it is right or the time is up. A value that cannot be read is unverified.
fn read_back(batch: &Batch, element: &Element, is_right: impl Fn(&str) -> bool) -> Result<Effect> {
    let mut effect = Effect::Unverified;
    if element.states.secure {
        return Ok(effect);
    }
    let deadline = batch.deadline.limited_to(READ_BACK_TIME);
    batch.desktop.wait_until(&deadline, || {
        if let Ok(found) = batch.desktop.accessibility.value(element, &deadline) {
            effect = if is_right(&found) { Effect::Verified } else { Effect::NotSatisfied };
        }
        Ok(effect == Effect::Verified)
    })?;
    Ok(effect)
}

/// Whether two texts are the same number, such as `3` and `3.0`.
fn is_same_number(one: &str, other: &str) -> bool {
    match (one.trim().parse::<f64>(), other.trim().parse::<f64>()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}
