//! Whether pointer input at a point would reach what the agent aimed at.

use handrail_contract::Reason;
use handrail_desktop::{Element, Layout, Point, Result, Role, Surface, WindowKey};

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

/// Returns the control that covers `target` at a point, if there is one. Refuses a target that is no longer in the tree.
pub fn covering_control<'e>(
    elements: &'e [Element],
    target: &Element,
    point: Point,
    on_popup: bool,
) -> Result<Option<&'e Element>> {
    let index = elements.iter().position(|element| element.identity() == target.identity());
    let after_target = &elements[index.ok_or(Reason::TargetChanged)? + 1..];
    let descendants = after_target.iter().take_while(|element| element.depth > target.depth).count();
    let in_front = elements_at(&after_target[descendants..], point, on_popup);
    Ok(in_front.into_iter().rfind(|element| takes_clicks(element)))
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
    matches!(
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
    use handrail_desktop::Rect;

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
        assert_eq!(covering_control(&elements[..2], &row, POINT, false), Ok(None));
        assert_eq!(covering_control(&elements, &row, POINT, false), Ok(Some(&elements[2])));
    }
}
