//! What a session may know of a screen of which the owner shares only some monitors.

use handrail_desktop::{Element, Layout, Rect, Window, WindowKind};

/// Cuts a layout down to the shared `areas`. Returns `None` if none of them is on the screen.
pub fn restrict_layout(mut layout: Layout, areas: &[Rect]) -> Option<Layout> {
    let whole_screen = layout.screen;
    layout.screen = areas.iter().copied().reduce(Rect::union)?.intersection(whole_screen)?;
    layout.windows.retain(|window| match window.kind {
        _ if !window.is_placed() => true,
        // A shell can span every monitor, and must still be usable. See [`restrict_elements`].
        WindowKind::Shell => pixels_within(window.surface.frame, areas) > 0,
        _ => is_shared(window, areas, whole_screen),
    });
    layout.popups.retain(|popup| pixels_within(popup.surface.frame, areas) > 0);
    layout.active = layout.active.filter(|active| layout.window(*active).is_some());
    Some(layout)
}

/// Removes from the tree of a shell's window what does not lie in the shared `areas`, unless the whole window does.
pub fn restrict_elements(elements: &mut Vec<Element>, window: &Window, areas: &[Rect]) {
    let frame = window.surface.frame;
    if window.kind == WindowKind::Shell && pixels_within(frame, areas) < pixels_within(frame, &[frame]) {
        elements.retain(|element| {
            element.bounds.is_some_and(|bounds| areas.iter().any(|area| area.encloses(bounds)))
        });
    }
}

/// Whether any pixel of a window, or of one of its application's popups, can be in a picture of the shared `areas`.
pub fn can_be_seen(layout: &Layout, window: &Window, areas: &[Rect]) -> bool {
    let shows = |frame| pixels_within(frame, areas) > 0;
    !window.is_placed()
        || shows(window.surface.frame)
        || layout.popups_of(window).any(|popup| shows(popup.surface.frame))
}

/// Whether at least nine tenths of what shows of the window is in the shared areas.
///
/// A window's title and tree are all or nothing, so nearly all of it must be shared.
fn is_shared(window: &Window, areas: &[Rect], whole_screen: Rect) -> bool {
    let shared = pixels_within(window.surface.frame, areas);
    let on_screen = pixels_within(window.surface.frame, &[whole_screen]);
    shared > 0 && shared * 10 >= on_screen * 9
}

/// Counts the pixels of `frame` that lie in each of the areas, and adds them up.
fn pixels_within(frame: Rect, areas: &[Rect]) -> i64 {
    let overlaps = areas.iter().filter_map(|area| area.intersection(frame));
    overlaps.map(|overlap| i64::from(overlap.width) * i64::from(overlap.height)).sum()
}
