//! What a session has been shown: the ids by which it knows windows and elements, and its recent observations.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use handrail_contract::Reason;
use handrail_core::{ElementId, ObservationId, WindowId};
use handrail_desktop::tree_text::TreeText;
use handrail_desktop::{Element, Identity, Layout, Result, Viewport, WindowKey};

/// How many element ids a session keeps before it forgets old ones. A browser's window shows page after page.
const ELEMENT_IDS_KEPT: usize = 4_096;
/// An element keeps its id, however many there are, if it was in one of this many latest lists of elements.
const LISTINGS_KEPT: u64 = 16;

/// What is remembered of a delivered observation, so that an act can be checked against it.
pub struct ObservationRecord {
    pub id: ObservationId,
    /// When reading the screen began.
    pub taken: Instant,
    /// How long reading the screen took.
    pub took: Duration,
    pub layout: Layout,
    pub view: Viewport,
    /// The window pictured, if not the whole desktop.
    pub window: Option<WindowKey>,
    pub max_size: Option<u32>,
    /// It has a picture that later points can refer to.
    pub is_picture: bool,
    /// The elements of [`Self::tree_window`] that were on screen.
    pub elements: Vec<Element>,
    /// The window's visible tree, if that is what was delivered.
    pub tree: Option<TreeText>,
}

impl ObservationRecord {
    /// Returns the window whose tree was read: the pictured one, or else the active one.
    pub fn tree_window(&self) -> Option<WindowKey> {
        self.window.or(self.layout.active)
    }
}

/// Input that may have moved the keyboard focus, which no step has checked since.
pub(crate) struct PendingFocusChange {
    pub sent: Instant,
    /// The element that had the focus before.
    pub previous: Option<Identity>,
}

/// How much some input can change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputKind {
    /// Moving the pointer, scrolling, or moving the focus.
    Motion,
    /// A click, a key or a call, to which an application may react in any way.
    Press,
}

/// An element that has an id.
struct KnownElement {
    window: WindowKey,
    identity: Identity,
    /// The number of the last list of elements that it was in.
    last_listing: u64,
}

/// One session's ids and recent observations.
#[derive(Default)]
pub(crate) struct SessionCache {
    window_ids: HashMap<WindowKey, WindowId>,
    last_window_id: u64,
    /// The number tells apart elements that have the same identity, by their order in the tree.
    element_ids: HashMap<(WindowKey, Identity, usize), ElementId>,
    elements: HashMap<ElementId, KnownElement>,
    last_element_id: u64,
    /// How many lists of elements have been given ids.
    listings: u64,
    /// The element that had the focus when a step last looked.
    pub focus: Option<Identity>,
    pub pending_focus_change: Option<PendingFocusChange>,
    /// The windows that have been seen to show a web page.
    pub windows_with_pages: HashSet<WindowKey>,
    /// When the screen was last found to have settled after input.
    pub settled_at: Option<Instant>,
    last_input: Option<Instant>,
    last_press: Option<Instant>,
    /// Oldest first.
    pub observations: Vec<Arc<ObservationRecord>>,
}

impl SessionCache {
    /// Records that input has just been sent or handled.
    pub fn record_input(&mut self, kind: InputKind) {
        self.last_input = Some(Instant::now());
        if kind == InputKind::Press {
            self.last_press = self.last_input;
        }
    }

    /// Returns when the last click, key or call was sent, even if the screen has settled since.
    pub fn last_press(&self) -> Option<Instant> {
        self.last_press
    }

    /// Whether a click, a key or a call was sent within this time, even if the screen has settled since.
    pub fn has_press_within(&self, time: Duration) -> bool {
        self.last_press.is_some_and(|sent| sent.elapsed() < time)
    }

    /// Returns the time of the last input that could change at least this much, unless the screen has settled since.
    pub fn last_input(&self, at_least: InputKind) -> Option<Instant> {
        let last = if at_least == InputKind::Press { self.last_press } else { self.last_input };
        if last > self.settled_at { last } else { None }
    }

    /// Returns the window's id, and gives it one if it has none.
    pub fn window_id(&mut self, key: WindowKey) -> WindowId {
        *self.window_ids.entry(key).or_insert_with(|| {
            self.last_window_id += 1;
            WindowId(self.last_window_id)
        })
    }

    /// Returns the window that has this id.
    pub fn window_key(&self, id: WindowId) -> Result<WindowKey> {
        match self.window_ids.iter().find(|(_, known)| **known == id) {
            Some((key, _)) => Ok(*key),
            None => Err(Reason::TargetMissing.because(format!("there is no window {id}"))),
        }
    }

    /// Returns the ids of a window's elements, and gives one to each that has none.
    pub fn element_ids<'e>(
        &mut self,
        window: WindowKey,
        elements: impl IntoIterator<Item = &'e Element>,
    ) -> Vec<ElementId> {
        self.listings += 1;
        let mut counts: HashMap<Identity, usize> = HashMap::new();
        let mut ids = Vec::new();
        for element in elements {
            let identity = element.identity();
            let count = counts.entry(identity.clone()).or_default();
            let id = *self.element_ids.entry((window, identity.clone(), *count)).or_insert_with(|| {
                self.last_element_id += 1;
                ElementId(self.last_element_id)
            });
            self.elements.insert(id, KnownElement { window, identity, last_listing: self.listings });
            ids.push(id);
            *count += 1;
        }
        if self.elements.len() > ELEMENT_IDS_KEPT {
            let listings = self.listings;
            self.retain_elements(|element| element.last_listing + LISTINGS_KEPT > listings);
        }
        ids
    }

    /// Returns the window and the identity of the element that has this id.
    pub fn element(&self, id: ElementId) -> Result<(WindowKey, Identity)> {
        match self.elements.get(&id) {
            Some(element) => Ok((element.window, element.identity.clone())),
            None => Err(Reason::TargetMissing.because(format!("there is no element {id}"))),
        }
    }

    /// Forgets the windows that are not in the layout, and their elements.
    ///
    /// An id is never given twice, so a forgotten one can only be refused, and never mistaken for another.
    pub fn forget_closed_windows(&mut self, layout: &Layout) {
        let before = self.window_ids.len();
        self.window_ids.retain(|key, _| layout.window(*key).is_some());
        if self.window_ids.len() < before {
            self.windows_with_pages.retain(|window| self.window_ids.contains_key(window));
            self.retain_elements(|element| layout.window(element.window).is_some());
        }
    }

    /// Forgets the id of every element that `keep` rejects.
    fn retain_elements(&mut self, keep: impl Fn(&KnownElement) -> bool) {
        self.elements.retain(|_, element| keep(element));
        self.element_ids.retain(|_, id| self.elements.contains_key(id));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn page_after_page_keeps_the_ids_bounded_and_those_in_sight_unchanged() {
        let mut cache = SessionCache::default();
        let window = WindowKey { handle: 1, pid: 1, started: 0 };
        let named = |name: String| Element { name, ..Element::default() };
        let mut lists = Vec::new();
        for page in 0..200 {
            let mut elements = vec![named("Back".into())];
            elements.extend((0..100).map(|link| named(format!("Link {page}-{link}"))));
            lists.push(cache.element_ids(window, &elements));
            assert!(cache.elements.len() <= ELEMENT_IDS_KEPT && cache.element_ids.len() <= ELEMENT_IDS_KEPT);
        }
        assert_eq!(lists[0][0], lists[199][0]);
        assert!(cache.element(lists[190][1]).is_ok());
        assert_eq!(cache.element(lists[0][1]).unwrap_err().reason, Reason::TargetMissing);
    }
}
