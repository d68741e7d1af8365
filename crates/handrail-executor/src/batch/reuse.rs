//! Notices when a scroll gives an element to other content.
//!
//! A long list keeps only a few rows, and fills them anew as it scrolls. A row's Delete button then keeps its id and its
//! name, and deletes something else. Only the text beside it shows that, so that is read before a scroll and after it.

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Element, Handle, Identity, Result};

use super::context::Batch;

/// The elements that a batch aims at by id, and what its scrolls have done to them.
#[derive(Default)]
pub(super) struct ReuseWatch {
    /// Each element that is being watched, with its own and its neighbours' texts from before the scroll.
    watched: Vec<(Handle, Vec<String>)>,
    reused: Vec<Handle>,
}

impl ReuseWatch {
    /// Ends the comparison with the time before the last scroll, because other input may rightly change the texts.
    pub fn stop_watching(&mut self) {
        self.watched.clear();
    }
}

/// Reads the texts around `current`, and around the later steps' elements. Call it just before a scroll.
pub(super) fn watch(batch: &mut Batch, current: Option<&Element>) -> Result<()> {
    let mut identities = Vec::from_iter(current.map(Element::identity));
    for id in batch.plan.steps[batch.index + 1..].iter().flat_map(|step| step.elements()) {
        // A step whose id has been forgotten is refused in its turn.
        identities.extend(batch.desktop.cache.lock().element(id).ok().map(|(_, identity)| identity));
    }
    for identity in identities {
        if let Identity::Stable(handle) = identity
            && batch.reuse.watched.iter().all(|(known, _)| *known != handle)
        {
            let texts = batch.desktop.accessibility.texts_around(&handle, &batch.deadline)?;
            batch.reuse.watched.push((handle, texts));
        }
    }
    Ok(())
}

/// Compares the texts around the watched elements with those from before. Call it once the tree has caught up.
pub(super) fn compare(batch: &mut Batch) -> Result<()> {
    for (handle, before) in &batch.reuse.watched {
        let now = batch.desktop.accessibility.texts_around(handle, &batch.deadline)?;
        // A neighbour that has only come or gone is a row at the edge of what the list keeps.
        let has_changed = |(old, new): (&String, &String)| old != new && !old.is_empty() && !new.is_empty();
        if before.iter().zip(&now).any(has_changed) {
            batch.reuse.reused.push(handle.clone());
        }
    }
    Ok(())
}

/// Refuses an element that a scroll of this batch has given to other content.
pub(super) fn check_not_reused(batch: &Batch, element: &Element) -> Result<()> {
    if batch.reuse.reused.contains(&element.handle) { Err(row_was_reused()) } else { Ok(()) }
}

/// Builds the refusal for such an element.
pub(super) fn row_was_reused() -> Refusal {
    Reason::TargetChanged
        .because("scrolling has given the target's row to other content; find the target again")
}
