//! Finding out on which sides something that scrolls has more content than it shows.
//!
//! An application's scroll bars say that. A web page has none in its tree, so there it is worked out from where the
//! content lies.

use atspi::{Role, State, StateSet};
use handrail_desktop::{Element, Handle, Overflow, Rect, Role as TreeRole};

use crate::apps::Toolkit;
use crate::branch::Branch;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::{TEXT, VALUE};
use crate::node::{self, Node};

/// Content that sticks out by no more than this is not worth a scroll.
const TOLERANCE: i32 = 4;
/// Pages put what only a screen reader is to find further to the left than this.
const FAR_LEFT: i32 = -4_000;

/// Reads in which directions a scroll bar can move.
pub(crate) async fn of_scroll_bar(calls: &CallContext<'_>, bar: &Handle, bounds: Rect) -> Option<Overflow> {
    let read = async |name| calls.property::<f64>(bar, VALUE, name).await;
    let (least, current, most) =
        tokio::join!(read("MinimumValue"), read("CurrentValue"), read("MaximumValue"));
    let (has_before, has_after) = (current? - least? >= 1.0, most? - current? >= 1.0);
    Some(if bounds.height > bounds.width {
        Overflow { above: has_before, below: has_after, ..Overflow::default() }
    } else {
        Overflow { left: has_before, right: has_after, ..Overflow::default() }
    })
}

/// Returns the rectangle around the content of a page's element. Of the children that do not show, it reads the outer two.
pub(crate) async fn measure_content(
    calls: &CallContext<'_>,
    element: &Element,
    children: &[Branch],
    space: CoordinateSpace,
) -> Option<Rect> {
    let mut places: Vec<Option<Rect>> = children.iter().map(|child| child.reach).collect();
    let mut skipped = children.iter().filter(|child| !child.was_entered);
    for child in skipped.next().into_iter().chain(skipped.next_back()) {
        places.push(node::read_extents(calls, &child.handle, space).await);
    }
    if children.is_empty() && element.role == TreeRole::TextBox && element.states.multi_line {
        let count: i32 = calls.property(&element.handle, TEXT, "CharacterCount").await?;
        for index in [0, count - 1] {
            places.push(node::read_character_extents(calls, &element.handle, index, space).await);
        }
    }
    let is_seen = |place: &Rect| place.width > 1 && place.height > 1 && place.x > FAR_LEFT;
    places.into_iter().flatten().filter(is_seen).reduce(Rect::union)
}

/// Returns the sides on which an element of a page has more content, or `None` if it does not scroll that content.
pub(crate) async fn of_page_element(
    calls: &CallContext<'_>,
    element: &Element,
    node: &Node,
    states: StateSet,
    content: Rect,
) -> Option<Overflow> {
    let view = element.extents?.grown_by(TOLERANCE);
    let overflow = Overflow {
        above: content.y < view.y,
        below: content.bottom() > view.bottom(),
        left: content.x < view.x,
        right: content.right() > view.right(),
    };
    if !overflow.any() {
        return None;
    }
    let scrolls = if node.role == Role::DocumentWeb {
        true
    } else if calls.apps.toolkit(&element.handle.app) == Toolkit::Chromium {
        calls.action_names(&element.handle).await.iter().any(|name| name == "scrollDown")
    } else {
        // Firefox offers no action for it, but lets the Tab key stop at whatever scrolls.
        let is_container = matches!(element.role, TreeRole::Group | TreeRole::List | TreeRole::Text)
            || matches!(node.role, Role::Article | Role::Dialog | Role::Form | Role::Landmark);
        element.role == TreeRole::TextBox || (is_container && states.contains(State::Focusable))
    };
    scrolls.then_some(overflow)
}
