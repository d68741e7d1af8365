//! Builds a [`Tree`] from a walk in document order, for systems whose elements need no more tidying than this.

use handrail_contract::limits;

use crate::{Deadline, Element, Role, Tree, Truncation};

/// Each element comes with the system's reference to it.
pub struct TreeBuilder<T> {
    found: Vec<(Element, T)>,
    truncation: Option<Truncation>,
    deadline: Deadline,
}

impl<T> TreeBuilder<T> {
    pub fn new(deadline: Deadline) -> Self {
        Self { found: Vec::new(), truncation: None, deadline }
    }

    /// Asked before each element is read. `nesting` counts the containers that are left out too.
    pub fn has_room(&mut self, nesting: usize) -> bool {
        // Also ends a walk through an application that is its own ancestor.
        const DEEPEST: usize = 120;
        if self.deadline.has_expired() {
            self.cut_short(Truncation::OutOfTime);
        } else if self.found.len() >= limits::WHOLE_TREE_ELEMENTS || nesting > DEEPEST {
            self.cut_short(Truncation::TooManyElements);
        }
        self.truncation.is_none()
    }

    pub fn cut_short(&mut self, why: Truncation) {
        self.truncation.get_or_insert(why);
    }

    /// Leaves out what would tell an agent nothing. Gives the depth of its children.
    pub fn add(&mut self, element: Element, reference: T) -> usize {
        let is_mute = element.name.is_empty() && element.value.as_ref().is_none_or(String::is_empty);
        let needs_words = matches!(
            element.role,
            Role::Group | Role::Text | Role::Image | Role::Window | Role::Separator | Role::ScrollBar
        );
        let repeats_parent = element.role == Role::Text
            && self
                .found
                .last()
                .is_some_and(|(last, _)| last.depth < element.depth && last.name == element.name);
        let (depth, is_listed) = (element.depth, !((is_mute && needs_words) || repeats_parent));
        self.found.extend(is_listed.then_some((element, reference)));
        depth + usize::from(is_listed)
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty() && self.truncation.is_none()
    }

    pub fn finish(self, handle_table: &mut crate::HandleTable<T>) -> Tree
    where
        T: Clone + Send + 'static,
    {
        let (elements, references): (Vec<Element>, Vec<T>) = self.found.into_iter().unzip();
        let unwanted: Vec<T> = elements
            .iter()
            .zip(references)
            .flat_map(|(element, it)| handle_table.keep(element.handle.clone(), it))
            .collect();
        // Giving one up can be a call into its application, which may hang.
        std::thread::spawn(move || drop(unwanted));
        Tree { elements, truncation: self.truncation }
    }
}

impl Element {
    /// Keeps the first `chars` of its text.
    pub fn set_value(&mut self, text: &str, chars: usize) {
        self.value = Some(text.chars().take(chars).collect());
        self.total_chars = Some(text.chars().count()).filter(|whole| *whole > chars);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn mute_containers_and_repeated_text_are_left_out_and_a_cycle_ends() {
        let (mut tree_builder, mut depth) = (TreeBuilder::new(Deadline::after(Duration::from_secs(60))), 0);
        for (role, name) in [("group", ""), ("button", "OK"), ("text", "OK"), ("textbox", "")] {
            depth = tree_builder.add(
                Element { role: Role::from_name(role), name: name.into(), depth, ..Element::default() },
                (),
            );
        }
        assert!(tree_builder.has_room(5) && !tree_builder.has_room(500));
        let tree = tree_builder.finish(&mut Default::default());
        let listed: Vec<_> = tree.elements.iter().map(|it| (it.role, it.depth)).collect();
        assert_eq!(
            (listed, tree.truncation),
            (vec![(Role::Button, 0), (Role::TextBox, 1)], Some(Truncation::TooManyElements))
        );
    }
}
