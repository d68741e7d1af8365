//! Whether pointer input at a point would reach what the agent aimed at.

use handrail_contract::Reason;
use handrail_desktop::{Cover, Element, Layout, Point, Rect, Result, Role, Surface, Window, WindowKey};

/// A target of which fewer pixels than this show, across or down, is scrolled before it is aimed at.
const MIN_SHOWN: i32 = 8;
/// The same in an application's popup, whose reported edges can be off by its padding.
const MIN_SHOWN_IN_POPUP: i32 = 28;
/// How far inside a target's left and right edges the last points to try are.
const EDGE_INSET: i32 = 4;
/// How far outside an element its own focus ring or shadow may be drawn.
const DECORATION_MARGIN: i32 = 8;

/// Returns the surface that an observation's picture showed at a point.
///
/// `pictured` is the window that the picture was of, if it was not of the whole desktop. Such a picture shows its
/// window even where another covers it.
pub fn surface_seen_at(seen: &Layout, pictured: Option<WindowKey>, point: Point) -> Result<Option<Surface>> {
    let Some(window) = pictured.and_then(|key| seen.window(key)) else {
        return Ok(seen.surface_at(point));
    };
    let popups = seen.popups_of(window).filter(|popup| !popup.tooltip).map(|popup| popup.surface);
    match popups.chain([window.surface]).find(|surface| surface.frame.contains(point)) {
        Some(surface) => Ok(Some(surface)),
        None => Err(Reason::TargetMissing.because("the point is outside the pictured window")),
    }
}

/// Refuses if the screen has changed its size since it was seen, or if the surface has moved or closed.
pub fn check_surface_unchanged(seen: &Layout, now: &Layout, surface: Option<Surface>) -> Result<()> {
    if now.screen != seen.screen {
        return Err(Reason::TopologyChanged.into());
    }
    if surface.is_some_and(|surface| !now.has_surface(surface)) {
        return Err(Reason::TargetChanged.because("the window at that point has moved or closed"));
    }
    Ok(())
}

/// Returns the elements at a point, from back to front. With `on_popup`, only those in a popup count.
///
/// It relies on the tree's order: toolkits list popovers, overlays and a page's dialogs after what they cover.
pub fn elements_at(elements: &[Element], point: Point, on_popup: bool) -> Vec<&Element> {
    elements
        .iter()
        .filter(|element| !element.position_unknown && (element.in_popup || !on_popup))
        .filter(|element| element.bounds.is_some_and(|bounds| bounds.contains(point)))
        .collect()
}

/// Refuses unless the element that was seen at a point is still there, with no other control over it.
///
/// Both lists come from [`elements_at`].
pub fn check_elements_unchanged(seen: &[&Element], now: &[&Element]) -> Result<()> {
    let Some(top) = seen.last() else { return Ok(()) };
    let top_control = |stack: &[&Element]| {
        stack.iter().rfind(|element| takes_clicks(element)).map(|control| control.identity())
    };
    let is_still_there = now.iter().any(|element| element.identity() == top.identity());
    if !is_still_there || top_control(seen) != top_control(now) {
        return Err(Reason::TargetChanged.because("the element seen at that point has moved or is covered"));
    }
    Ok(())
}

/// Returns the points at which to try a target that shows in `bounds`, the best first.
///
/// After the centre come the centres of `areas`, which are its lines of text and its labels, then a grid, and last its ends.
/// Text that wraps is tried only on its characters, because a hit test may go by its rectangle too.
pub fn candidate_points(target: &Element, bounds: Rect, areas: &[Rect]) -> Vec<Point> {
    let whole = target.extents.unwrap_or(bounds);
    // A link that shows an icon often has its text far outside itself.
    let wraps =
        areas.iter().any(|area| area.intersection(whole).is_some() && area.height * 3 / 2 < whole.height);
    if wraps && matches!(target.role, Role::Link | Role::Text) {
        return areas.iter().map(|area| area.centre()).filter(|point| bounds.contains(*point)).collect();
    }
    let in_grid = |[across, down]: [i32; 2]| Point {
        x: bounds.x + (i64::from(bounds.width) * i64::from(across) / 8) as i32,
        y: bounds.y + (i64::from(bounds.height) * i64::from(down) / 8) as i32,
    };
    let grid = [[1, 4], [7, 4], [4, 1], [4, 7], [1, 1], [7, 1], [1, 7], [7, 7]].map(in_grid);
    let inset = EDGE_INSET.min(bounds.width / 2);
    let edges = [bounds.x + inset, bounds.right() - 1 - inset.min(bounds.width - 1)]
        .map(|x| Point { x, ..bounds.centre() });
    let mut points = vec![bounds.centre()];
    for point in areas.iter().map(|area| area.centre()).chain(grid).chain(edges) {
        if !points.contains(&point) {
            points.push(point);
        }
    }
    points
}

