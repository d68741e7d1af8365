//! Finding what a person can click on a web page although it is no button or link: icons, handles, rows and words.

use atspi::{Role, State, StateSet};
use handrail_desktop::{Element, Handle, NameSource, Role as TreeRole};

use super::markup;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::ACTION;
use crate::node::{self, Node};
use crate::simplify;

/// The least and the greatest length of an icon's sides.
const ICON_SIDES: std::ops::RangeInclusive<i32> = 6..=64;
/// A container with more elements than this listens to clicks for their sake, and is no target itself.
const LARGEST_TARGET: usize = 12;

/// Whether a page may make a control of an element, without its role showing that.
pub(crate) fn may_hide_a_control(node: &Node) -> bool {
    use Role::*;
    // Chromium lists each run of text as a leaf, which has a name and cannot have a handler.
    let is_run_of_text = node.role == Static && node.child_count == 0 && !node.name.is_empty();
    !is_run_of_text
        && matches!(
            node.role,
            Article
                | Canvas
                | ColumnHeader
                | DocumentFrame
                | Heading
                | Image
                | ListItem
                | Panel
                | Paragraph
                | Section
                | Static
                | TableCell
                | TableRow
        )
}

/// Whether a page listens to clicks on this very element. Both browsers then call its first action "click".
pub(crate) async fn has_click_handler(calls: &CallContext<'_>, element: &Handle) -> bool {
    calls.call::<String>(element, ACTION, "GetName", &0).await.is_some_and(|name| name == "click")
}

/// Prepares an element that has no text of its own for the tree. Returns false if it needs no line.
///
/// An icon is listed even without a handler, since a page may listen for its clicks further up.
pub(crate) async fn list_if_clickable(
    calls: &CallContext<'_>,
    element: &mut Element,
    states: StateSet,
    descendants: &mut [Element],
) -> bool {
    let is_decoration = |inner: &&mut Element| simplify::is_icon(inner) && !inner.states.clickable;
    let mut significant = descendants.iter_mut().filter(|inner| !is_decoration(inner));
    if let (Some(only), None) = (significant.next(), significant.next())
        && only.role == TreeRole::Text
        && !element.overflow.any()
    {
        // The text is the surer target, because the handler may care only for clicks on it.
        only.states.clickable |= element.states.clickable;
        return false;
    }
    if descendants.is_empty() {
        element.states.clickable |= states.contains(State::Focusable);
    } else if descendants.len() > LARGEST_TARGET {
        element.states.clickable = false;
    }
    let mut extents = element.extents;
    if extents.is_none() && element.states.clickable && descendants.is_empty() {
        // It is off screen, and is to have the same role there as in view.
        let space = CoordinateSpace::of(element, calls.apps.toolkit(&element.handle.app));
        extents = node::read_extents(calls, &element.handle, space).await;
    }
    let is_icon = descendants.is_empty()
        && extents.is_some_and(|own| ICON_SIDES.contains(&own.width) && ICON_SIDES.contains(&own.height));
    if !(element.states.clickable || is_icon || element.overflow.any()) {
        return false;
    }
    let is_page = !markup::name_after_markup(calls, element).await;
    if is_page {
        element.states.clickable = false;
    }
    if is_icon {
        element.role = TreeRole::Image;
    } else if element.role == TreeRole::Text {
        element.role = TreeRole::Group;
    }
    if element.role == TreeRole::Group {
        element.name_source = NameSource::Markup;
    }
    element.states.clickable || element.overflow.any() || (is_icon && !element.name.is_empty())
}
