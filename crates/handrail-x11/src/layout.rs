//! Reads the windows and popups, with each round of requests sent before any reply is awaited.

use handrail_desktop::{Layout, Placement, Point, Popup, Rect, Result, Surface, Window, WindowKey};
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _, QueryClientIdsReply};
use x11rb::protocol::xproto::{
    self, AtomEnum, ConnectionExt as _, GetGeometryReply, GetPropertyReply, MapState,
    TranslateCoordinatesReply, WindowClass,
};

use crate::display::{Display, PendingReply, optional_reply, outer_rect, reply, reply_text, reply_words};

/// Reads the windows and popups, topmost first, with the focus and the pointer's position.
pub(crate) fn read(display: &Display) -> Result<Layout> {
    display.discard_events();
    let screen = display.conn.get_geometry(display.root);
    let pointer = display.conn.query_pointer(display.root);
    let stack = display.conn.query_tree(display.root);
    let clients = reply_words(display.property(display.root, display.atoms._NET_CLIENT_LIST_STACKING))?;
    let screen = outer_rect(&reply(screen)?);
    let pointer = reply(pointer)?;
    let stack = reply(stack)?.children;

    let windows = read_windows(display, &clients)?;
    let mut popups = read_popups(display, &stack, &windows)?;
    popups.retain(|popup| popup.surface.frame.intersection(screen).is_some());

    let focus = display.focus_ancestry()?;
    let mut keys = windows.iter().map(|window| window.key);
    let active = keys.find(|key| focus.contains(&(key.handle as xproto::Window)));
    let cursor = Some(Point { x: pointer.root_x.into(), y: pointer.root_y.into() });
    Ok(Layout { screen, windows, popups, active, cursor })
}

/// Reads the managed windows, topmost first. `clients` lists them from the bottom.
fn read_windows(display: &Display, clients: &[xproto::Window]) -> Result<Vec<Window>> {
    let pending: Vec<_> =
        clients.iter().rev().map(|client| PendingWindow::request(display, *client)).collect();
    let mut windows = Vec::new();
    for window in pending {
        windows.extend(window.receive(display)?);
    }
    let keys: Vec<WindowKey> = windows.iter().map(|window| window.key).collect();
    for window in &mut windows {
        if let Some(parent) = window.parent {
            window.parent = keys.iter().find(|key| key.handle == parent.handle).copied();
        }
    }
    Ok(windows)
}

/// Reads the popups among the root's children, topmost first. `stack` lists those children from the bottom.
fn read_popups(display: &Display, stack: &[xproto::Window], windows: &[Window]) -> Result<Vec<Popup>> {
    let is_frame =
        |child: xproto::Window| windows.iter().any(|window| window.surface.handle == u64::from(child));
    let candidates = stack.iter().rev().copied().filter(|child| !is_frame(*child));
    let pending: Vec<_> =
        candidates.map(|child| (child, display.conn.get_window_attributes(child))).collect();
    let mut popups = Vec::new();
    for (child, attributes) in pending {
        let Some(attributes) = optional_reply(attributes)? else { continue };
        if attributes.map_state == MapState::VIEWABLE
            && attributes.override_redirect
            && attributes.class == WindowClass::INPUT_OUTPUT
        {
            popups.extend(read_popup(display, child)?);
        }
    }
    Ok(popups)
}

/// Reads one popup. Returns `None` if it has gone.
fn read_popup(display: &Display, window: xproto::Window) -> Result<Option<Popup>> {
    let window_type = display.property(window, display.atoms._NET_WM_WINDOW_TYPE);
    let pid = request_pid(display, window);
    let Some(geometry) = optional_reply(display.conn.get_geometry(window))? else { return Ok(None) };
    Ok(Some(Popup {
        protected: false,
        surface: Surface { handle: window.into(), frame: outer_rect(&geometry) },
        pid: reply_pid(pid)?,
        tooltip: reply_words(window_type)?.contains(&display.atoms._NET_WM_WINDOW_TYPE_TOOLTIP),
    }))
}

