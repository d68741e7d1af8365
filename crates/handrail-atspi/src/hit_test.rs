//! Asking an application what a click at a point would reach.
//!
//! Only web pages and GTK 4 are asked. GTK 3 and Qt answer with the first child whose rectangle holds the point,
//! whatever lies over it, which says less than their trees do.

use atspi::Role;
use futures_util::future::join_all;
use handrail_desktop::{AppSpace, Cover, Element, Handle, Hit, Point, Rect, Role as TreeRole};

use crate::apps::Toolkit;
use crate::calls::{CallContext, MAX_NESTING};
use crate::coordinates::CoordinateSpace;
use crate::dbus::TEXT;
use crate::{chromium, firefox, gtk3_overlays, node, web};

/// How many of an element's characters are located, to find its lines.
const CHARACTERS_LOCATED: i32 = 5;
/// How many of a cover's children are offered as names for it.
const CHILDREN_NAMED: usize = 8;

/// Returns what a click at `point` would reach, as it relates to `target`.
pub(crate) async fn hit_test(calls: &CallContext<'_>, target: &Element, point: Point, on_popup: bool) -> Hit {
    let toolkit = calls.apps.toolkit(&target.handle.app);
    // A browser's own popups, such as the list of a drop-down, are not part of the page.
    let is_in_page = matches!(toolkit, Toolkit::Chromium | Toolkit::Firefox) && target.in_page && !on_popup;
    let space = CoordinateSpace::of(target, toolkit);
    if toolkit == Toolkit::Gtk3 && !target.in_popup {
        return gtk3_overlays::find_cover(calls, &target.handle, point, space)
            .await
            .map_or(Hit::Unknown, Hit::Other);
    }
    if !is_in_page && toolkit != Toolkit::Gtk4 {
        return Hit::Unknown;
    }
    // Firefox takes the point in the monitor's own pixels, whatever it counts its positions in.
    let scale = if toolkit == Toolkit::Firefox { 1.0 } else { space.scale };
    let point = AppSpace { scale, ..target.app_space }.to_app(point);
    let ancestors = calls.ancestors(&target.handle).await;
    let root = if is_in_page {
        find_page(calls, &ancestors).await
    } else {
        find_surface(calls, &ancestors, on_popup).await
    };
    let Some(root) = root else { return Hit::Unknown };

    let found = match toolkit {
        Toolkit::Chromium => {
            let lineage = ancestors.iter().chain([&target.handle]);
            match chromium::ask_page_at(calls, root, lineage, point).await {
                Some(found) => Some(found),
                None => chromium::hit_test_near(calls, root, &ancestors, point).await,
            }
        }
        Toolkit::Firefox => {
            firefox::ask_until_answered(calls, async || find_deepest(calls, root, point, space).await).await
        }
        _ => find_deepest(calls, root, point, space).await,
    };
    let hit = match found {
        Some(found) => classify(calls, target, &ancestors, found, space).await,
        None if is_in_page => Hit::Other(Cover::default()),
        None => Hit::Unknown,
    };
    if hit == Hit::Target
        && toolkit == Toolkit::Firefox
        && let Some(cover) =
            firefox::find_cover(calls, root, &target.handle, &ancestors, is_passive(target), point).await
    {
        let area = cover.area.map(|area| area.moved_by(space.origin()));
        return Hit::Other(Cover { handles: Vec::from_iter(cover.element), area });
    }
    hit
}

/// Whether an element is a caption or an icon, which often leaves its clicks to what holds it.
fn is_passive(element: &Element) -> bool {
    match element.role {
        TreeRole::Text | TreeRole::Label => true,
        TreeRole::Image => !element.states.clickable,
        _ => false,
    }
}

/// Returns the rectangles of some of a web element's characters, and of its labels.
pub(crate) async fn click_areas(calls: &CallContext<'_>, target: &Element) -> Vec<Rect> {
    let handle = &target.handle;
    if !target.in_page {
        return Vec::new();
    }
    let space = CoordinateSpace::of(target, calls.apps.toolkit(&handle.app));
    let count: i32 = calls.property(handle, TEXT, "CharacterCount").await.unwrap_or(0);
    let samples = count.min(CHARACTERS_LOCATED);
    let locate = async |sample: i32| {
        let index = (i64::from(count) * i64::from(2 * sample + 1) / i64::from(2 * samples)) as i32;
        node::read_character_extents(calls, handle, index, space).await
    };
    let mut areas: Vec<Rect> = join_all((0..samples).map(locate)).await.into_iter().flatten().collect();
    // The characters of an element that Chromium misplaces are as far from their true places as it is.
    if let Some(extents) = target.extents
        && calls.apps.true_places.find(handle).is_some()
        && let Some(reported) = node::read_reported_extents(calls, handle, space).await
    {
        let error = Point { x: extents.x - reported.x, y: extents.y - reported.y };
        areas.iter_mut().for_each(|area| *area = area.moved_by(error));
    }
    let parent = calls.parent(handle).await;
    for label in labels_of(calls, target, parent.as_slice()).await {
        areas.extend(node::read_extents(calls, &label, space).await);
    }
    areas.retain(|area| !area.is_empty());
    areas
}

/// Returns the outermost web document among an element's ancestors. Any others are frames in it.
pub(crate) async fn find_page<'h>(calls: &CallContext<'_>, ancestors: &'h [Handle]) -> Option<&'h Handle> {
    let roles = join_all(ancestors.iter().map(|ancestor| node::read_role(calls, ancestor))).await;
    Some(&ancestors[roles.iter().rposition(|role| *role == Role::DocumentWeb)?])
}

