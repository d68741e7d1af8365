//! Finds what may lie over a GTK 3 widget, though GTK says that it is scrolled away.
//!
//! Each widget that an overlay puts on top has a GDK window of its own. So in a scrolled viewport it loses its position,
//! for the reason that [`crate::gtk3_places`] gives, and is missing from the tree.

use atspi::{Role, State};
use futures_util::future::join_all;
use handrail_desktop::{Cover, Handle, Point, Rect};

use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::TEXT;
use crate::node;

/// A container with more children than this is not taken for an overlay.
const MAX_OVERLAY_CHILDREN: usize = 6;

/// Returns a widget of unknown position that may cover `target` at a point.
pub(crate) async fn find_cover(
    calls: &CallContext<'_>,
    target: &Handle,
    point: Point,
    space: CoordinateSpace,
) -> Option<Cover> {
    let ancestors = calls.ancestors(target).await;
    let roles = join_all(ancestors.iter().map(|ancestor| node::read_role(calls, ancestor))).await;
    let viewport = roles.iter().rposition(|role| *role == Role::Viewport)?;
    let view = node::read_place(calls, ancestors.get(viewport + 1)?, space).await?;
    let mut inner = target;
    for (container, role) in ancestors[..viewport].iter().zip(roles) {
        let children = if role == Role::Panel { calls.children(container).await } else { Vec::new() };
        if children.len() <= MAX_OVERLAY_CHILDREN {
            for later in children.iter().skip_while(|child| *child != inner).skip(1) {
                if let Some(area) = possible_area(calls, later, container, view, space).await
                    && area.contains(point)
                {
                    return Some(Cover { handles: vec![later.clone()], area: Some(area) });
                }
            }
        }
        inner = container;
    }
    None
}

/// Returns all the places that a widget may take up, if it must be in `view` although GTK says that it is not.
async fn possible_area(
    calls: &CallContext<'_>,
    widget: &Handle,
    container: &Handle,
    view: Rect,
    space: CoordinateSpace,
) -> Option<Rect> {
    let states = node::read_states(calls, widget).await?;
    if !states.contains(State::Visible) || states.contains(State::Showing) {
        return None;
    }
    // Its size is reported all the same.
    let Rect { width, height, .. } = node::read_extents(calls, widget, space).await?;
    let around = node::read_place(calls, container, space).await?;
    let must_be_in_view = view.encloses(around) || height >= around.height;
    if width.min(height) <= 1 || !must_be_in_view {
        return None;
    }
    match read_text_area(calls, widget, space).await {
        Some(text) => {
            Rect::from_corners(text.right() - width, text.bottom() - height, text.x + width, text.y + height)
                .intersection(around)
        }
        None => Some(around),
    }
}

/// Reads the rectangle from a widget's first character to its last, which GTK reports wherever the widget is.
async fn read_text_area(calls: &CallContext<'_>, widget: &Handle, space: CoordinateSpace) -> Option<Rect> {
    let count: i32 = calls.property(widget, TEXT, "CharacterCount").await.filter(|count| *count > 0)?;
    let first = node::read_character_extents(calls, widget, 0, space).await?;
    Some(first.union(node::read_character_extents(calls, widget, count - 1, space).await?))
}
