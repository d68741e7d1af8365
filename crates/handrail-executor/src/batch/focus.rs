//! Reads a window's elements for a step's checks, and keeps track of which one has the keyboard focus.

use std::time::{Duration, Instant};

use handrail_checks::matching::require_complete;
use handrail_desktop::{
    Element, Identity, Layout, Result, TreeQuery, TreeScope, Truncation, Window, tree_text,
};

use super::context::Batch;
use crate::cache::PendingFocusChange;

/// The time limit for reading a tree for a check. It is longer than an observation's, because a timeout ends the batch.
const CHECKING_TIME: Duration = Duration::from_secs(5);
/// How long a web page gets to report a new focus.
const PAGE_FOCUS_TIME: Duration = Duration::from_millis(600);

/// Reads the elements that a window shows now, and notes which has the focus. A window without a tree has none.
pub(super) fn read_elements(batch: &Batch, layout: &Layout, window: &Window) -> Result<Vec<Element>> {
    let query = TreeQuery { scope: TreeScope::Visible, value_chars: tree_text::SHOWN_CHARS };
    let deadline = batch.deadline.limited_to(CHECKING_TIME);
    let tree = batch.desktop.accessibility.tree(layout, window, query, &deadline)?;
    batch.desktop.cache.lock().focus = focused_identity(&tree.elements);
    if tree.truncation == Some(Truncation::OutOfTime) {
        return require_complete(tree);
    }
    Ok(tree.elements)
}

/// Reads a window's elements, after waiting for a web page to report any focus change that input has caused.
///
/// A browser answers a ping before its page's tree says where a click or a key has put the focus.
pub(super) fn read_elements_after_focus_change(batch: &Batch, window: &Window) -> Result<Vec<Element>> {
    let read = || read_elements(batch, &batch.desktop.screen.layout()?, window);
    let pending = batch.desktop.cache.lock().pending_focus_change.take();
    let Some(pending) = pending else { return read() };

    let deadline = batch.deadline.limited_to(PAGE_FOCUS_TIME.saturating_sub(pending.sent.elapsed()));
    let reported = batch.desktop.poll(&deadline, || {
        let elements = read()?;
        let shows_page = elements.iter().any(|element| element.url.is_some());
        let focus = focused_identity(&elements);
        let has_moved = focus.is_some() && focus != pending.previous;
        Ok((!shows_page || has_moved).then_some(elements))
    })?;
    match reported {
        Some(elements) => Ok(elements),
        None => read(),
    }
}

/// Records that input has just been sent which may move the focus.
pub(super) fn note_possible_change(batch: &Batch) {
    let mut cache = batch.desktop.cache.lock();
    cache.pending_focus_change =
        Some(PendingFocusChange { sent: Instant::now(), previous: cache.focus.clone() });
}

/// Returns the identity of the focused element. A web page as a whole does not count.
fn focused_identity(elements: &[Element]) -> Option<Identity> {
    elements.iter().rfind(|element| element.states.focused && element.url.is_none()).map(Element::identity)
}
