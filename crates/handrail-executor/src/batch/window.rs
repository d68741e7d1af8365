//! The checks on a window before a step is sent to it, and finding the step's target there.

use std::time::{Duration, Instant};

use handrail_checks::matching::is_caption;
use handrail_contract::{Reason, Refusal};
use handrail_core::Resource;
use handrail_core::plan::Target;
use handrail_desktop::{DrainStatus, Element, Layout, Result, TreeScope, Window, WindowKey};

use super::context::Batch;
use super::{closed_dialog, person, reuse};
use crate::desktop::require_window;
use crate::find::{Found, Query, Search};
use crate::pacing;

/// How long an application gets to answer a ping. One that does not is sent nothing, since Stop could not reach its queue.
const RESPONSE_TIME: Duration = Duration::from_secs(2);
/// How long to wait for a control to appear or become enabled, as after a transition or a check of what was entered.
pub(super) const ENABLING_TIME: Duration = Duration::from_millis(1_500);
/// The pause between two looks for such a control.
pub(super) const RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// A screen on which nothing has been drawn for this long is taken to have stopped changing.
const STILL_TIME: Duration = Duration::from_millis(150);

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
///
/// Its tree then shows the result of all earlier steps.
pub(super) fn check_window(batch: &mut Batch, key: WindowKey) -> Result<CheckedWindow> {
    if !batch.step_has_desktop {
        person::wait_in_queue(batch, Resource::Window(key.handle))?;
    }
    let status = batch.desktop.screen.drain(Some(key), &batch.deadline.limited_to(RESPONSE_TIME))?;
    if status == DrainStatus::Pending {
        return Err(
            Reason::AppUnresponsive.because(format!("{} does not answer", batch.desktop.window_id(key)))
        );
    }
    if batch.desktop.shows_page(key) {
        let layout = batch.desktop.screen.layout()?;
        // The step may be meant for the browser's own controls, so a page that does not answer is no reason to refuse it.
        pacing::wait_for_tree(batch.desktop, require_window(&layout, key)?, &batch.deadline);
    }
    check_window_without_ping(batch, key)
}

/// Checks a window as [`check_window`] does, but accepts a frozen application, on which the window manager can still act.
pub(super) fn check_window_without_ping(batch: &mut Batch, key: WindowKey) -> Result<CheckedWindow> {
    let layout = batch.desktop.screen.layout()?;
    let window = require_window(&layout, key)?.clone();
    person::check_window_allowed(batch, &layout, &window)?;
    if let Some(dialog) = layout.blocking_dialog(&window) {
        return Err(window_in_the_way(batch, dialog.key, "is a modal dialog in the way"));
    }
    batch.step_window = Some(key);
    batch.surroundings.window = Some(window.clone());
    Ok(CheckedWindow { layout, window })
}

/// Checks the window that a query is about, and finds its element there.
///
/// If an earlier step may be about to show or enable it, this waits a while for that.
pub(super) fn find_element(batch: &mut Batch, query: Query) -> Result<(CheckedWindow, Found)> {
    let patience = batch.deadline.limited_to(ENABLING_TIME);
    let began = Instant::now();
    loop {
        let checked = check_window_of(batch, query)?;
        let desktop = batch.desktop;
        let search =
            Search { desktop, layout: &checked.layout, window: &checked.window, deadline: &batch.deadline };
        let found = search.find_one(query, TreeScope::All);
        if let Ok(found) = &found
            && pacing::wait_for_refresh(desktop, &checked.window, &found.element, &batch.deadline)
        {
            continue;
        }
        let may_change = match &found {
            Ok(found) => found.element.states.disabled && follows_input(batch),
            Err(refusal) => refusal.reason == Reason::TargetMissing && may_still_change(batch, began),
        };
        if !may_change || !patience.sleep(RETRY_INTERVAL) {
            let found = found?;
            if let Query::Target(target) = query {
                closed_dialog::check_name_is_for_parent(batch, &checked.layout, target)?;
            }
            batch.surroundings.elements = found.on_screen.as_slice().into();
            closed_dialog::remember(batch, checked.window.key, &found);
            reuse::compare(batch)?;
            if !query.is_by_name() {
                reuse::check_not_reused(batch, &found.element)?;
            }
            return Ok((checked, found));
        }
    }
}

/// Checks the window that a target is in, and finds the control that it means. See [`find_element`].
pub(super) fn find_target(batch: &mut Batch, target: &Target) -> Result<(CheckedWindow, Element)> {
    let (checked, found) = find_element(batch, Query::Target(target))?;
    if matches!(target, Target::Named { role: None, .. }) && is_caption(&found.element) {
        // A control's label can be on screen while the control itself is just below the edge.
        let search = Search {
            desktop: batch.desktop,
            layout: &checked.layout,
            window: &checked.window,
            deadline: &batch.deadline,
        };
        if let Ok(mut matches) = search.find_all(Query::Target(target), TreeScope::All)
            && matches.len() == 1
        {
            return Ok((checked, matches.remove(0)));
        }
    }
    Ok((checked, found.element))
}

/// Returns the window that a query is about, without checking it. Returns `None` if the batch has none.
pub(super) fn window_of(batch: &Batch, query: Query) -> Result<Option<WindowKey>> {
    Ok(match query {
        Query::Target(Target::Element(id)) => Some(batch.desktop.cache.lock().element(*id)?.0),
        Query::Target(Target::Named { .. }) => {
            batch.window.current(&batch.desktop.screen.layout()?, batch.is_under_way())
        }
        Query::Again(_) => batch.step_window,
    })
}

/// Whether something that is not as wanted is worth another look: the screen is changing, or an earlier step may change it.
pub(super) fn may_still_change(batch: &Batch, since: Instant) -> bool {
    !batch.desktop.drawn_lately(Instant::now(), STILL_TIME).is_empty()
        || (follows_input(batch) && since.elapsed() < STILL_TIME * 2)
}

/// Whether the application may still be reacting to an earlier step: one of this batch, or of an act that has only just run.
fn follows_input(batch: &Batch) -> bool {
    batch.is_under_way() || batch.desktop.cache.lock().has_press_within(ENABLING_TIME)
}

/// Checks the window that a query is about.
fn check_window_of(batch: &mut Batch, query: Query) -> Result<CheckedWindow> {
    if !query.is_by_name()
        && let Some(key) = window_of(batch, query)?
    {
        return check_window(batch, key);
    }
    check_batch_window(batch)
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