/// The requests about one managed window, whose replies have not been read.
struct PendingWindow<'c> {
    client: xproto::Window,
    size: PendingReply<'c, GetGeometryReply>,
    origin: PendingReply<'c, TranslateCoordinatesReply>,
    title: PendingReply<'c, GetPropertyReply>,
    legacy_title: PendingReply<'c, GetPropertyReply>,
    class: PendingReply<'c, GetPropertyReply>,
    parent: PendingReply<'c, GetPropertyReply>,
    state: PendingReply<'c, GetPropertyReply>,
    window_type: PendingReply<'c, GetPropertyReply>,
    pid: PendingReply<'c, QueryClientIdsReply>,
}

impl<'c> PendingWindow<'c> {
    /// Sends the requests, without waiting for any reply.
    fn request(display: &'c Display, client: xproto::Window) -> Self {
        Self {
            client,
            size: display.conn.get_geometry(client),
            origin: display.conn.translate_coordinates(client, display.root, 0, 0),
            title: display.property(client, display.atoms._NET_WM_NAME),
            legacy_title: display.property(client, AtomEnum::WM_NAME),
            class: display.property(client, AtomEnum::WM_CLASS),
            parent: display.property(client, AtomEnum::WM_TRANSIENT_FOR),
            state: display.property(client, display.atoms._NET_WM_STATE),
            window_type: display.property(client, display.atoms._NET_WM_WINDOW_TYPE),
            pid: request_pid(display, client),
        }
    }

    /// Reads the replies. Returns `None` if the window has gone.
    ///
    /// The key of its parent has no pid yet: the caller fills that in once it has every window.
    fn receive(self, display: &Display) -> Result<Option<Window>> {
        let atoms = &display.atoms;
        let Some(&frame) = display.ancestry(self.client)?.last() else { return Ok(None) };
        let size = optional_reply(self.size)?;
        let origin = optional_reply(self.origin)?;
        let frame_geometry = optional_reply(display.conn.get_geometry(frame))?;
        let (Some(size), Some(origin), Some(frame_geometry)) = (size, origin, frame_geometry) else {
            return Ok(None);
        };
        let title = reply_text(self.title)?;
        let state = reply_words(self.state)?;
        let parent_key = |parent: &u32| WindowKey { handle: (*parent).into(), pid: 0, started: 0 };
        Ok(Some(Window {
            key: WindowKey { handle: self.client.into(), pid: reply_pid(self.pid)?, started: 0 },
            protected: false,
            surface: Surface { handle: frame.into(), frame: outer_rect(&frame_geometry) },
            content: Rect::new(
                origin.dst_x.into(),
                origin.dst_y.into(),
                size.width.into(),
                size.height.into(),
            ),
            title: if title.is_empty() { reply_text(self.legacy_title)? } else { title },
            app: app_name(&reply_text(self.class)?),
            parent: reply_words(self.parent)?.first().map(parent_key),
            modal: state.contains(&atoms._NET_WM_STATE_MODAL),
            minimized: state.contains(&atoms._NET_WM_STATE_HIDDEN),
            placement: Placement::Known,
            splash: reply_words(self.window_type)?.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH),
        }))
    }
}

/// Returns the application's name in lower case, which is the last part of a `WM_CLASS` property.
fn app_name(class: &str) -> String {
    class.split('\0').rfind(|part| !part.is_empty()).unwrap_or_default().to_lowercase()
}

/// Asks the server which process owns a window. `_NET_WM_PID` is not used, because it is only the application's claim.
fn request_pid(display: &Display, client: xproto::Window) -> PendingReply<'_, QueryClientIdsReply> {
    display.conn.res_query_client_ids(&[ClientIdSpec { client, mask: ClientIdMask::LOCAL_CLIENT_PID }])
}

/// Waits for the reply to [`request_pid`]. Returns 0 if the server does not know the process.
fn reply_pid(pending: PendingReply<'_, QueryClientIdsReply>) -> Result<u32> {
    Ok(optional_reply(pending)?.and_then(|reply| reply.ids.first()?.value.first().copied()).unwrap_or(0))
}
