//! Works out where keys would go. That is the window with the focus, unless some program has grabbed the keyboard.
//!
//! X tells whether there is a grab, but not whose. Focus events name the grab's window, if it was being watched in time.
//! A menu's is often too new for that, and the topmost popup then stands for it.

use handrail_desktop::{KeyboardState, Layout, Placement, Result, Window, WindowKey};
use x11rb::protocol::xproto::{
    self, AtomEnum, ConnectionExt as _, GrabKeyboardReply, GrabMode, GrabStatus, MapState, WindowClass,
};

use super::popups::ListedPopup;
use super::windows::app_name;
use crate::display::{Display, PendingReply, optional_reply, outer_rect, reply, reply_text};
use crate::watcher::EventWatcher;

/// What `GetInputFocus` answers when keys go to whichever window is under the pointer.
const POINTER_ROOT: xproto::Window = 1;

/// Asks for a grab on a window that is not shown, which always fails, and so changes nothing.
///
/// The server looks for another client's grab first, so the cause of the failure tells whether there is one.
pub(crate) fn probe_for_grab<'d>(
    display: &'d Display,
    watcher: &EventWatcher,
) -> PendingReply<'d, GrabKeyboardReply> {
    display.conn.grab_keyboard(
        false,
        watcher.hidden_window(),
        x11rb::CURRENT_TIME,
        GrabMode::ASYNC,
        GrabMode::ASYNC,
    )
}

/// Waits for the reply to [`probe_for_grab`], and returns whether the keyboard is grabbed.
pub(crate) fn is_grabbed(probe: PendingReply<'_, GrabKeyboardReply>) -> Result<bool> {
    Ok(reply(probe)?.status == GrabStatus::ALREADY_GRABBED)
}

/// Sets a layout's active window, or else the state of its keyboard. A launcher or an overview becomes a window of it.
pub(super) fn find_holder(
    display: &Display,
    watcher: &EventWatcher,
    layout: &mut Layout,
    popups: &[ListedPopup],
    window_manager: u32,
) -> Result<()> {
    let probe = probe_for_grab(display, watcher);
    let focus = reply(display.conn.get_input_focus())?.focus;
    let ancestry = display.ancestry(focus)?;
    let has_focus = |handle: u64| ancestry.contains(&(handle as xproto::Window));
    let focused = layout.windows.iter().map(|window| window.key).find(|key| has_focus(key.handle));
    let takers = popups.iter().filter(|listed| listed.may_take_keys).map(|listed| listed.popup);
    let focused_popup = takers.clone().find(|popup| has_focus(popup.surface.handle));

    let holder = if is_grabbed(probe)? {
        layout.keyboard = KeyboardState::Grabbed;
        match watcher.grab_window(display)? {
            Some(window) if window != display.root => Some(display.pid_of(window)?),
            // Window managers and launchers grab the root. An application's menu does not.
            Some(_) => {
                let mut without_windows =
                    takers.clone().filter(|popup| layout.front_window_of(popup.pid).is_none());
                focused_popup.or(without_windows.next()).map(|popup| popup.pid)
            }
            None => focused_popup.or(takers.clone().next()).map(|popup| popup.pid),
        }
    } else if let Some(key) = focused {
        Some(key.pid)
    } else if let Some(popup) = focused_popup {
        Some(popup.pid)
    } else if display.overlay()?.is_some_and(|overlay| ancestry.contains(&overlay)) {
        Some(window_manager)
    } else {
        if reaches_no_window(display, layout, focus, window_manager)? {
            layout.keyboard = KeyboardState::Free;
        }
        None
    };
    if layout.keyboard == KeyboardState::Grabbed
        && holder.is_none_or(|pid| pid == window_manager)
        && layout.front_window_of(window_manager).is_none()
        && let Some(catcher) = find_click_catcher(display, layout, window_manager)?
    {
        let key = WindowKey { handle: catcher.into(), pid: window_manager, started: 0 };
        let overview = Window::shell(key, &display.window_manager_name()?, layout.screen, Placement::Known);
        layout.windows.insert(0, overview);
        layout.active = Some(key);
        layout.keyboard = KeyboardState::Unknown;
        return Ok(());
    }
    let Some(pid) = holder else { return Ok(()) };

    if let Some(key) = focused.filter(|key| key.pid == pid) {
        layout.active = Some(key);
    } else if let Some(window) = layout.front_window_of(pid).filter(|window| window.is_shown()) {
        layout.active = Some(window.key);
    } else if let Some(popup) =
        takers.filter(|popup| popup.pid == pid).max_by_key(|popup| popup.surface.frame.height)
    {
        let handle = popup.surface.handle;
        let class = reply_text(display.property(handle as xproto::Window, AtomEnum::WM_CLASS))?;
        let app = if pid == window_manager { display.window_manager_name()? } else { app_name(&class) };
        let key = WindowKey { handle, pid, started: 0 };
        layout.popups.retain(|other| other.surface.handle != handle);
        layout.windows.insert(0, Window::shell(key, &app, popup.surface.frame, Placement::Known));
        layout.active = Some(key);
    }
    if layout.active.is_some() {
        layout.keyboard = KeyboardState::Unknown;
    }
    Ok(())
}

/// Finds the invisible window over all others by which a window manager takes the clicks on its overview, as KWin does.
fn find_click_catcher(
    display: &Display,
    layout: &Layout,
    window_manager: u32,
) -> Result<Option<xproto::Window>> {
    let is_frame = |child: xproto::Window| {
        layout.windows.iter().any(|window| window.is_shown() && window.surface.handle == u64::from(child))
    };
    for child in reply(display.conn.query_tree(display.root))?.children.into_iter().rev() {
        if is_frame(child) {
            break;
        }
        let Some(attributes) = optional_reply(display.conn.get_window_attributes(child))? else { continue };
        if attributes.map_state != MapState::VIEWABLE || attributes.class != WindowClass::INPUT_ONLY {
            continue;
        }
        let Some(geometry) = optional_reply(display.conn.get_geometry(child))? else { continue };
        if outer_rect(&geometry).encloses(layout.screen) && display.pid_of(child)? == window_manager {
            return Ok(Some(child));
        }
    }
    Ok(None)
}

/// Whether keys reach no application while the focus is on this window, which is none of the layout's.
fn reaches_no_window(
    display: &Display,
    layout: &Layout,
    focus: xproto::Window,
    window_manager: u32,
) -> Result<bool> {
    if focus == x11rb::NONE {
        return Ok(true);
    }
    if focus == POINTER_ROOT || focus == display.root {
        return Ok(layout.cursor.is_some_and(|pointer| layout.surface_at(pointer).is_none()));
    }
    Ok(display.pid_of(focus)? == window_manager)
}
