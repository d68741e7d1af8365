//! Reads the windows and popups, with each round of requests sent before any reply is awaited.

use handrail_desktop::{Layout, Placement, Point, Popup, Rect, Result, Surface, Window, WindowKey};
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _, QueryClientIdsReply};
use x11rb::protocol::xproto::{self, AtomEnum, ConnectionExt as _, MapState, WindowClass};

use crate::display::{Display, Pending, outline, reply, reply_if_there, text, words};

pub(crate) fn read(display: &Display) -> Result<Layout> {
    display.discard_events();
    let (x, root) = (&display.x, display.root);
    let (screen, pointer, stack) = (x.get_geometry(root), x.query_pointer(root), x.query_tree(root));
    let clients = words(display.property(root, display.atoms._NET_CLIENT_LIST_STACKING))?;
    let (screen, pointer, stack) = (outline(&reply(screen)?), reply(pointer)?, reply(stack)?.children);

    let asked: Vec<_> = clients.iter().rev().map(|client| ask_window(display, *client)).collect();
    let mut windows = answers(asked)?;
    let keys: Vec<WindowKey> = windows.iter().map(|window| window.key).collect();
    for window in &mut windows {
        window.parent =
            window.parent.and_then(|parent| keys.iter().find(|it| it.handle == parent.handle)).copied();
    }

    let is_frame = |handle: xproto::Window| windows.iter().any(|it| it.surface.handle == u64::from(handle));
    let asked: Vec<_> =
        stack.iter().rev().filter(|it| !is_frame(**it)).map(|it| ask_popup(display, *it)).collect();
    let mut popups = answers(asked)?;
    popups.retain(|popup| popup.surface.frame.intersection(screen).is_some());

    let focus = display.focus_ancestry()?;
    let active = keys.into_iter().find(|key| focus.contains(&(key.handle as xproto::Window)));
    Ok(Layout {
        screen,
        windows,
        popups,
        active,
        cursor: Some(Point { x: pointer.root_x.into(), y: pointer.root_y.into() }),
    })
}

fn answers<T>(asked: Vec<impl FnOnce() -> Result<Option<T>>>) -> Result<Vec<T>> {
    asked.into_iter().filter_map(|answer| answer().transpose()).collect()
}

fn ask_window(display: &Display, client: xproto::Window) -> impl FnOnce() -> Result<Option<Window>> {
    let (x, atoms) = (&display.x, &display.atoms);
    let (size, origin) = (x.get_geometry(client), x.translate_coordinates(client, display.root, 0, 0));
    let (title, old_title) =
        (display.property(client, atoms._NET_WM_NAME), display.property(client, AtomEnum::WM_NAME));
    let class = display.property(client, AtomEnum::WM_CLASS);
    let parent = display.property(client, AtomEnum::WM_TRANSIENT_FOR);
    let state = display.property(client, atoms._NET_WM_STATE);
    let kind = display.property(client, atoms._NET_WM_WINDOW_TYPE);
    let pid = ask_pid(display, client);
    move || {
        let Some(&frame) = display.ancestry(client)?.last() else { return Ok(None) };
        let (Some(size), Some(origin), Some(frame_size)) =
            (reply_if_there(size)?, reply_if_there(origin)?, reply_if_there(x.get_geometry(frame))?)
        else {
            return Ok(None);
        };
        let (title, state) = (text(title)?, words(state)?);
        Ok(Some(Window {
            key: WindowKey { handle: client.into(), pid: pid_of(pid)?, started: 0 },
            protected: false,
            surface: Surface { handle: frame.into(), frame: outline(&frame_size) },
            content: Rect::new(
                origin.dst_x.into(),
                origin.dst_y.into(),
                size.width.into(),
                size.height.into(),
            ),
            title: if title.is_empty() { text(old_title)? } else { title },
            app: text(class)?.split('\0').rfind(|part| !part.is_empty()).unwrap_or_default().to_lowercase(),
            // The caller fills in the pid, once it has every window.
            parent: words(parent)?.first().map(|parent| WindowKey {
                handle: (*parent).into(),
                pid: 0,
                started: 0,
            }),
            modal: state.contains(&atoms._NET_WM_STATE_MODAL),
            minimized: state.contains(&atoms._NET_WM_STATE_HIDDEN),
            placement: Placement::Known,
            splash: words(kind)?.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH),
        }))
    }
}

fn ask_popup(display: &Display, window: xproto::Window) -> impl FnOnce() -> Result<Option<Popup>> {
    let attributes = display.x.get_window_attributes(window);
    move || {
        let shows = reply_if_there(attributes)?.is_some_and(|it| {
            it.map_state == MapState::VIEWABLE
                && it.override_redirect
                && it.class == WindowClass::INPUT_OUTPUT
        });
        if !shows {
            return Ok(None);
        }
        let (kind, pid) =
            (display.property(window, display.atoms._NET_WM_WINDOW_TYPE), ask_pid(display, window));
        let Some(geometry) = reply_if_there(display.x.get_geometry(window))? else { return Ok(None) };
        Ok(Some(Popup {
            protected: false,
            surface: Surface { handle: window.into(), frame: outline(&geometry) },
            pid: pid_of(pid)?,
            tooltip: words(kind)?.contains(&display.atoms._NET_WM_WINDOW_TYPE_TOOLTIP),
        }))
    }
}

/// The server's own record. `_NET_WM_PID` is only the application's claim.
fn ask_pid(display: &Display, client: xproto::Window) -> Pending<'_, QueryClientIdsReply> {
    display.x.res_query_client_ids(&[ClientIdSpec { client, mask: ClientIdMask::LOCAL_CLIENT_PID }])
}

fn pid_of(pending: Pending<'_, QueryClientIdsReply>) -> Result<u32> {
    Ok(reply_if_there(pending)?.and_then(|it| it.ids.first()?.value.first().copied()).unwrap_or(0))
}
