//! Completing an element of a web page, once its children have been read.

use atspi::{Role, StateSet};
use handrail_desktop::{Element, NameSource, Role as TreeRole};

use super::{clickable, editors, markup, sentences};
use crate::apps::Toolkit;
use crate::branch::Branch;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::TEXT;
use crate::node::{self, Node};
use crate::{dates, overflow, rich_text, roles, simplify};

/// An element of a web page, with what a walk has read of it.
pub(crate) struct PageElement<'a> {
    pub element: Element,
    pub node: &'a Node,
    pub states: StateSet,
    pub space: CoordinateSpace,
    /// How much of its text to read.
    pub value_chars: usize,
}

impl PageElement<'_> {
    /// Puts the element and its children together. The branch lists the element only if that tells an agent something.
    pub async fn assemble(mut self, calls: &CallContext<'_>, mut children: Vec<Branch>) -> Branch {
        let handle = self.element.handle.clone();
        let extents = self.element.extents;
        let mut reach = extents;
        let may_be_clickable = clickable::may_hide_a_control(self.node) && !self.element.states.editable;
        let (is_clickable, content, own_text) = tokio::join!(
            async { may_be_clickable && clickable::has_click_handler(calls, &handle).await },
            overflow::measure_content(calls, &self.element, &children, self.space),
            self.read_firefox_text(calls),
        );
        self.element.states.clickable = is_clickable;
        if let Some(content) = content {
            match overflow::of_page_element(calls, &self.element, self.node, self.states, content).await {
                Some(overflow) => self.element.overflow = overflow,
                None => reach = Some(reach.map_or(content, |own| own.union(content))),
            }
        }

        let is_date =
            self.node.role == Role::DateEditor || self.is_firefox_time_field(calls, &children).await;
        let inline_text = if calls.apps.toolkit(&handle.app) == Toolkit::Firefox {
            if let Some(own_text) = own_text.as_ref().filter(|_| !is_date) {
                sentences::take_own_text(&mut self.element, own_text, &mut children);
            }
            self.firefox_inline_text(own_text)
        } else {
            sentences::join_pieces(&mut children);
            self.chromium_inline_text(&children)
        };
        let descendants = children.into_iter().flat_map(|child| child.elements).collect();
        let node = self.node;
        if is_date {
            self.element.role = roles::to_tree_role(Role::DateEditor, self.states);
        }
        let mut elements = self.list_with(calls, descendants).await;
        if is_date && let Some(field) = elements.first_mut().filter(|field| field.handle == handle) {
            field.value = dates::read_value(calls, &handle, node).await;
        }
        Branch { handle, elements, was_entered: true, extents, reach, inline_text }
    }

    /// Returns the element followed by its descendants, or only those.
    async fn list_with(mut self, calls: &CallContext<'_>, mut descendants: Vec<Element>) -> Vec<Element> {
        let role = self.node.role;
        let element = &mut self.element;
        if role == Role::ListItem
            && let Some(name) = element.name.strip_prefix("• ")
        {
            element.name = name.into();
        }
        if editors::is_editor(self.node, self.states) {
            editors::show_text_as_value(calls, element, self.node, &mut descendants, self.value_chars).await;
        } else if !roles::holds_value(role) || role == Role::TableCell {
            simplify::drop_value_that_children_repeat(element, &descendants);
        }
        let is_bare = simplify::says_nothing(role, element, &descendants)
            || (role == Role::Canvas && element.name.is_empty());
        if is_bare && !clickable::list_if_clickable(calls, element, self.states, &mut descendants).await {
            return descendants;
        }
        let mut elements = simplify::merge_with_descendants(self.element, descendants);
        if elements[0].name.is_empty() && (roles::may_be_icon_only(role) || role == Role::Link) {
            markup::name_control(calls, &mut elements).await;
        }
        simplify::drop_decorations(&mut elements);
        elements
    }

    /// Whether the element is a field for a time, which Firefox gives as a group of its parts.
    async fn is_firefox_time_field(&self, calls: &CallContext<'_>, children: &[Branch]) -> bool {
        let first = children.iter().find_map(|child| child.elements.first());
        self.node.role == Role::Panel
            && calls.apps.toolkit(&self.element.handle.app) == Toolkit::Firefox
            && first.is_some_and(|part| part.role == TreeRole::SpinButton)
            && node::read_attributes(calls, &self.element.handle)
                .await
                .get("tag")
                .is_some_and(|tag| tag == "input")
    }

    /// Reads the text of a container of Firefox's, with a placeholder for each child.
    async fn read_firefox_text(&self, calls: &CallContext<'_>) -> Option<String> {
        let Self { element, node, .. } = self;
        let is_container = matches!(element.role, TreeRole::Group | TreeRole::Text)
            && !editors::is_editor(node, self.states);
        if !is_container
            || !node.implements(TEXT)
            || calls.apps.toolkit(&element.handle.app) != Toolkit::Firefox
        {
            return None;
        }
        if node.child_count == 0 && element.name.is_empty() {
            return element.value.clone();
        }
        let text: String = calls.call(&element.handle, TEXT, "GetText", &(0, -1)).await?;
        Some(rich_text::remove_padding(calls, &element.handle, text))
    }

    /// Returns the words that an element of Firefox's adds to the sentence around it.
    fn firefox_inline_text(&self, own_text: Option<String>) -> Option<String> {
        match self.node.role {
            Role::Static if self.node.child_count == 0 => own_text,
            Role::Static if self.element.name_source == NameSource::Text => Some(self.element.name.clone()),
            Role::Link | Role::Label => Some(self.element.name.clone()),
            _ => None,
        }
    }

    /// Returns the words that an element of Chromium's adds to the sentence around it.
    fn chromium_inline_text(&self, children: &[Branch]) -> Option<String> {
        match self.node.role {
            Role::Static if self.node.child_count == 0 => {
                Some(self.node.name.clone()).filter(|text| !text.contains('\n'))
            }
            Role::Label | Role::Link | Role::Section | Role::Static
                if self.element.role != TreeRole::TextBox =>
            {
                let text: String =
                    children.iter().map(|child| child.inline_text.as_deref()).collect::<Option<_>>()?;
                let is_one_sentence = children.len() == 1 || self.node.role != Role::Section;
                Some(text).filter(|text| is_one_sentence && !text.is_empty())
            }
            _ => None,
        }
    }
}
