//! Takes one observation: for the `computer_observe` tool, and for every reply that carries one.

mod cells;
mod describe;
mod fold;
mod options;
mod snapshot;
mod summaries;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use handrail_contract::{Observation, Reason, limits};
use handrail_core::plan::Target;
use handrail_core::{ElementId, ObservationId};
use handrail_desktop::tree_text::TreeText;
use handrail_desktop::{Deadline, Element, Layout, Result, TreeScope, WindowKey};
use sha2::{Digest as _, Sha256};

use self::describe::describe_tree;
pub(crate) use self::describe::summarise_windows;
pub use self::options::ObserveOptions;
pub(crate) use self::options::check_max_size;
use self::snapshot::Snapshot;
pub(crate) use self::snapshot::take_picture;
use crate::cache::ObservationRecord;
use crate::desktop::{Desktop, require_window};
use crate::find::{Query, Search};
use crate::ports::Lease;
use crate::screen_policy::check_screen;

/// Takes one observation, and delivers it if the lease still stands.
pub fn observe(desktop: &Desktop, lease: &dyn Lease, options: &ObserveOptions) -> Result<Observation> {
    let deadline = lease.deadline(limits::BATCH_DEFAULT);
    if desktop.observing.is_locked() {
        // Callers that queue give way to other work, such as a Stop. The thread ends with this observation.
        handrail_os::lower_thread_priority();
    }
    let _observing = desktop.observing.try_lock_until(deadline.at).ok_or(Reason::Timeout)?;
    lease.check()?;
    check_screen(desktop, lease, &deadline)?;

    let mut snapshot = snapshot::take_settled(desktop, options, &deadline)?;
    if snapshot.settled && options.settling.is_some() {
        desktop.cache.lock().settled_at = Some(snapshot.taken);
    }
    let tree = describe_tree(desktop, &snapshot, options);
    let mut observation = build_reply(desktop, &snapshot);
    let tree_window = snapshot.window.or(snapshot.layout.active);
    observation.tree = tree.as_ref().map(|tree| render_tree(tree, tree_window, options));
    if let Some((id, range)) = options.read {
        let element = find_by_id(desktop, &snapshot.layout, id, &deadline)?;
        match range {
            Some(range) => observation.cells = Some(desktop.accessibility.cells(&element, range, &deadline)?),
            None if element.sentence.is_some() => observation.text = element.sentence,
            None => observation.text = Some(desktop.accessibility.text(&element, &deadline)?),
        }
    }

    // The screen may have changed while it was read.
    check_screen(desktop, lease, &deadline)?;
    let id = ObservationId(observation.id.clone());
    let png = snapshot.png.take();
    let record = ObservationRecord {
        id: id.clone(),
        taken: snapshot.taken,
        took: snapshot.took,
        elements: elements_to_remember(&mut snapshot),
        layout: snapshot.layout,
        view: snapshot.view,
        window: snapshot.window,
        max_size: options.max_size,
        tree: if options.has_plain_tree() { tree } else { None },
        is_picture: png.is_some() && !options.is_aside,
    };
    deliver(desktop, lease, record, options.previous.as_ref().map(|previous| &previous.id))?;
    if let Some(png) = png {
        lease.keep_evidence(&id, &png);
    }
    Ok(observation)
}

/// Builds an observation with a new id and the snapshot's picture and windows.
fn build_reply(desktop: &Desktop, snapshot: &Snapshot) -> Observation {
    let mut observation = Observation::default();
    observation.id = handrail_os::random_id("o", 8);
    [observation.width, observation.height] = snapshot.view.size;
    observation.settled = snapshot.settled;
    observation.cursor = snapshot.layout.cursor.map(|point| snapshot.view.to_picture(point));
    observation.windows = summarise_windows(desktop, &snapshot.layout, snapshot.view);
    observation.window = snapshot.window.map(|key| desktop.window_id(key).to_string());
    if let Some(png) = &snapshot.png {
        observation.sha256 = Some(hex::encode(Sha256::digest(png)));
        observation.image = Some(BASE64_STANDARD.encode(png));
    }
    observation
}

/// Renders a tree: as a difference from the previous observation's where that is possible and shorter, or else whole.
fn render_tree(tree: &TreeText, window: Option<WindowKey>, options: &ObserveOptions) -> String {
    if let Some(previous) = &options.previous
        && let Some(previous_tree) = &previous.tree
        && options.has_plain_tree()
        && previous.tree_window() == window
    {
        return tree.render_or_diff(previous_tree, &previous.id.0);
    }
    tree.render()
}

/// Finds the element that has this id, on screen or off.
fn find_by_id(desktop: &Desktop, layout: &Layout, id: ElementId, deadline: &Deadline) -> Result<Element> {
    let (key, _) = desktop.cache.lock().element(id)?;
    let window = require_window(layout, key)?;
    let search = Search { desktop, layout, window, deadline };
    Ok(search.find_one(Query::Target(&Target::Element(id)), TreeScope::All)?.element)
}

/// Takes from a snapshot the elements that were on screen, without their values, which checking a point does not need.
fn elements_to_remember(snapshot: &mut Snapshot) -> Vec<Element> {
    let mut elements = snapshot.tree.take().unwrap_or_default().elements;
    elements.retain(|element| element.bounds.is_some());
    for element in &mut elements {
        element.value = None;
    }
    elements
}

/// Makes an observation one that can be acted on. The lease is checked once more, so that no frame leaves after a Stop.
fn deliver(
    desktop: &Desktop,
    lease: &dyn Lease,
    record: ObservationRecord,
    keeping: Option<&ObservationId>,
) -> Result<()> {
    let mut cache = desktop.cache.lock();
    let usable = lease.deliver(&record.id, keeping)?;
    cache.observations.retain(|kept| usable.contains(&kept.id));
    cache.forget_closed_windows(&record.layout);
    cache.observations.push(Arc::new(record));
    Ok(())
}
