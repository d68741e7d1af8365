//! Builds a [`Tree`] from a walk in document order, for systems whose elements need no more tidying than this.

use handrail_contract::limits;

use crate::{Deadline, Element, HandleTable, Role, Tree, Truncation};

/// The deepest nesting that is walked. It also ends a walk through an element that is its own ancestor.
const MAX_NESTING: usize = 120;

/// Collects the elements of a tree, within the limits on time and size. `T` is the system's reference to an element.
pub struct TreeBuilder<T> {
    found: Vec<(Element, T)>,
    truncation: Option<Truncation>,
    deadline: Deadline,
}

impl<T> TreeBuilder<T> {
    /// Starts an empty tree that must be finished by `deadline`.
    pub fn new(deadline: Deadline) -> Self {
        Self { found: Vec::new(), truncation: None, deadline }
    }

    /// Returns whether another element may be read, and marks the tree as truncated if not.
    ///
    /// `nesting` is that element's depth, counting the containers that are left out too.
    pub fn has_room(&mut self, nesting: usize) -> bool {
        if self.deadline.has_expired() {
            self.truncate(Truncation::OutOfTime);
        } else if self.found.len() >= limits::WHOLE_TREE_ELEMENTS || nesting > MAX_NESTING {
            self.truncate(Truncation::TooManyElements);
        }
        self.truncation.is_none()
    }

    /// Marks the tree as truncated. The first reason given is kept.
    pub fn truncate(&mut self, why: Truncation) {
        self.truncation.get_or_insert(why);
    }

    /// Adds an element, unless it would tell an agent nothing. Returns the depth that its children have.
    pub fn add(&mut self, element: Element, reference: T) -> usize {
        let has_no_text = element.name.is_empty() && element.value.as_ref().is_none_or(String::is_empty);
        let needs_text = matches!(
            element.role,
            Role::Group | Role::Text | Role::Image | Role::Window | Role::Separator | Role::ScrollBar
        );
        let repeats_parent = element.role == Role::Text
            && self
                .found
                .last()
                .is_some_and(|(last, _)| last.depth < element.depth && last.name == element.name);
        let depth = element.depth;
        if (has_no_text && needs_text) || repeats_parent {
            return depth;
        }
        self.found.push((element, reference));
        depth + 1
    }

    /// Returns whether the walk found nothing, although it was not cut short.
    pub fn is_empty(&self) -> bool {
        self.found.is_empty() && self.truncation.is_none()
    }

    /// Returns the tree, and stores the references to its elements in `handle_table`.
    pub fn finish(self, handle_table: &mut HandleTable<T>) -> Tree
    where
        T: Clone + Send + 'static,
    {
        let mut elements = Vec::with_capacity(self.found.len());
        let mut evicted = Vec::new();
        for (element, reference) in self.found {
            evicted.extend(handle_table.insert(element.handle.clone(), reference));
            elements.push(element);
        }
        // Dropping a reference can be a call into its application, which may hang.
        std::thread::spawn(move || drop(evicted));
        Tree { elements, truncation: self.truncation }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn empty_containers_and_repeated_text_are_left_out_and_a_cycle_ends() {
        let mut tree_builder = TreeBuilder::new(Deadline::after(Duration::from_secs(60)));
        let mut depth = 0;
        for (role, name) in [("group", ""), ("button", "OK"), ("text", "OK"), ("textbox", "")] {
            depth = tree_builder.add(
                Element { role: Role::from_name(role), name: name.into(), depth, ..Element::default() },
                (),
            );
        }
        assert!(tree_builder.has_room(5) && !tree_builder.has_room(500));
        let tree = tree_builder.finish(&mut Default::default());
        let listed: Vec<_> = tree.elements.iter().map(|element| (element.role, element.depth)).collect();
        assert_eq!(
            (listed, tree.truncation),
            (vec![(Role::Button, 0), (Role::TextBox, 1)], Some(Truncation::TooManyElements))
        );
    }
}
