//! Reads the windows that the window manager handles.

use handrail_desktop::{Placement, Rect, Result, Surface, Visibility, Window, WindowKey, WindowKind};
use x11rb::protocol::res::QueryClientIdsReply;
use x11rb::protocol::xproto::{
    self, AtomEnum, ConnectionExt as _, GetGeometryReply, GetPropertyReply, GetWindowAttributesReply,
    MapState, TranslateCoordinatesReply,
};

use crate::display::{Display, PendingReply, optional_reply, outer_rect, reply_pid, reply_text, reply_words};

/// The workspace number of a window that is on all of them.
const ALL_WORKSPACES: u32 = u32::MAX;

/// Reads the managed windows, topmost first. `clients` lists them from the bottom.
pub(super) fn read(display: &Display, clients: &[xproto::Window]) -> Result<Vec<Window>> {
    let current = display.property(display.root, display.atoms._NET_CURRENT_DESKTOP);
    let origins = display.property(display.root, display.atoms._NET_DESKTOP_VIEWPORT);
    let pending: Vec<_> =
        clients.iter().rev().map(|client| PendingWindow::request(display, *client)).collect();
    let workspaces =
        Workspaces { current: reply_words(current)?.first().copied(), origins: reply_words(origins)? };
    let mut windows = Vec::new();
    for window in pending {
        windows.extend(window.receive(display, &workspaces)?);
    }
    let keys: Vec<WindowKey> = windows.iter().map(|window| window.key).collect();
    for window in &mut windows {
        if let Some(parent) = window.parent {
            window.parent = keys.iter().find(|key| key.handle == parent.handle).copied();
        }
    }
    Ok(windows)
}

/// Returns the number of the workspace that a window is on, unless it is on all of them.
pub(crate) fn read_workspace_of(display: &Display, client: xproto::Window) -> Result<Option<u32>> {
    reply_workspace(display.property(client, display.atoms._NET_WM_DESKTOP))
}

/// Waits for a window's `_NET_WM_DESKTOP`. See [`read_workspace_of`].
fn reply_workspace(pending: PendingReply<'_, GetPropertyReply>) -> Result<Option<u32>> {
    Ok(reply_words(pending)?.first().copied().filter(|number| *number != ALL_WORKSPACES))
}

/// What the window manager says of its workspaces.
struct Workspaces {
    current: Option<u32>,
    /// The x and y of each. They differ where each monitor shows a workspace of its own, as in i3.
    origins: Vec<u32>,
}

impl Workspaces {
    /// Whether a window on this workspace is out of sight. Compositors keep such windows mapped, for their previews.
    fn hides(&self, workspace: Option<u32>, is_mapped: bool) -> bool {
        let (Some(workspace), Some(current)) = (workspace, self.current) else { return false };
        let origin = |number: u32| self.origins.chunks(2).nth(number as usize);
        let is_on_other_monitor =
            origin(workspace).zip(origin(current)).is_some_and(|(one, other)| one != other);
        workspace != current && !(is_mapped && is_on_other_monitor)
    }
}

/// How far a window's visible edges lie outside the part that its application draws. A shadow makes that negative.
#[derive(Clone, Copy)]
pub(crate) struct Borders {
    left: i32,
    right: i32,
    top: i32,
    bottom: i32,
}

impl Borders {
    /// Reads a window's borders. Returns `None` if neither it nor the window manager states any.
    pub fn read(display: &Display, client: xproto::Window) -> Result<Option<Self>> {
        let atoms = &display.atoms;
        Self::receive(
            display.property(client, atoms._NET_FRAME_EXTENTS),
            display.property(client, atoms._GTK_FRAME_EXTENTS),
        )
    }

    /// Waits for the widths of the window manager's decorations, and of the application's own shadow.
    fn receive(
        decorations: PendingReply<'_, GetPropertyReply>,
        shadow: PendingReply<'_, GetPropertyReply>,
    ) -> Result<Option<Self>> {
        let to_sides = |words: Vec<u32>| {
            <[u32; 4]>::try_from(words).ok().map(|sides| sides.map(|side| side.min(1_000) as i32))
        };
        let decorations = to_sides(reply_words(decorations)?);
        let shadow = to_sides(reply_words(shadow)?).map(|sides| sides.map(|side| -side));
        Ok(shadow.or(decorations).map(|[left, right, top, bottom]| Self { left, right, top, bottom }))
    }

    /// Returns the visible rectangle of a window whose application draws `content`.
    fn frame_around(self, content: Rect) -> Rect {
        let Self { left, right, top, bottom } = self;
        Rect::from_corners(
            content.x - left,
            content.y - top,
            content.right() + right,
            content.bottom() + bottom,
        )
    }

    /// Returns what the application draws of a window whose visible rectangle is `frame`.
    pub fn content_within(self, frame: Rect) -> Rect {
        let Self { left, right, top, bottom } = self;
        Rect::from_corners(frame.x + left, frame.y + top, frame.right() - right, frame.bottom() - bottom)
    }
}

