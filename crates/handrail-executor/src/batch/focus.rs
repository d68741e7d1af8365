//! Reads a window's elements for a step's checks, and keeps track of which one has the keyboard focus.

use std::time::{Duration, Instant};

use handrail_checks::matching::require_complete;
use handrail_desktop::{Deadline, DrainStatus, Element, Layout, Result, Truncation, Window};

use super::context::Batch;
use crate::cache::PendingFocusChange;
use crate::desktop::focused_identity;

/// How long a web page gets to report a new focus.
const PAGE_FOCUS_TIME: Duration = Duration::from_millis(600);

/// Reads the elements that a window shows now, and notes which has the focus. A window without a tree has none.
pub(super) fn read_elements(batch: &Batch, layout: &Layout, window: &Window) -> Result<Vec<Element>> {
    let tree = batch.desktop.read_tree_for_check(layout, window, &batch.deadline)?;
    if tree.truncation == Some(Truncation::OutOfTime) {
        return require_complete(tree);
    }
    Ok(tree.elements)
}

/// Waits until a web page has reported any focus change that input has caused.
///
/// A browser answers a ping before its page's tree says where a click or a key has put the focus.
pub(super) fn wait_for_focus_change(batch: &Batch, window: &Window) -> Result<()> {
    let desktop = batch.desktop;
    let pending = desktop.cache.lock().pending_focus_change.take();
    let Some(pending) = pending else { return Ok(()) };
    if !desktop.shows_page(window.key) {
        return Ok(());
    }
    let deadline = batch.deadline.limited_to(PAGE_FOCUS_TIME.saturating_sub(pending.sent.elapsed()));
    desktop.wait_until(&deadline, || {
        desktop.accessibility.catch_up(window, &deadline);
        let focus = focused_identity(&read_elements(batch, &desktop.screen.layout()?, window)?);
        Ok(focus.is_some() && focus != pending.previous)
    })?;
    Ok(())
}

/// Waits until this element has the keyboard focus. Returns false if the deadline expires first.
pub(super) fn wait_until_focused(
    batch: &Batch,
    window: &Window,
    element: &Element,
    deadline: &Deadline,
) -> Result<bool> {
    let desktop = batch.desktop;
    let has_focus = desktop.wait_until(deadline, || {
        if desktop.accessibility.catch_up(window, deadline) == DrainStatus::Pending {
            return Ok(false);
        }
        if let Some(has_focus) = desktop.accessibility.has_focus(element, &batch.deadline)? {
            return Ok(has_focus);
        }
        let elements = read_elements(batch, &desktop.screen.layout()?, window)?;
        Ok(elements.iter().any(|listed| listed.states.focused && listed.identity() == element.identity()))
    })?;
    if has_focus {
        desktop.cache.lock().pending_focus_change = None;
    }
    Ok(has_focus)
}

/// Records that input has just been sent which may move the focus.
pub(super) fn note_possible_change(batch: &Batch) {
    let mut cache = batch.desktop.cache.lock();
    cache.pending_focus_change =
        Some(PendingFocusChange { sent: Instant::now(), previous: cache.focus.clone() });
}
