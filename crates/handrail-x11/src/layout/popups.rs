//! Reads the popups: the windows that no window manager handles, such as menus and tooltips.

use handrail_desktop::{Popup, Result, Surface, Window};
use x11rb::protocol::xproto::{self, ConnectionExt as _, MapState, WindowClass};

use crate::display::{Display, optional_reply, outer_rect, reply_pid, reply_words};
use crate::panel::OwnWindow;

/// A popup, with what only this crate needs to know of it.
pub(super) struct ListedPopup {
    pub popup: Popup,
    /// It is not of a kind that never has the keyboard: a tooltip, a notification, or Handrail's panel.
    pub may_take_keys: bool,
}

/// Reads the popups among the root's children, topmost first. `stack` lists those children from the bottom.
pub(super) fn read(
    display: &Display,
    stack: &[xproto::Window],
    windows: &[Window],
    window_manager: u32,
) -> Result<Vec<ListedPopup>> {
    let frame_of =
        |child: xproto::Window| windows.iter().find(|window| window.surface.handle == u64::from(child));
    let pending: Vec<_> =
        stack.iter().rev().map(|child| (*child, display.conn.get_window_attributes(*child))).collect();
    let mut popups = Vec::new();
    let mut windows_above: Vec<&Window> = Vec::new();
    for (child, attributes) in pending {
        if let Some(window) = frame_of(child) {
            windows_above.extend(window.is_shown().then_some(window));
            continue;
        }
        let Some(attributes) = optional_reply(attributes)? else { continue };
        let is_popup = attributes.map_state == MapState::VIEWABLE
            && attributes.override_redirect
            && attributes.class == WindowClass::INPUT_OUTPUT;
        if !is_popup {
            continue;
        }
        let Some(listed) = read_popup(display, child)? else { continue };
        // A tiling window manager draws its title bars and tabs in such windows, which other windows can cover.
        let frame = listed.popup.surface.frame;
        let is_covered =
            windows_above.iter().any(|window| window.surface.frame.intersection(frame).is_some());
        if !(is_covered && listed.popup.pid == window_manager) {
            popups.push(listed);
        }
    }
    Ok(popups)
}

/// Reads one popup. Returns `None` if it has gone, or is Handrail's outline, which takes no clicks.
fn read_popup(display: &Display, window: xproto::Window) -> Result<Option<ListedPopup>> {
    let atoms = &display.atoms;
    let types = display.property(window, atoms._NET_WM_WINDOW_TYPE);
    let own = display.property(window, atoms._HANDRAIL_WINDOW);
    let pid = display.request_pid(window);
    let Some(geometry) = optional_reply(display.conn.get_geometry(window))? else { return Ok(None) };
    let types = reply_words(types)?;
    let own = reply_words(own)?;
    if own == [OwnWindow::Outline as u32] {
        return Ok(None);
    }
    let popup = Popup {
        surface: Surface { handle: window.into(), frame: outer_rect(&geometry) },
        pid: reply_pid(pid)?,
        tooltip: types.contains(&atoms._NET_WM_WINDOW_TYPE_TOOLTIP),
        protected: own == [OwnWindow::Panel as u32],
    };
    let is_notification = types.contains(&atoms._NET_WM_WINDOW_TYPE_NOTIFICATION);
    Ok(Some(ListedPopup { popup, may_take_keys: !(popup.tooltip || popup.protected || is_notification) }))
}
