//! What a session has been shown: the ids that it knows things by, and its recent observations.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use handrail_contract::Reason;
use handrail_core::{ElementId, ObservationId, WindowId};
use handrail_desktop::tree_text::TreeText;
use handrail_desktop::{Element, Identity, Layout, Viewport, WindowKey};

use crate::Result;

/// An observation, as the host remembers it.
pub struct ObservationRecord {
    pub id: ObservationId,
    pub taken: Instant,
    /// To read the screen.
    pub took: std::time::Duration,
    pub layout: Layout,
    pub view: Viewport,
    /// The window pictured, if not the whole desktop.
    pub window: Option<WindowKey>,
    pub max_size: Option<u32>,
    /// A vendor's calls can aim by it.
    pub is_picture: bool,
    /// Of [`Self::tree_window`].
    pub elements: Vec<Element>,
    /// The window's visible tree, if that is what was given.
    pub tree: Option<TreeText>,
}

impl ObservationRecord {
    pub fn tree_window(&self) -> Option<WindowKey> {
        self.window.or(self.layout.active)
    }
}

#[derive(Default)]
pub(crate) struct SessionCache {
    windows: HashMap<WindowKey, WindowId>,
    windows_named: u64,
    /// Elements that one description fits are told apart by their order.
    element_ids: HashMap<(WindowKey, Identity, usize), ElementId>,
    elements: HashMap<ElementId, (WindowKey, Identity)>,
    elements_named: u64,
    /// The element that had the focus when a step last looked.
    pub focus: Option<Identity>,
    /// When input was sent that may have moved it, and what had it before.
    pub focus_in_doubt: Option<(Instant, Option<Identity>)>,
    /// Oldest first.
    pub observations: Vec<Arc<ObservationRecord>>,
}

impl SessionCache {
    pub fn window_id(&mut self, key: WindowKey) -> WindowId {
        *self.windows.entry(key).or_insert_with(|| {
            self.windows_named += 1;
            WindowId(self.windows_named)
        })
    }

    pub fn window_key(&self, id: WindowId) -> Result<WindowKey> {
        let key = self.windows.iter().find(|(_, known)| **known == id).map(|(key, _)| *key);
        key.ok_or_else(|| Reason::TargetMissing.because(format!("there is no window {id}")))
    }

    pub fn element_ids<'e>(
        &mut self,
        window: WindowKey,
        elements: impl IntoIterator<Item = &'e Element>,
    ) -> Vec<ElementId> {
        let mut alike_before: HashMap<Identity, usize> = HashMap::new();
        let mut id_of = |element: &Element| {
            let identity = element.identity();
            let order = *alike_before.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
            *self.element_ids.entry((window, identity, order)).or_insert_with_key(|(_, identity, _)| {
                self.elements_named += 1;
                self.elements.insert(ElementId(self.elements_named), (window, identity.clone()));
                ElementId(self.elements_named)
            })
        };
        elements.into_iter().map(&mut id_of).collect()
    }

    pub fn element(&self, id: ElementId) -> Result<(WindowKey, Identity)> {
        self.elements
            .get(&id)
            .cloned()
            .ok_or_else(|| Reason::TargetMissing.because(format!("there is no element {id}")))
    }

    /// Ids are never given again, so forgetting one only turns it into "no such element".
    pub fn forget_closed_windows(&mut self, layout: &Layout) {
        let before = self.windows.len();
        self.windows.retain(|key, _| layout.window(*key).is_some());
        if self.windows.len() < before {
            self.element_ids.retain(|(window, ..), _| self.windows.contains_key(window));
            self.elements.retain(|_, (window, _)| self.windows.contains_key(window));
        }
    }

    pub fn observed(&self, id: &ObservationId) -> Option<Arc<ObservationRecord>> {
        self.observations.iter().find(|observed| observed.id == *id).cloned()
    }
}
