//! The checks on a window before a step is sent to it, and finding the step's target there.

use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_core::Resource;
use handrail_core::plan::Target;
use handrail_desktop::{DrainStatus, Element, Layout, Result, TreeScope, Window, WindowKey};

use super::context::Batch;
use super::person;
use crate::desktop::require_window;
use crate::find::Search;

/// How long an application gets to answer a ping. One that does not is sent nothing, since Stop could not reach its queue.
const RESPONSE_TIME: Duration = Duration::from_secs(2);
/// How long to wait for a control to become enabled. Applications check an entry a moment after it is made.
pub(super) const ENABLING_TIME: Duration = Duration::from_millis(1_500);

/// A window that has passed the checks, and the screen's layout at that moment.
pub(super) struct CheckedWindow {
    pub layout: Layout,
    pub window: Window,
}

/// Checks the batch's window, for a step that names none. Refuses if an unknown window has come to the front.
pub(super) fn check_batch_window(batch: &mut Batch) -> Result<CheckedWindow> {
    let layout = batch.desktop.screen.layout()?;
    let Some(key) = batch.window.current(&layout, batch.is_under_way()) else {
        check_nothing_appeared(batch, &layout)?;
        return Err(Reason::TargetMissing.because("the batch has no window: it closed, or none was active"));
    };
    let checked = check_window(batch, key)?;
    check_nothing_appeared(batch, &checked.layout)?;
    Ok(checked)
}

/// Checks that a window is still open, answers, is not off limits, and is not behind a modal dialog.
pub(super) fn check_window(batch: &mut Batch, key: WindowKey) -> Result<CheckedWindow> {
    if !batch.plan.steps[batch.index].op.takes_whole_desktop() {
        person::wait_in_queue(batch, Resource::Window(key.handle))?;
    }
    let status = batch.desktop.screen.drain(Some(key), &batch.deadline.limited_to(RESPONSE_TIME))?;
    if status == DrainStatus::Pending {
        return Err(
            Reason::AppUnresponsive.because(format!("{} does not answer", batch.desktop.window_id(key)))
        );
    }
    check_window_without_ping(batch, key)
}

/// Checks a window as [`check_window`] does, but accepts a frozen application, on which the window manager can still act.
pub(super) fn check_window_without_ping(batch: &mut Batch, key: WindowKey) -> Result<CheckedWindow> {
    let layout = batch.desktop.screen.layout()?;
    let window = require_window(&layout, key)?.clone();
    person::check_window_allowed(batch, &window)?;
    if let Some(dialog) = layout.blocking_dialog(&window) {
        return Err(window_in_the_way(batch, dialog.key, "is a modal dialog in the way"));
    }
    batch.step_window = Some(key);
    Ok(CheckedWindow { layout, window })
}

/// Checks the window that a target is in, and finds the target there.
///
/// If it is disabled, and an earlier step may be about to enable it, this waits a while for that.
pub(super) fn find_target(batch: &mut Batch, target: &Target) -> Result<(CheckedWindow, Element)> {
    let checked = match target {
        Target::Named { .. } => check_batch_window(batch)?,
        Target::Element(id) => {
            let (key, _) = batch.desktop.cache.lock().element(*id)?;
            check_window(batch, key)?
        }
    };
    let desktop = batch.desktop;
    let search =
        Search { desktop, layout: &checked.layout, window: &checked.window, deadline: &batch.deadline };
    let mut element = search.find_one(target, TreeScope::All)?;
    if element.states.disabled && batch.is_under_way() {
        desktop.wait_until(&batch.deadline.limited_to(ENABLING_TIME), || {
            element = search.find_one(target, TreeScope::All)?;
            Ok(!element.states.disabled)
        })?;
    }
    Ok((checked, element))
}

/// Builds the refusal for a window that is in a step's way. `how` completes a sentence that starts with its id.
pub(super) fn window_in_the_way(batch: &Batch, window: WindowKey, how: &str) -> Refusal {
    let has_appeared = batch.is_under_way() && !batch.window.is_known(window);
    let reason = if has_appeared { Reason::WindowAppeared } else { Reason::TargetOccluded };
    reason.because(format!("{} {how}", batch.desktop.window_id(window)))
}

/// Refuses if an earlier step has brought a window to the front that the agent does not know of.
fn check_nothing_appeared(batch: &Batch, layout: &Layout) -> Result<()> {
    if let Some(active) = layout.active
        && batch.is_under_way()
        && !batch.window.is_known(active)
    {
        return Err(window_in_the_way(batch, active, "has come to the front"));
    }
    Ok(())
}
