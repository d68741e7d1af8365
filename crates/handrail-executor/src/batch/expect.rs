//! A step's `expect`, which is evaluated before the step and waited for after it.

use std::time::{Duration, Instant};

use handrail_checks::expect::{checked_holds, title_holds, window_titled};
use handrail_contract::{Access, Effect, Reason, limits};
use handrail_core::plan::{Expectation, Operation, Step, Target};
use handrail_desktop::{Deadline, Layout, Result, TreeScope, WindowKey};

use super::context::Batch;
use crate::find::{Query, Search};
use crate::pacing;

/// How often an `expect` also looks off screen, which takes much longer. It first gives its element this long to show.
const OFF_SCREEN_INTERVAL: Duration = Duration::from_millis(400);
/// The time limit for finding out, before a step, that the element it expects does not exist off screen yet.
const OFF_SCREEN_SEARCH_TIME: Duration = Duration::from_millis(1_500);

/// An `expect` that is to be waited for, with what was known before its step.
pub(super) struct PendingExpect<'a> {
    expectation: &'a Expectation,
    /// The batch's window when the step began.
    began_in: Option<WindowKey>,
    /// It was true already, so its being true afterwards proves nothing.
    held_before: bool,
    /// Its element may be met off screen. One that was there already is being waited for to come into view.
    accepts_off_screen: bool,
}

/// How far an `expect` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holding {
    No,
    Yes,
    /// Its element exists, but does not show.
    OffScreen,
}

/// Evaluates an `expect` before its step. Refuses one that is already true, if it is the step's only proof.
pub(super) fn check_before<'a>(
    batch: &Batch,
    step: &Step,
    expectation: &'a Expectation,
) -> Result<PendingExpect<'a>> {
    let layout = batch.desktop.screen.layout()?;
    let began_in = batch.window.current(&layout, batch.is_under_way());
    let mut pending = PendingExpect { expectation, began_in, held_before: false, accepts_off_screen: false };
    if matches!(step.op, Operation::Wait(_)) {
        // An application also lists what it has not shown yet. A web page lists only what a person could scroll to.
        pending.accepts_off_screen = began_in.is_some_and(|window| batch.desktop.shows_page(window));
        return Ok(pending);
    }
    let must_be_false = batch.plan.access == Access::Semantic && step.op.has_no_read_back();
    pending.held_before = match holds(batch, &pending, &layout, false, &batch.deadline) {
        Ok(holding) => holding != Holding::No,
        Err(refusal) if must_be_false || refusal.reason == Reason::SecureInput => return Err(refusal),
        // The step may be what makes the target readable.
        Err(_) => false,
    };
    if pending.held_before && must_be_false {
        return Err(Reason::AmbiguousEffect.because("its expect is already true"));
    }
    if !pending.held_before && matches!(expectation, Expectation::Element { value: None, checked: None, .. })
    {
        let deadline = batch.deadline.limited_to(OFF_SCREEN_SEARCH_TIME);
        pending.accepts_off_screen = holds(batch, &pending, &layout, true, &deadline) == Ok(Holding::No);
    }
    Ok(pending)
}

/// Waits for an `expect` to come true, and records the result in the step. A window that it names becomes the batch's.
pub(super) fn wait_after(batch: &mut Batch, pending: &PendingExpect, is_wait: bool) -> Result<()> {
    let deadline = if is_wait { batch.deadline.clone() } else { batch.deadline.limited_to(limits::EXPECT) };
    let mut last_failure = None;
    let mut next_wide_search = Instant::now() + OFF_SCREEN_INTERVAL;
    let came_true = batch.desktop.poll(&deadline, || {
        let layout = batch.desktop.screen.layout()?;
        let looks_off_screen = pending.accepts_off_screen && Instant::now() >= next_wide_search;
        let holding = holds(batch, pending, &layout, looks_off_screen, &deadline);
        if looks_off_screen {
            next_wide_search = Instant::now() + OFF_SCREEN_INTERVAL;
        }
        match holding {
            Ok(Holding::No) => last_failure = None,
            Ok(holding) => return Ok(Some((layout, holding))),
            Err(refusal) if refusal.reason == Reason::SecureInput => return Err(refusal),
            Err(refusal) if !deadline.has_expired() => last_failure = Some(refusal),
            // The deadline cut this last attempt short, which says nothing new.
            Err(_) => {}
        }
        Ok(None)
    })?;
    let Some((layout, holding)) = came_true else {
        batch.lease.check()?;
        batch.step_result().effect = Some(Effect::NotSatisfied);
        return Err(match last_failure {
            Some(refusal) => Reason::ExpectationFailed.because(format!("its expect met {refusal}")),
            None => Reason::ExpectationFailed.because("its expect did not come true"),
        });
    };
    batch.step_result().done = true;
    if holding == Holding::OffScreen {
        batch.step_result().off_screen = Some(true);
    }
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

/// Evaluates an `expect` now. An element that only has to exist is sought off screen only with `looks_off_screen`.
fn holds(
    batch: &Batch,
    pending: &PendingExpect,
    layout: &Layout,
    looks_off_screen: bool,
    deadline: &Deadline,
) -> Result<Holding> {
    let desktop = batch.desktop;
    // An id belongs to a window. A name is looked for in the window given.
    let search_for = |target: &Target, window_for_name: Option<WindowKey>| -> Result<Option<Search>> {
        let key = match target {
            Target::Element(id) => Some(desktop.cache.lock().element(*id)?.0),
            Target::Named { .. } => window_for_name,
        };
        let Some(window) = key.and_then(|key| layout.window(key)) else { return Ok(None) };
        pacing::wait_for_tree(desktop, window, deadline);
        Ok(Some(Search { desktop, layout, window, deadline }))
    };
    let holding_if = |is_true| if is_true { Holding::Yes } else { Holding::No };
    match pending.expectation {
        Expectation::Title { text, gone } => Ok(holding_if(title_holds(layout, text, *gone))),
        Expectation::Gone(target) => match search_for(target, batch.step_window.or(pending.began_in))? {
            Some(search) => Ok(holding_if(search.is_gone(target)?)),
            None => Ok(Holding::Yes),
        },
        Expectation::Element { target, value, checked } => {
            let Some(search) = search_for(target, batch.window.current(layout, true))? else {
                return Ok(Holding::No);
            };
            let has_condition = value.is_some() || checked.is_some();
            let scope = if has_condition || looks_off_screen { TreeScope::All } else { TreeScope::Visible };
            let element = match search.find_one(Query::Target(target), scope) {
                Err(refusal) if refusal.reason == Reason::TargetMissing => return Ok(Holding::No),
                found => found?.element,
            };
            if has_condition && pacing::wait_for_refresh(desktop, search.window, &element, deadline) {
                return holds(batch, pending, layout, looks_off_screen, deadline);
            }
            if let Some(value) = value
                && desktop.accessibility.value(&element, deadline)? != *value
            {
                return Ok(Holding::No);
            }
            if !checked_holds(&element, *checked) {
                return Ok(Holding::No);
            }
            Ok(if element.bounds.is_some() { Holding::Yes } else { Holding::OffScreen })
        }
    }
}
