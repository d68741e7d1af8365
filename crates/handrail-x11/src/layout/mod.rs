//! Reads the layout: windows, popups, the shell's own surfaces, and which of them keys would go to.
//!
//! Each round of requests is sent before any reply is awaited.

mod keyboard;
mod popups;
mod windows;

use handrail_desktop::{
    Layout, Placement, Point, Rect, Result, ShellArea, Surface, Window, WindowKey, WindowKind,
};
use x11rb::protocol::shape::{ConnectionExt as _, SK};
use x11rb::protocol::xproto::{self, ConnectionExt as _};

pub(crate) use self::keyboard::{is_grabbed, probe_for_grab};
pub(crate) use self::windows::{Borders, read_workspace_of};
use crate::display::{Display, optional_reply, outer_rect, reply, reply_words};
use crate::watcher::EventWatcher;

/// Reads the windows and popups, topmost first, with the active window and the pointer's position.
pub(crate) fn read(display: &Display, watcher: &EventWatcher) -> Result<Layout> {
    display.discard_events();
    let screen = display.conn.get_geometry(display.root);
    let pointer = display.conn.query_pointer(display.root);
    let stack = display.conn.query_tree(display.root);
    let clients = display.property(display.root, display.atoms._NET_CLIENT_LIST_STACKING);
    let window_manager = display.window_manager_pid()?;
    let screen = outer_rect(&reply(screen)?);
    let pointer = reply(pointer)?;

    let windows = windows::read(display, &reply_words(clients)?)?;
    let mut popups = popups::read(display, &reply(stack)?.children, &windows, window_manager)?;
    popups.retain(|listed| listed.popup.surface.frame.intersection(screen).is_some());
    let mut layout = Layout {
        screen,
        windows,
        popups: popups.iter().map(|listed| listed.popup).collect(),
        cursor: Some(Point { x: pointer.root_x.into(), y: pointer.root_y.into() }),
        ..Layout::default()
    };
    add_compositor_shell(display, &mut layout, window_manager)?;
    keyboard::find_holder(display, watcher, &mut layout, &popups, window_manager)?;
    Ok(layout)
}

/// Returns the surface that a click at a point would reach, in the terms of [`read`].
pub(crate) fn surface_at(display: &Display, watcher: &EventWatcher, point: Point) -> Result<Option<Surface>> {
    let root = display.root;
    let top = reply(display.conn.translate_coordinates(root, root, point.x as i16, point.y as i16))?.child;
    let layout = read(display, watcher)?;
    let popups = layout.popups.iter().map(|popup| popup.surface);
    let mut listed = popups.chain(layout.windows.iter().map(|window| window.surface));
    if let Some(surface) = listed.find(|surface| surface.handle == u64::from(top)) {
        return Ok(Some(surface));
    }
    // A window manager takes the clicks on its shell, and on the bare desktop, through windows that draw nothing.
    let expected = layout.surface_at(point);
    let owner = expected.and_then(|surface| layout.owner_of(surface.handle));
    let is_shell_or_bare = expected.is_none() || owner.is_some_and(|window| window.kind == WindowKind::Shell);
    if is_shell_or_bare && (top == x11rb::NONE || is_window_manager_window(display, top)?) {
        return Ok(expected);
    }
    let geometry = optional_reply(display.conn.get_geometry(top))?;
    Ok(geometry.map(|geometry| Surface { handle: top.into(), frame: outer_rect(&geometry) }))
}

/// Whether a window is the window manager's own, or the overlay in which it draws as a compositor.
fn is_window_manager_window(display: &Display, window: xproto::Window) -> Result<bool> {
    Ok(display.overlay()? == Some(window) || display.pid_of(window)? == display.window_manager_pid()?)
}

/// Adds the shell's window, if the compositor draws controls of its own, as GNOME's does.
///
/// They are in no window. The compositor's overlay takes clicks where they are, and lets all others through.
fn add_compositor_shell(display: &Display, layout: &mut Layout, window_manager: u32) -> Result<()> {
    let Some(overlay) = display.overlay()? else { return Ok(()) };
    let Some(shape) = optional_reply(display.conn.shape_get_rectangles(overlay, SK::INPUT))? else {
        return Ok(());
    };
    let name = display.window_manager_name()?;
    // GNOME's takes no clicks while a window fills the screen, and is still there.
    if shape.rectangles.is_empty() && name != "gnome shell" {
        return Ok(());
    }
    let key = WindowKey { handle: display.root.into(), pid: window_manager, started: 0 };
    let shell = Window::shell(key, &name, layout.screen, Placement::Known);
    for part in shape.rectangles {
        let area = Rect::new(part.x.into(), part.y.into(), part.width.into(), part.height.into());
        layout.shell_areas.push(ShellArea { area, surface: shell.surface });
    }
    layout.windows.push(shell);
    Ok(())
}
