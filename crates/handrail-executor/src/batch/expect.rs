//! A step's `expect`, which is evaluated before the step and waited for after it.

use handrail_checks::expect::{checked_holds, title_holds, window_titled};
use handrail_contract::{Access, Effect, Reason, limits};
use handrail_core::plan::{Expectation, Operation, Step, Target};
use handrail_desktop::{Deadline, Layout, Result, TreeScope, WindowKey};

use super::context::Batch;
use crate::find::Search;

/// An `expect` that is to be waited for, with what was known before its step.
pub(super) struct PendingExpect<'a> {
    expectation: &'a Expectation,
    /// The batch's window when the step began.
    began_in: Option<WindowKey>,
    /// It was true already, so its being true afterwards proves nothing.
    held_before: bool,
}

/// Evaluates an `expect` before its step. Refuses one that is already true, if it is the step's only proof.
pub(super) fn check_before<'a>(
    batch: &Batch,
    step: &Step,
    expectation: &'a Expectation,
) -> Result<PendingExpect<'a>> {
    let layout = batch.desktop.screen.layout()?;
    let began_in = batch.window.current(&layout, batch.is_under_way());
    let mut pending = PendingExpect { expectation, began_in, held_before: false };
    if matches!(step.op, Operation::Wait(_)) {
        return Ok(pending);
    }
    let must_be_false = batch.plan.access == Access::Semantic && step.op.has_no_read_back();
    pending.held_before = match holds(batch, &pending, &layout, &batch.deadline) {
        Ok(holds) => holds,
        Err(refusal) if must_be_false || refusal.reason == Reason::SecureInput => return Err(refusal),
        // The step may be what makes the target readable.
        Err(_) => false,
    };
    if pending.held_before && must_be_false {
        return Err(Reason::AmbiguousEffect.because("its expect is already true"));
    }
    Ok(pending)
}

/// Waits for an `expect` to come true, and records the result in the step. A window that it names becomes the batch's.
pub(super) fn wait_after(batch: &mut Batch, pending: &PendingExpect, is_wait: bool) -> Result<()> {
    let deadline = if is_wait { batch.deadline.clone() } else { batch.deadline.limited_to(limits::EXPECT) };
    let mut last_failure = None;
    let came_true = batch.desktop.poll(&deadline, || {
        let layout = batch.desktop.screen.layout()?;
        match holds(batch, pending, &layout, &deadline) {
            Ok(true) => return Ok(Some(layout)),
            Ok(false) => last_failure = None,
            Err(refusal) if refusal.reason == Reason::SecureInput => return Err(refusal),
            Err(refusal) if !deadline.has_expired() => last_failure = Some(refusal),
            // The deadline cut this last attempt short, which says nothing new.
            Err(_) => {}
        }
        Ok(None)
    })?;
    let Some(layout) = came_true else {
        batch.lease.check()?;
        batch.step_result().effect = Some(Effect::NotSatisfied);
        return Err(match last_failure {
            Some(refusal) => Reason::ExpectationFailed.because(format!("its expect met {refusal}")),
            None => Reason::ExpectationFailed.because("its expect did not come true"),
        });
    };
    batch.step_result().done = true;
    if !pending.held_before {
        batch.step_result().effect = Some(Effect::Verified);
    }

    let named = match pending.expectation {
        Expectation::Title { text, gone: false } => window_titled(&layout, text),
        _ => None,
    };
    // Whatever made it true may not have finished. For example, a new window has yet to get the focus.
    batch.wait_until_handled(named)?;
    if let Some(window) = named {
        batch.window.set(&batch.desktop.screen.layout()?, window);
    }
    Ok(())
}

/// Whether an `expect` is true now.
fn holds(batch: &Batch, pending: &PendingExpect, layout: &Layout, deadline: &Deadline) -> Result<bool> {
    let desktop = batch.desktop;
    // An id belongs to a window. A name is looked for in the window given.
    let search_for = |target: &Target, window_for_name: Option<WindowKey>| -> Result<Option<Search>> {
        let key = match target {
            Target::Element(id) => Some(desktop.cache.lock().element(*id)?.0),
            Target::Named { .. } => window_for_name,
        };
        let window = key.and_then(|key| layout.window(key));
        Ok(window.map(|window| Search { desktop, layout, window, deadline }))
    };
    match pending.expectation {
        Expectation::Title { text, gone } => Ok(title_holds(layout, text, *gone)),
        Expectation::Gone(target) => match search_for(target, batch.step_window.or(pending.began_in))? {
            Some(search) => Ok(search.find_all(target, TreeScope::Visible)?.is_empty()),
            None => Ok(true),
        },
        Expectation::Element { target, value, checked } => {
            let Some(search) = search_for(target, batch.window.current(layout, true))? else {
                return Ok(false);
            };
            let scope =
                if value.is_some() || checked.is_some() { TreeScope::All } else { TreeScope::Visible };
            let element = match search.find_one(target, scope) {
                Err(refusal) if refusal.reason == Reason::TargetMissing => return Ok(false),
                found => found?,
            };
            if let Some(value) = value
                && desktop.accessibility.value(&element, deadline)? != *value
            {
                return Ok(false);
            }
            Ok(checked_holds(&element, *checked))
        }
    }
}