/// The requests about one managed window, whose replies have not been read.
struct PendingWindow<'c> {
    client: xproto::Window,
    size: PendingReply<'c, GetGeometryReply>,
    origin: PendingReply<'c, TranslateCoordinatesReply>,
    attributes: PendingReply<'c, GetWindowAttributesReply>,
    title: PendingReply<'c, GetPropertyReply>,
    legacy_title: PendingReply<'c, GetPropertyReply>,
    class: PendingReply<'c, GetPropertyReply>,
    parent: PendingReply<'c, GetPropertyReply>,
    state: PendingReply<'c, GetPropertyReply>,
    window_type: PendingReply<'c, GetPropertyReply>,
    workspace: PendingReply<'c, GetPropertyReply>,
    decorations: PendingReply<'c, GetPropertyReply>,
    shadow: PendingReply<'c, GetPropertyReply>,
    pid: PendingReply<'c, QueryClientIdsReply>,
}

impl<'c> PendingWindow<'c> {
    /// Sends the requests, without waiting for any reply.
    fn request(display: &'c Display, client: xproto::Window) -> Self {
        Self {
            client,
            size: display.conn.get_geometry(client),
            origin: display.conn.translate_coordinates(client, display.root, 0, 0),
            attributes: display.conn.get_window_attributes(client),
            title: display.property(client, display.atoms._NET_WM_NAME),
            legacy_title: display.property(client, AtomEnum::WM_NAME),
            class: display.property(client, AtomEnum::WM_CLASS),
            parent: display.property(client, AtomEnum::WM_TRANSIENT_FOR),
            state: display.property(client, display.atoms._NET_WM_STATE),
            window_type: display.property(client, display.atoms._NET_WM_WINDOW_TYPE),
            workspace: display.property(client, display.atoms._NET_WM_DESKTOP),
            decorations: display.property(client, display.atoms._NET_FRAME_EXTENTS),
            shadow: display.property(client, display.atoms._GTK_FRAME_EXTENTS),
            pid: display.request_pid(client),
        }
    }

    /// Reads the replies. Returns `None` if the window has gone.
    ///
    /// The key of its parent has no pid yet: the caller fills that in once it has every window.
    fn receive(self, display: &Display, workspaces: &Workspaces) -> Result<Option<Window>> {
        let atoms = &display.atoms;
        let Some(&frame) = display.ancestry(self.client)?.last() else { return Ok(None) };
        let size = optional_reply(self.size)?;
        let origin = optional_reply(self.origin)?;
        let frame_geometry = optional_reply(display.conn.get_geometry(frame))?;
        let (Some(size), Some(origin), Some(frame_geometry)) = (size, origin, frame_geometry) else {
            return Ok(None);
        };
        let content =
            Rect::new(origin.dst_x.into(), origin.dst_y.into(), size.width.into(), size.height.into());
        // The frame's own rectangle may include shadows and invisible borders, and a shaded window is smaller than its content.
        let outer = outer_rect(&frame_geometry);
        let borders = Borders::receive(self.decorations, self.shadow)?;
        let visible =
            borders.and_then(|borders| borders.frame_around(content).intersection(outer)).unwrap_or(outer);

        let state = reply_words(self.state)?;
        let is_mapped =
            optional_reply(self.attributes)?.is_some_and(|window| window.map_state == MapState::VIEWABLE);
        let visibility = if workspaces.hides(reply_workspace(self.workspace)?, is_mapped) {
            Visibility::OtherWorkspace
        } else {
            Visibility::minimized_if(state.contains(&atoms._NET_WM_STATE_HIDDEN) || !is_mapped)
        };
        let types = reply_words(self.window_type)?;
        let kind = if types.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH) {
            WindowKind::Splash
        } else if types.contains(&atoms._NET_WM_WINDOW_TYPE_DOCK)
            || types.contains(&atoms._NET_WM_WINDOW_TYPE_DESKTOP)
        {
            WindowKind::Shell
        } else {
            WindowKind::Normal
        };
        let title = reply_text(self.title)?;
        let parent_key = |parent: &u32| WindowKey { handle: (*parent).into(), pid: 0, started: 0 };
        Ok(Some(Window {
            key: WindowKey { handle: self.client.into(), pid: reply_pid(self.pid)?, started: 0 },
            protected: false,
            surface: Surface { handle: frame.into(), frame: visible },
            content,
            title: if title.is_empty() { reply_text(self.legacy_title)? } else { title },
            app: app_name(&reply_text(self.class)?),
            parent: reply_words(self.parent)?.first().map(parent_key),
            modal: state.contains(&atoms._NET_WM_STATE_MODAL),
            placement: Placement::Known,
            visibility,
            kind,
        }))
    }
}

/// Returns the application's name in lower case, which is the last part of a `WM_CLASS` property.
pub(super) fn app_name(class: &str) -> String {
    class.split('\0').rfind(|part| !part.is_empty()).unwrap_or_default().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapped_window_of_another_workspace_shows_only_if_that_is_on_another_monitor() {
        let workspaces = Workspaces { current: Some(0), origins: vec![0, 0, 0, 0, 1920, 0] };
        assert!(!workspaces.hides(Some(0), true) && !workspaces.hides(None, true));
        assert!(workspaces.hides(Some(1), true));
        assert!(!workspaces.hides(Some(2), true));
        assert!(workspaces.hides(Some(2), false));
    }
}
