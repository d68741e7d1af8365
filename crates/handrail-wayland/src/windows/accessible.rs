//! Lists windows from their applications' accessibility trees, with no positions.
//!
//! The foreign-toplevel protocol, where there is one, adds the windows that have no tree.

use std::sync::Arc;

use handrail_atspi::{Atspi, TreeWindow};
use handrail_contract::Reason;
use handrail_desktop::{
    Deadline, DrainStatus, Layout, Placement, Rect, Result, Surface, Visibility, Window, WindowKey,
    WindowKind,
};
use parking_lot::Mutex;

use super::source::{KeyboardFocus, WindowSource, infer_dialog_parents, process_start_time};
use super::toplevels::{Toplevel, Toplevels};
use crate::connection::Connection;
use crate::outputs::MonitorLayout;
use crate::panel::Panel;

/// The window source for compositors that do not list their windows, which asks the applications through accessibility.
pub(crate) struct AccessibleWindows {
    atspi: Arc<Atspi>,
    toplevels: Option<Toplevels>,
    panel: Arc<Panel>,
    compositor_pid: u32,
    /// The windows that have had the focus, with the most recent last.
    focus_history: Mutex<Vec<WindowKey>>,
}

impl AccessibleWindows {
    /// Creates the source, and records which window has the focus before the panel can take it.
    pub fn new(connection: &Arc<Connection>, atspi: Arc<Atspi>, panel: Arc<Panel>) -> Result<Self> {
        let windows = Self {
            atspi,
            // The protocol is optional.
            toplevels: Toplevels::bind(connection).ok(),
            panel,
            compositor_pid: connection.compositor_pid,
            focus_history: Mutex::default(),
        };
        windows.read_layout()?;
        Ok(windows)
    }

    /// Lists the windows, with the active one first.
    fn read_layout(&self) -> Result<Layout> {
        // GNOME's shell is its compositor, and has the system's prompts in its tree.
        let reported = self.atspi.list_windows(|pid| pid != self.compositor_pid && pid != std::process::id());
        let mut windows: Vec<_> = reported.iter().map(to_window).collect();
        infer_dialog_parents(&mut windows.iter_mut().collect::<Vec<_>>());
        let mut focused = reported.iter().rfind(|window| window.active).map(window_key);

        let mut unmatched: Vec<_> = reported.iter().collect();
        for toplevel in self.list_toplevels()? {
            let key = match unmatched.iter().position(|window| matches_title(&toplevel, &window.title)) {
                Some(index) => window_key(unmatched.remove(index)),
                None => {
                    let key = WindowKey { handle: toplevel.id, pid: 0, started: 0 };
                    let Toplevel { title, app, minimized, .. } = &toplevel;
                    windows.push(unplaced_window(key, Rect::default(), title, app, *minimized));
                    key
                }
            };
            if focused.is_none() && toplevel.active {
                focused = Some(key);
            }
        }
        windows.reverse();
        let mut layout = Layout { windows, ..Layout::default() };
        let active = self.track_active_window(&layout, focused);
        layout.active = active;
        layout.windows.sort_by_key(|window| Some(window.key) != active);
        Ok(layout)
    }

    /// Returns the windows that foreign-toplevel reports, or none if the compositor lacks it.
    fn list_toplevels(&self) -> Result<Vec<Toplevel>> {
        match &self.toplevels {
            Some(toplevels) => toplevels.list(),
            None => Ok(Vec::new()),
        }
    }

    /// Records which window has the focus, and returns the window that counts as active.
    ///
    /// While the panel has the focus, that is the window that would have it otherwise.
    fn track_active_window(&self, layout: &Layout, focused: Option<WindowKey>) -> Option<WindowKey> {
        let mut history = self.focus_history.lock();
        history.retain(|key| layout.window(*key).is_some() && Some(*key) != focused);
        if let Some(key) = focused {
            history.push(key);
            return Some(key);
        }
        let last_focused = *history.last()?;
        if !self.panel.has_focus() {
            return None;
        }
        std::iter::successors(layout.window(last_focused), |window| layout.blocking_dialog(window))
            .take(layout.windows.len())
            .last()
            .map(|window| window.key)
    }
}

/// Creates a window whose position is unknown. Only the size of `size` is used.
fn unplaced_window(key: WindowKey, size: Rect, title: &str, app: &str, minimized: bool) -> Window {
    let frame = Rect { x: 0, y: 0, ..size };
    Window {
        key,
        surface: Surface { handle: key.handle, frame },
        content: frame,
        placement: Placement::Unknown,
        title: title.into(),
        app: app.into(),
        parent: None,
        modal: false,
        visibility: Visibility::minimized_if(minimized),
        kind: WindowKind::Normal,
        protected: false,
    }
}

/// Returns the key of a window that an application has reported.
fn window_key(window: &TreeWindow) -> WindowKey {
    WindowKey { handle: window.id, pid: window.pid, started: process_start_time(window.pid).unwrap_or(0) }
}

/// Converts a window that an application has reported to a [`Window`].
fn to_window(window: &TreeWindow) -> Window {
    Window {
        modal: window.modal,
        ..unplaced_window(window_key(window), window.extents, &window.title, &window.app, window.minimized)
    }
}

/// Whether a title from accessibility is this toplevel's. Browsers add their own name to the end of that title.
fn matches_title(toplevel: &Toplevel, title: &str) -> bool {
    !toplevel.title.is_empty() && title.starts_with(&toplevel.title)
}

impl WindowSource for AccessibleWindows {
    fn list(&self, _: &MonitorLayout) -> Result<Layout> {
        self.read_layout()
    }

    fn keyboard_focus(&self) -> Result<KeyboardFocus> {
        let has_active_window = self.list_toplevels()?.iter().any(|toplevel| toplevel.active);
        Ok(if has_active_window { KeyboardFocus::Window } else { KeyboardFocus::Nothing })
    }

    fn drain(&self, pid: u32, events: usize, deadline: &Deadline) -> Result<DrainStatus> {
        let has_exited = pid != 0 && process_start_time(pid).is_none();
        Ok(if has_exited { DrainStatus::Handled } else { self.atspi.ping(pid, events, deadline) })
    }

    fn activate(&self, window: &Window) -> Result<()> {
        let mut candidates = self.list_toplevels()?;
        if window.key.pid == 0 {
            candidates.retain(|toplevel| toplevel.id == window.key.handle);
        } else {
            candidates.retain(|toplevel| matches_title(toplevel, &window.title));
        }
        match (&self.toplevels, &candidates[..]) {
            (Some(toplevels), [only]) => toplevels.activate(only.id),
            _ => Err(Reason::AmbiguousTarget
                .because("this compositor knows a window only by its title, and no one window has that")),
        }
    }
}