/// Whether so little of an element shows that a small error in its position would matter.
pub fn is_sliver(element: &Element) -> bool {
    let (Some(shown), Some(whole)) = (element.bounds, element.extents) else { return false };
    let least = if element.in_popup && !element.in_page { MIN_SHOWN_IN_POPUP } else { MIN_SHOWN };
    shown.width < whole.width.min(least) || shown.height < whole.height.min(least)
}

/// Whether an element is a page's check box or radio button that has been shrunk to nothing, to be clicked by its label.
pub fn is_hidden_check_box(element: &Element) -> bool {
    let is_tiny = element.extents.is_some_and(|whole| whole.width.max(whole.height) <= 4);
    element.in_page && matches!(element.role, Role::CheckBox | Role::Radio) && is_tiny
}

/// Whether drawing in this area may be the element moving, and not only the element being painted where it is.
pub fn may_be_movement(element: &Element, drawn: Rect) -> bool {
    match element.bounds {
        // A page reports its positions late, so the element may be elsewhere already.
        Some(bounds) if !element.in_page => {
            bounds.intersection(drawn).is_some() && !bounds.grown_by(DECORATION_MARGIN).encloses(drawn)
        }
        _ => true,
    }
}

/// Returns the element that covers `target` at a point, going by the tree alone. It stands in for a hit test.
pub fn covering_element<'e>(
    elements: &'e [Element],
    target: &Element,
    point: Point,
    on_popup: bool,
) -> Option<&'e Element> {
    let mut in_front;
    if let Some(index) = position_of(elements, target) {
        in_front = elements_at(&elements[subtree_end(elements, index)..], point, on_popup);
        if target.cell.is_some() {
            // A table lists its headers first, and scrolls its cells under them.
            let before = elements_at(&elements[..index], point, on_popup);
            in_front.extend(before.into_iter().filter(|element| element.role == Role::ColumnHeader));
        }
    } else {
        // The target is not listed as showing, like a row that is wholly under a header. So any control may be over it.
        in_front = elements_at(elements, point, on_popup);
        in_front.retain(|element| element.role != Role::Dialog);
    }
    in_front.into_iter().rfind(|element| {
        takes_clicks(element)
            || matches!(
                element.role,
                Role::Alert | Role::ColumnHeader | Role::Image | Role::Label | Role::ScrollBar
            )
    })
}

/// Returns the listed element that best names what a hit test found in the way.
pub fn element_for_cover<'e>(elements: &'e [Element], cover: &Cover) -> Option<&'e Element> {
    cover.handles.iter().find_map(|handle| elements.iter().find(|element| element.handle == *handle))
}

/// Returns an open menu or popover of the window's that would swallow a click on `target`, as they do to close.
pub fn open_popup<'e>(
    layout: &Layout,
    window: &Window,
    elements: &'e [Element],
    target: &Element,
) -> Option<&'e Element> {
    let may_close_it = target.states.opens_menu
        || target.states.focused
        || matches!(target.role, Role::ComboBox | Role::MenuItem | Role::ToggleButton);
    if !takes_clicks(target) || may_close_it {
        return None;
    }
    let target_index = position_of(elements, target)?;
    let is_on_a_popup = |element: &Element| {
        let mut popups = layout.popups_of(window).filter(|popup| !popup.tooltip);
        element.in_popup
            && element.bounds.is_some_and(|bounds| popups.any(|popup| popup.surface.frame.encloses(bounds)))
    };
    if is_on_a_popup(target) {
        return None;
    }
    for (index, element) in elements.iter().enumerate() {
        let is_popover =
            element.states.modal && element.depth > 0 && !element.in_page && element.bounds.is_some();
        if is_popover && !(index..subtree_end(elements, index)).contains(&target_index) {
            return Some(element);
        }
        if is_on_a_popup(element) {
            // A popup's content comes right after the control that opened it.
            return if index == target_index + 1 { None } else { Some(element) };
        }
    }
    None
}

