//! The windows and popups on a screen, and queries about how they overlap.

use handrail_core::{Point, Rect};
use serde::{Deserialize, Serialize};

/// Identifies one window of one process. Display servers reuse handles, so the handle alone is not enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WindowKey {
    pub handle: u64,
    pub pid: u32,
    /// When the process started. 0 where the display server does not know.
    pub started: u64,
}

/// A rectangle that the display server stacks and hit-tests: a window with its decorations, or a popup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surface {
    pub handle: u64,
    pub frame: Rect,
}

/// How much is known of a window's position on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// Both the display server and the application know it, and the layout lists the window's popups.
    Known,
    /// Only the compositor knows it. The application measures from its own corner, in units of `scale` pixels.
    Compositor { scale: f64 },
    /// It is not reported. The window's frame gives only its size.
    Unknown,
}

/// A top-level window of an application.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub key: WindowKey,
    pub surface: Surface,
    /// The part that the application draws.
    pub content: Rect,
    pub placement: Placement,
    pub title: String,
    /// The name of its application.
    pub app: String,
    pub parent: Option<WindowKey>,
    pub modal: bool,
    pub minimized: bool,
    /// It is the splash screen of an application that is starting.
    pub splash: bool,
    /// The system reserves it for the person, as it does an elevated program's windows and its own permission dialogs.
    pub protected: bool,
}

/// A menu, a drop-down list or a tooltip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Popup {
    pub surface: Surface,
    pub pid: u32,
    pub tooltip: bool,
    /// The system reserves it for the person. See [`Window::protected`].
    pub protected: bool,
}

/// The screen's windows at one moment, front to back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub screen: Rect,
    pub windows: Vec<Window>,
    pub popups: Vec<Popup>,
    pub active: Option<WindowKey>,
    /// `None` where the display server does not say.
    pub cursor: Option<Point>,
}

impl Window {
    /// Returns whether its position on the screen is known.
    pub fn is_placed(&self) -> bool {
        self.placement != Placement::Unknown
    }
}

impl Layout {
    /// Returns the window with this key, if it is open.
    pub fn window(&self, key: WindowKey) -> Option<&Window> {
        self.windows.iter().find(|window| window.key == key)
    }

    /// Returns the popups of the window's process, front to back.
    pub fn popups_of(&self, window: &Window) -> impl Iterator<Item = &Popup> {
        self.popups.iter().filter(|popup| popup.pid == window.key.pid)
    }

    /// Returns the topmost surface at a point. Tooltips do not count, because they vanish when the pointer comes.
    pub fn surface_at(&self, point: Point) -> Option<Surface> {
        let popups = self.popups.iter().filter(|popup| !popup.tooltip).map(|popup| popup.surface);
        let windows = self.windows.iter().filter(|window| !window.minimized).map(|window| window.surface);
        popups.chain(windows).find(|surface| surface.frame.contains(point))
    }

    /// Returns whether a surface is still shown, with the same position and size.
    pub fn has_surface(&self, surface: Surface) -> bool {
        self.popups.iter().any(|popup| popup.surface == surface)
            || self.windows.iter().any(|window| window.surface == surface && !window.minimized)
    }

    /// Returns the window that has this surface handle or, for a popup's handle, the frontmost window of its process.
    pub fn owner_of(&self, surface: u64) -> Option<&Window> {
        let popup = self.popups.iter().find(|popup| popup.surface.handle == surface);
        self.windows.iter().find(|window| match popup {
            Some(popup) => window.key.pid == popup.pid,
            None => window.surface.handle == surface,
        })
    }

    /// Returns the modal dialog that keeps input from `window`, if there is one.
    pub fn blocking_dialog(&self, window: &Window) -> Option<&Window> {
        self.windows.iter().filter(|dialog| dialog.modal && dialog.key != window.key).find(|dialog| {
            let blocks_whole_app =
                dialog.parent.is_none() && dialog.key.pid == window.key.pid && !window.modal;
            self.is_descendant(dialog, window.key)
                || (blocks_whole_app && !self.is_descendant(window, dialog.key))
        })
    }

    /// Returns whether `ancestor` is among the window's parents, at any depth.
    fn is_descendant(&self, window: &Window, ancestor: WindowKey) -> bool {
        // Bounded, because an application can make its windows each other's parents.
        std::iter::successors(window.parent, |key| self.window(*key)?.parent)
            .take(self.windows.len())
            .any(|key| key == ancestor)
    }
}
