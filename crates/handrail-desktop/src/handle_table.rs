//! Keeps a system's own references to elements, which a [`Handle`] can only name.

use std::collections::HashMap;

use handrail_contract::{Reason, limits};

use crate::{Handle, Result};

/// An element is acted on right after the tree that holds it is read, so only the latest are needed.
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
    /// Gives the references that it no longer keeps.
    pub(crate) fn keep(&mut self, handle: Handle, reference: T) -> Vec<T> {
        let mut unwanted = Vec::new();
        if self.newer.len() >= limits::ATTACHED_SESSIONS * limits::WHOLE_TREE_ELEMENTS {
            unwanted
                .extend(std::mem::replace(&mut self.older, std::mem::take(&mut self.newer)).into_values());
        }
        unwanted.extend(self.newer.insert(handle, reference));
        unwanted
    }

    pub fn get(&self, handle: &Handle) -> Result<T> {
        self.newer.get(handle).or(self.older.get(handle)).cloned().ok_or(Reason::TargetMissing.into())
    }
}
