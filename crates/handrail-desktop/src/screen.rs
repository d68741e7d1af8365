use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::{Capture, Deadline, InputDevices, Permit, Point, Rect, Result};

/// One window of one process. Display servers reuse handles, so the handle alone is not enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WindowKey {
    pub handle: u64,
    pub pid: u32,
    /// When the process started. 0 where the display server does not know.
    pub started: u64,
}

/// What the display server stacks and hit-tests: a window with its decorations, or a popup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surface {
    pub handle: u64,
    pub frame: Rect,
}

/// Who knows where a window is on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// Its application does too, and the layout lists its popups.
    Known,
    /// Only the compositor does. The application counts from its own corner, in units of `scale` pixels.
    Compositor { scale: f64 },
    /// No one says. Its frame only gives its size.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub key: WindowKey,
    pub surface: Surface,
    /// The part that the application draws.
    pub content: Rect,
    pub placement: Placement,
    pub title: String,
    pub app: String,
    pub parent: Option<WindowKey>,
    pub modal: bool,
    pub minimized: bool,
    pub splash: bool,
    /// The system keeps it for the person, as it does an elevated program's or its own permission dialogs.
    pub protected: bool,
}

/// A menu, a drop-down list or a tooltip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Popup {
    pub surface: Surface,
    pub pid: u32,
    pub tooltip: bool,
    /// As a window is.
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
    pub fn is_placed(&self) -> bool {
        self.placement != Placement::Unknown
    }
}

impl Layout {
    pub fn window(&self, key: WindowKey) -> Option<&Window> {
        self.windows.iter().find(|window| window.key == key)
    }

    pub fn popups_of(&self, window: &Window) -> impl Iterator<Item = &Popup> {
        self.popups.iter().filter(|popup| popup.pid == window.key.pid)
    }

    /// Tooltips do not count: they give way to the pointer.
    pub fn surface_at(&self, point: Point) -> Option<Surface> {
        let popups = self.popups.iter().filter(|popup| !popup.tooltip).map(|popup| popup.surface);
        let windows = self.windows.iter().filter(|window| !window.minimized).map(|window| window.surface);
        popups.chain(windows).find(|surface| surface.frame.contains(point))
    }

    /// Whether it is still shown, in the same place and size.
    pub fn has_surface(&self, surface: Surface) -> bool {
        self.popups.iter().any(|popup| popup.surface == surface)
            || self.windows.iter().any(|window| window.surface == surface && !window.minimized)
    }

    /// The window that a surface is, or whose popup it is.
    pub fn owner_of(&self, surface: u64) -> Option<&Window> {
        let popup = self.popups.iter().find(|popup| popup.surface.handle == surface);
        self.windows.iter().find(|window| match popup {
            Some(popup) => window.key.pid == popup.pid,
            None => window.surface.handle == surface,
        })
    }

    /// The modal dialog that keeps input from `window`.
    pub fn blocking_dialog(&self, window: &Window) -> Option<&Window> {
        self.windows.iter().filter(|dialog| dialog.modal && dialog.key != window.key).find(|dialog| {
            let blocks_whole_app =
                dialog.parent.is_none() && dialog.key.pid == window.key.pid && !window.modal;
            self.descends(dialog, window.key) || (blocks_whole_app && !self.descends(window, dialog.key))
        })
    }

    fn descends(&self, window: &Window, ancestor: WindowKey) -> bool {
        // Bounded, because an application can make its windows each other's parents.
        std::iter::successors(window.parent, |key| self.window(*key)?.parent)
            .take(self.windows.len())
            .any(|key| key == ancestor)
    }
}

/// Whether an application has handled the input sent to it so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrainStatus {
    /// It has, or its window is gone.
    Handled,
    /// It did not answer within the budget.
    Pending,
    /// It has no way to say.
    Unsupported,
}

/// Capture and windows.
pub trait Screen: Send + Sync {
    fn layout(&self) -> Result<Layout>;

    /// What is on screen in `area`.
    fn capture(&self, area: Rect) -> Result<Capture>;

    /// The part of a surface in `area`, covered or not. `None` if it is gone or has no part there.
    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>>;

    /// Waits until the window manager, and the application of `window`, have handled what was sent.
    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus>;

    /// Whether the application has got past an accessibility call that it never answered, as by running a modal dialog in it.
    fn has_finished_calls(&self, window: Option<WindowKey>, deadline: &Deadline) -> bool {
        self.drain(window, deadline) == Ok(DrainStatus::Handled)
    }

    /// When and where more than a caret was lately drawn, oldest first.
    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)>;

    /// A number that rises whenever anything is drawn or a window changes.
    fn revision(&self) -> u64;

    /// Waits for the revision to pass `seen`.
    fn wait_for_change(&self, seen: u64, deadline: &Deadline);

    fn devices(&self) -> Result<InputDevices>;

    fn activate(&self, permit: Permit, window: &Window) -> Result<()>;

    /// Moves and resizes the window so that its decorations fill `frame`.
    fn place(&self, permit: Permit, window: &Window, frame: Rect) -> Result<()>;

    /// Asks the window to close, as its close button would.
    fn close(&self, permit: Permit, window: &Window) -> Result<()>;
}