/// Returns the index of an element in a tree.
fn position_of(elements: &[Element], target: &Element) -> Option<usize> {
    elements.iter().position(|element| element.identity() == target.identity())
}

/// Returns the index after the last descendant of the element at `index`.
fn subtree_end(elements: &[Element], index: usize) -> usize {
    let descendants =
        elements[index + 1..].iter().take_while(|element| element.depth > elements[index].depth);
    index + 1 + descendants.count()
}

/// Whether the tree tells of an open menu that may be at the point. It is for desktops that do not list popups.
pub fn menu_may_cover(elements: &[Element], point: Point) -> bool {
    elements.iter().filter(|element| element.in_popup).any(|element| {
        let is_item_at_point =
            element.role == Role::MenuItem && element.bounds.is_some_and(|bounds| bounds.contains(point));
        element.position_unknown || is_item_at_point
    })
}

/// Whether an element takes a click that lands on it. Labels, pictures and containers often let one through.
fn takes_clicks(element: &Element) -> bool {
    element.states.clickable
        || matches!(
            element.role,
            Role::Button
                | Role::ToggleButton
                | Role::CheckBox
                | Role::Radio
                | Role::Link
                | Role::MenuItem
                | Role::ComboBox
                | Role::TextBox
                | Role::Dialog
        )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{element, layout, window};

    const POINT: Point = Point { x: 50, y: 50 };

    #[test]
    fn a_picture_of_one_window_shows_it_even_where_it_is_covered() {
        let front = window(1, Rect::new(0, 0, 100, 100));
        let back = window(2, Rect::new(0, 0, 200, 200));
        let seen = layout(&[&front, &back]);
        assert_eq!(surface_seen_at(&seen, None, POINT), Ok(Some(front.surface)));
        assert_eq!(surface_seen_at(&seen, Some(back.key), POINT), Ok(Some(back.surface)));
        assert!(surface_seen_at(&seen, Some(back.key), Point { x: 300, y: 300 }).is_err());
    }

    #[test]
    fn a_point_is_stale_once_its_element_is_gone_or_under_another_control() {
        let save = element(Role::Button, "Save");
        let hint = element(Role::Label, "Hint");
        let delete = element(Role::Button, "Delete");
        assert!(check_elements_unchanged(&[&save], &[&save, &hint]).is_ok());
        assert!(check_elements_unchanged(&[&save], &[&save, &delete]).is_err());
        assert!(check_elements_unchanged(&[&save], &[&delete]).is_err());
    }

    #[test]
    fn a_targets_own_descendants_do_not_cover_it() {
        let row = element(Role::Row, "Row");
        let link = Element { depth: 1, ..element(Role::Link, "More") };
        let elements = [row.clone(), link, element(Role::Dialog, "Notice")];
        assert_eq!(covering_element(&elements[..2], &row, POINT, false), None);
        assert_eq!(covering_element(&elements, &row, POINT, false), Some(&elements[2]));
    }

    #[test]
    fn a_row_that_is_not_listed_as_showing_is_covered_by_what_is() {
        let elements = [element(Role::Dialog, "Open"), element(Role::ColumnHeader, "Name")];
        let row = element(Role::Cell, "Hidden row");
        assert_eq!(covering_element(&elements, &row, POINT, false), Some(&elements[1]));
        assert_eq!(covering_element(&elements[..1], &row, POINT, false), None);
    }

    #[test]
    fn every_point_of_the_grid_is_inside_even_a_tiny_target() {
        for bounds in [Rect::new(5, 5, 1, 1), Rect::new(-20, 7, 300, 3)] {
            assert!(
                candidate_points(&Element::default(), bounds, &[])
                    .iter()
                    .all(|point| bounds.contains(*point))
            );
        }
    }

    #[test]
    fn half_a_row_is_enough_to_aim_at_except_in_a_popup() {
        let row = Element {
            bounds: Some(Rect::new(0, 16, 200, 16)),
            extents: Some(Rect::new(0, 0, 200, 32)),
            ..Element::default()
        };
        assert!(!is_sliver(&row));
        assert!(is_sliver(&Element { in_popup: true, ..row }));
    }

    #[test]
    fn painting_a_button_is_not_moving_it() {
        let button = element(Role::Button, "Save");
        assert!(!may_be_movement(&button, Rect::new(-2, -2, 104, 104)));
        assert!(!may_be_movement(&button, Rect::new(200, 0, 500, 500)));
        assert!(may_be_movement(&button, Rect::new(0, 0, 100, 130)));
    }
}
