//! Maps each [`Handle`] to the system's own reference to that element.

use std::collections::HashMap;

use handrail_contract::{Reason, limits};

use crate::{Handle, Result};

/// A bounded map from handles to the system's references to elements.
///
/// An element is acted on right after its tree is read, so only the latest two generations of entries are kept.
pub struct HandleTable<T> {
    newer: HashMap<Handle, T>,
    older: HashMap<Handle, T>,
}

impl<T> Default for HandleTable<T> {
    fn default() -> Self {
        Self { newer: HashMap::new(), older: HashMap::new() }
    }
}

impl<T: Clone> HandleTable<T> {
    /// Stores a reference, and returns those that it evicts or replaces.
    pub(crate) fn insert(&mut self, handle: Handle, reference: T) -> Vec<T> {
        let mut evicted = Vec::new();
        if self.newer.len() >= limits::ATTACHED_SESSIONS * limits::WHOLE_TREE_ELEMENTS {
            let full = std::mem::take(&mut self.newer);
            let oldest = std::mem::replace(&mut self.older, full);
            evicted.extend(oldest.into_values());
        }
        evicted.extend(self.newer.insert(handle, reference));
        evicted
    }

    /// Returns the reference for a handle, or fails with `target_missing`.
    pub fn get(&self, handle: &Handle) -> Result<T> {
        self.newer.get(handle).or(self.older.get(handle)).cloned().ok_or(Reason::TargetMissing.into())
    }
}
