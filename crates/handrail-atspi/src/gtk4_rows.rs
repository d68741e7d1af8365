//! Telling which rows of a GTK 4 list are really where they say.
//!
//! A list view lays out only the rows that show. One that has been scrolled away keeps the place at which it was last
//! seen, and nothing in its states tells it from the row that is there now. Only the list's hit test does.

use atspi::Role;
use futures_util::future::join_all;
use handrail_desktop::{Element, Handle, Rect};

use crate::branch::Branch;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::node;

/// By how many pixels two rows may overlap, for their borders and for rounding.
const BORDER: i32 = 2;

/// Whether the children of an element with this role may be laid out only while they show.
pub(crate) fn is_list(role: Role) -> bool {
    matches!(role, Role::List | Role::ListBox | Role::Table | Role::TreeTable)
}

/// Takes their places from the rows that have been scrolled away, and from all that is in them.
///
/// Each of `rows` is a child of `list`. They are tested only if their places are out of order.
pub(crate) async fn forget_stale_places(
    calls: &CallContext<'_>,
    list: &Handle,
    rows: &mut [Branch],
    space: CoordinateSpace,
) {
    let place_of =
        |elements: &[Element]| elements.iter().filter_map(|element| element.bounds).reduce(Rect::union);
    let places: Vec<(usize, Rect)> =
        rows.iter().enumerate().filter_map(|(index, row)| Some((index, place_of(&row.elements)?))).collect();
    let follows = |one: Rect, next: Rect| one.bottom() <= next.y + BORDER || one.right() <= next.x + BORDER;
    if places.is_sorted_by(|(_, one), (_, next)| follows(*one, *next)) {
        return;
    }
    let verdicts =
        join_all(places.iter().map(|(index, _)| is_stale(calls, list, &rows[*index].handle, space))).await;
    for ((index, _), is_stale) in places.iter().zip(verdicts) {
        if !is_stale {
            continue;
        }
        for element in &mut rows[*index].elements {
            element.bounds = None;
            element.extents = None;
        }
    }
}

/// Whether an element is a row that has been scrolled away, or lies in one.
pub(crate) async fn is_in_stale_row(
    calls: &CallContext<'_>,
    element: &Handle,
    space: CoordinateSpace,
) -> bool {
    let mut row = element;
    for ancestor in &calls.ancestors(element).await {
        if is_list(node::read_role(calls, ancestor).await) {
            return is_stale(calls, ancestor, row, space).await;
        }
        row = ancestor;
    }
    false
}

/// Whether a list has another of its rows at the place that this one gives, or does not reach that far.
async fn is_stale(calls: &CallContext<'_>, list: &Handle, row: &Handle, space: CoordinateSpace) -> bool {
    let (own, whole) =
        tokio::join!(node::read_extents(calls, row, space), node::read_extents(calls, list, space));
    let Some((own, whole)) = own.zip(whole) else { return false };
    let Some(shown) = own.intersection(whole) else { return true };
    let point = space.to_app_space().to_app(shown.centre());
    match calls.element_at(list, point, space.coord_type()).await {
        Some(found) if found != *row && found != *list => !calls.ancestors(&found).await.contains(row),
        _ => false,
    }
}