/// Returns the GTK 4 window or popover that an element is drawn in. A window's hit test ignores its popovers.
async fn find_surface<'h>(
    calls: &CallContext<'_>,
    ancestors: &'h [Handle],
    on_popup: bool,
) -> Option<&'h Handle> {
    if !on_popup {
        return ancestors.last();
    }
    let are_surfaces =
        join_all(ancestors.iter().map(|ancestor| node::is_gtk4_surface(calls, ancestor))).await;
    Some(&ancestors[are_surfaces.iter().position(|is_surface| *is_surface)?])
}

/// Follows hit tests down from `root`, since an application may answer with only the child that holds the point.
async fn find_deepest(
    calls: &CallContext<'_>,
    root: &Handle,
    point: Point,
    space: CoordinateSpace,
) -> Option<Handle> {
    let mut found = calls.element_at(root, point, space.coord_type()).await?;
    for _ in 0..MAX_NESTING {
        match calls.element_at(&found, point, space.coord_type()).await {
            Some(deeper) if deeper != found => found = deeper,
            _ => break,
        }
    }
    Some(found)
}

/// Says how the element that was found at a point relates to the target.
async fn classify(
    calls: &CallContext<'_>,
    target: &Element,
    ancestors: &[Handle],
    found: Handle,
    space: CoordinateSpace,
) -> Hit {
    // The way up from what was found, as far as the target or an ancestor that the two share.
    let mut path = Vec::new();
    let mut junction = Some(found);
    while let Some(element) =
        junction.take_if(|element| *element != target.handle && !ancestors.contains(element))
        && path.len() < MAX_NESTING
    {
        junction = calls.parent(&element).await;
        path.push(element);
    }
    if junction.as_ref() == Some(&target.handle) {
        return match find_inner_control(calls, target, &path, space).await {
            Some(control) => {
                Hit::InnerControl(describe_cover(calls, std::slice::from_ref(control), space).await)
            }
            None => Hit::Target,
        };
    }
    if target.in_page {
        let labels = labels_of(calls, target, ancestors).await;
        if path.iter().chain(&junction).any(|element| labels.contains(element)) {
            return Hit::Target;
        }
    }
    if !path.is_empty() {
        return Hit::Other(describe_cover(calls, &path, space).await);
    }
    if is_passive(target) && ancestors.iter().take(2).any(|ancestor| Some(ancestor) == junction.as_ref()) {
        return Hit::Target;
    }
    Hit::Other(Cover::default())
}

/// Returns a control on the path that takes a click for itself, and is more than the target under another role.
async fn find_inner_control<'h>(
    calls: &CallContext<'_>,
    target: &Element,
    path: &'h [Handle],
    space: CoordinateSpace,
) -> Option<&'h Handle> {
    let holds_controls = matches!(
        target.role,
        TreeRole::Cell
            | TreeRole::Group
            | TreeRole::Link
            | TreeRole::ListItem
            | TreeRole::Row
            | TreeRole::Tab
            | TreeRole::Text
            | TreeRole::TreeItem
    );
    if !holds_controls {
        return None;
    }
    for element in path {
        let node = node::read(calls, element).await?;
        let is_control = matches!(
            node.role,
            Role::Button
                | Role::CheckBox
                | Role::ComboBox
                | Role::Entry
                | Role::Link
                | Role::RadioButton
                | Role::ToggleButton
        );
        let is_own_target = if is_control {
            node.name.trim() != target.name
        } else {
            target.in_page && is_clickable_part(calls, element, target, space).await
        };
        if is_own_target {
            return Some(element);
        }
    }
    None
}

/// Whether an element in a page's target has a click handler of its own and is only a small part of it, as an icon is.
async fn is_clickable_part(
    calls: &CallContext<'_>,
    element: &Handle,
    target: &Element,
    space: CoordinateSpace,
) -> bool {
    if !web::has_click_handler(calls, element).await {
        return false;
    }
    let area = |rect: Rect| i64::from(rect.width) * i64::from(rect.height);
    let own = node::read_extents(calls, element, space).await;
    own.zip(target.extents).is_some_and(|(own, whole)| area(own) * 2 < area(whole))
}

/// Returns the `label` elements of a web control, which pass their clicks on to it.
async fn labels_of(calls: &CallContext<'_>, target: &Element, ancestors: &[Handle]) -> Vec<Handle> {
    let mut labels = Vec::new();
    if matches!(
        target.role,
        TreeRole::CheckBox | TreeRole::Radio | TreeRole::TextBox | TreeRole::ToggleButton
    ) {
        let related = node::read_labels(calls, &target.handle).await;
        for candidate in related.iter().chain(ancestors.iter().take(2)) {
            if node::read_role(calls, candidate).await == Role::Label && !labels.contains(candidate) {
                labels.push(candidate.clone());
            }
        }
    }
    labels
}

/// Describes what is in the way. `path` starts at the element that was found, and goes on through its ancestors.
async fn describe_cover(calls: &CallContext<'_>, path: &[Handle], space: CoordinateSpace) -> Cover {
    let mut handles = path.to_vec();
    handles.extend(calls.children(&path[0]).await.into_iter().take(CHILDREN_NAMED));
    Cover { handles, area: node::read_extents(calls, &path[0], space).await }
}
