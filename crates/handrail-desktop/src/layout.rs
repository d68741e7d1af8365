//! The windows and popups on a screen, and queries about how they overlap.

use handrail_core::{Point, Rect};
use serde::{Deserialize, Serialize};

/// The title of a shell's window that has none of its own.
const SHELL_TITLE: &str = "Desktop shell";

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

/// What a window is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WindowKind {
    #[default]
    Normal,
    /// The splash screen of an application that is starting.
    Splash,
    /// A part of the desktop's shell, such as a panel, a launcher or an overview. It may have no pixels of its own.
    Shell,
}

/// Whether a window is on the screen, or else why it is not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Shown,
    /// It is minimized, or behind a tab of a tiling window manager.
    Minimized,
    OtherWorkspace,
}

/// Where keys would go while no window is active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeyboardState {
    #[default]
    Unknown,
    /// Nowhere, as on an empty workspace. Only the shell's shortcuts do anything.
    Free,
    /// To a program that has grabbed the keyboard, and shows no window.
    Grabbed,
}

/// A top-level window of an application, or of the shell.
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
    pub visibility: Visibility,
    pub kind: WindowKind,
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

/// An area in which one of the shell's surfaces takes clicks, whichever windows are there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShellArea {
    pub area: Rect,
    pub surface: Surface,
}

/// The screen's windows at one moment, front to back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub screen: Rect,
    pub windows: Vec<Window>,
    pub popups: Vec<Popup>,
    /// The areas in which a shell's window lies over all others, as a bar that the compositor draws does.
    pub shell_areas: Vec<ShellArea>,
    /// The window that keys would go to. A keyboard grab counts for more than the focus.
    pub active: Option<WindowKey>,
    pub keyboard: KeyboardState,
    /// `None` where the display server does not say.
    pub cursor: Option<Point>,
}

impl Visibility {
    /// Returns the visibility of a window on a system that tells only whether it is minimized.
    pub fn minimized_if(is_minimized: bool) -> Self {
        if is_minimized { Self::Minimized } else { Self::Shown }
    }
}

impl Window {
    /// Creates the window that stands for what a shell draws by itself, all over the screen.
    pub fn shell(key: WindowKey, app: &str, screen: Rect, placement: Placement) -> Self {
        Self {
            key,
            surface: Surface { handle: key.handle, frame: screen },
            content: screen,
            placement,
            title: SHELL_TITLE.into(),
            app: app.into(),
            parent: None,
            modal: false,
            visibility: Visibility::Shown,
            kind: WindowKind::Shell,
            protected: false,
        }
    }

    /// Returns whether it is on the screen, covered or not.
    pub fn is_shown(&self) -> bool {
        self.visibility == Visibility::Shown
    }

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
        let popup = self.popups.iter().find(|popup| !popup.tooltip && popup.surface.frame.contains(point));
        if !popup.is_some_and(|popup| popup.protected)
            && let Some(shell) = self.shell_areas.iter().find(|shell| shell.area.contains(point))
        {
            return Some(shell.surface);
        }
        if let Some(popup) = popup {
            return Some(popup.surface);
        }
        let mut shown = self.windows.iter().filter(|window| window.is_shown()).map(|window| window.surface);
        shown.find(|surface| surface.frame.contains(point))
    }

    /// Returns whether a surface is still shown, with the same position and size.
    pub fn has_surface(&self, surface: Surface) -> bool {
        self.popups.iter().any(|popup| popup.surface == surface)
            || self.windows.iter().any(|window| window.surface == surface && window.is_shown())
    }

    /// Returns the window that has this surface handle or, for a popup's handle, the frontmost window of its process.
    pub fn owner_of(&self, surface: u64) -> Option<&Window> {
        match self.popups.iter().find(|popup| popup.surface.handle == surface) {
            Some(popup) => self.front_window_of(popup.pid),
            None => self.windows.iter().find(|window| window.surface.handle == surface),
        }
    }

    /// Returns a process's frontmost window, preferring those that are shown.
    pub fn front_window_of(&self, pid: u32) -> Option<&Window> {
        self.windows.iter().filter(|window| window.key.pid == pid).min_by_key(|window| !window.is_shown())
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
