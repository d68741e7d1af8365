//! Matching a Wayland window with its top-level element.

use atspi::Role;
use futures_util::future::join_all;
use handrail_desktop::{Layout, Placement, Point, Window};

use super::tree_window::TreeWindow;
use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::registry;
use crate::top_level::WindowRoots;

/// Finds the top-level elements of a window and of its open popups. Returns `None` if the window has no tree.
pub(crate) async fn find_window(
    calls: &CallContext<'_>,
    layout: &Layout,
    window: &Window,
) -> Option<WindowRoots> {
    let pid = window.key.pid;
    let mut reported = Vec::new();
    for root in registry::roots_of_process(calls, pid).await {
        reported.extend(TreeWindow::read_all(calls, &root, pid).await);
    }
    let top = TreeWindow::find_match(&reported, window, layout)?;

    let recently_shown = calls.apps.recently_shown(&top.handle.app);
    let recently_shown =
        join_all(recently_shown.into_iter().map(|handle| TreeWindow::read(calls, handle, pid))).await;
    let qt_menus = recently_shown.iter().flatten().filter(|shown| shown.role == Role::PopupMenu);
    // Nothing says whose a popup is, but one is only ever open on the window that is in use.
    let is_sibling_active = layout.active.is_some_and(|active| active.pid == pid && active != window.key);
    let popups = if is_sibling_active {
        Vec::new()
    } else {
        let open = reported.iter().chain(qt_menus).filter(|candidate| candidate.is_open_popup());
        open.map(|popup| popup.handle.clone()).collect()
    };
    Some(WindowRoots { top: top.handle.clone(), popups, space: coordinate_space(top, window) })
}

/// Works out how the coordinates in a window's tree become the screen's, by lining up the top left corners.
fn coordinate_space(top: &TreeWindow, window: &Window) -> CoordinateSpace {
    let (scale, corner) = match window.placement {
        Placement::Compositor { scale } => (scale, top.visible_corner(window.content.scaled(1.0 / scale))),
        _ => (1.0, Point { x: top.extents.x, y: top.extents.y }),
    };
    let to_pixels = |length: i32| (f64::from(length) * scale).round() as i32;
    let offset =
        Point { x: window.content.x - to_pixels(corner.x), y: window.content.y - to_pixels(corner.y) };
    let window_origin = if top.toolkit == Toolkit::Gtk4 { Some(offset) } else { None };
    CoordinateSpace { scale, offset, window_origin, ..CoordinateSpace::SCREEN }
}
