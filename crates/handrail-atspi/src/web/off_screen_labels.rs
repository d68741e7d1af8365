//! Locating a page's unnamed fields that are off screen, so that they too can be named after the labels beside them.

use futures_util::future::join_all;
use handrail_desktop::{Element, needs_label};

use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::node;

/// How many elements before and after such a field are located with it.
const NEIGHBOURS: usize = 4;

/// Fills in the extents of each such field and of the elements around it.
pub(crate) async fn locate_off_screen_fields(calls: &CallContext<'_>, elements: &mut [Element]) {
    let mut is_wanted = vec![false; elements.len()];
    for (index, element) in elements.iter().enumerate() {
        if element.in_page && element.bounds.is_none() && needs_label(element) {
            is_wanted[index.saturating_sub(NEIGHBOURS)..elements.len().min(index + NEIGHBOURS + 1)]
                .fill(true);
        }
    }
    let locate = async |element: &mut Element| {
        let space = CoordinateSpace::of(element, calls.apps.toolkit(&element.handle.app));
        element.extents =
            node::read_extents(calls, &element.handle, space).await.filter(|extents| !extents.is_empty());
    };
    let wanted = elements
        .iter_mut()
        .zip(is_wanted)
        .filter(|(element, is_wanted)| *is_wanted && element.extents.is_none());
    join_all(wanted.map(|(element, _)| locate(element))).await;
}
