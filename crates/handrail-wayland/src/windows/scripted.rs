//! Lists and manages windows through Handrail's own code inside the compositor: GNOME's extension, or KWin's script.
//!
//! Both take the same requests, and measure in the compositor's logical units.

use std::sync::Arc;

use handrail_atspi::Atspi;
use handrail_desktop::{
    Deadline, DrainStatus, KeyboardState, Layout, Placement, Point, Popup, Rect, Result, ShellArea, Surface,
    Visibility, Window, WindowKey, WindowKind,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::applications::Applications;
use super::source::{KeyboardFocus, WindowSource, process_start_time};
use crate::outputs::MonitorLayout;
use crate::panel::PANEL_HANDLE;

/// The handle of the window that stands for what GNOME's shell draws itself.
pub(crate) const SHELL_HANDLE: u64 = u64::MAX - 1;

/// A connection to Handrail's code inside the compositor.
pub(crate) trait CompositorScript: Send + Sync {
    /// Asks for the layout.
    fn report(&self) -> Result<LayoutReport>;

    /// Sends a request about a window. The next layout shows the result.
    fn command(&self, request: Value) -> Result<()>;
}

/// Where keys would go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum KeyboardHolder {
    Shell,
    Nobody,
    Grab,
    #[serde(untagged)]
    Window(u64),
}

/// The layout, as the compositor reports it.
#[derive(Deserialize)]
pub(crate) struct LayoutReport {
    /// From front to back.
    pub windows: Vec<WindowReport>,
    /// `None` where the shell's surfaces are windows like any other, as under KWin.
    shell_areas: Option<Vec<Rect>>,
    pub keyboard: KeyboardHolder,
    cursor: Point,
    /// Where the compositor shows the panel for Handrail, if it does.
    panel: Option<Rect>,
}

/// One window or popup, as the compositor reports it.
#[derive(Deserialize)]
pub(crate) struct WindowReport {
    id: u64,
    pub pid: u32,
    title: String,
    app: String,
    kind: ReportedKind,
    pub frame: Rect,
    content: Rect,
    /// How many of the compositor's units one of the application's is.
    unit: f64,
    parent: Option<u64>,
    is_modal: bool,
    is_minimized: bool,
    is_on_other_workspace: bool,
}

/// What a reported window is for.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ReportedKind {
    Normal,
    Splash,
    Shell,
    Popup,
    Tooltip,
}

impl WindowReport {
    /// Whether it is on the screen, covered or not.
    pub fn is_shown(&self) -> bool {
        !self.is_minimized && !self.is_on_other_workspace
    }

    /// Returns its key in a layout.
    fn key(&self) -> WindowKey {
        WindowKey { handle: self.id, pid: self.pid, started: process_start_time(self.pid).unwrap_or(0) }
    }
}

impl LayoutReport {
    /// Converts the report to a layout in screen pixels. `compositor` is the process that draws the shell.
    pub fn into_layout(self, monitors: &MonitorLayout, compositor: u32) -> Layout {
        let scale = monitors.scale;
        let Rect { x, y, .. } = Rect::new(self.cursor.x, self.cursor.y, 0, 0).scaled(scale);
        let mut layout = Layout { cursor: Some(Point { x, y }), ..Layout::default() };
        if let Some(panel) = self.panel {
            let surface = Surface { handle: PANEL_HANDLE, frame: panel.scaled(scale) };
            layout.popups.push(Popup { surface, pid: std::process::id(), tooltip: false, protected: true });
        }
        let key_of = |id: u64| self.windows.iter().find(|window| window.id == id).map(WindowReport::key);
        for window in self.windows.iter().filter(|window| window.pid != std::process::id()) {
            let surface = Surface { handle: window.id, frame: window.frame.scaled(scale) };
            let kind = match window.kind {
                ReportedKind::Normal => WindowKind::Normal,
                ReportedKind::Splash => WindowKind::Splash,
                ReportedKind::Shell => WindowKind::Shell,
                ReportedKind::Popup | ReportedKind::Tooltip => {
                    let tooltip = window.kind == ReportedKind::Tooltip;
                    layout.popups.extend(window.is_shown().then_some(Popup {
                        surface,
                        pid: window.pid,
                        tooltip,
                        protected: false,
                    }));
                    continue;
                }
            };
            layout.windows.push(Window {
                key: window.key(),
                surface,
                content: window.content.scaled(scale),
                placement: Placement::Compositor { scale: scale * window.unit },
                title: window.title.clone(),
                app: window.app.to_lowercase(),
                parent: window.parent.and_then(key_of),
                modal: window.is_modal,
                visibility: if window.is_on_other_workspace {
                    Visibility::OtherWorkspace
                } else {
                    Visibility::minimized_if(window.is_minimized)
                },
                kind,
                protected: false,
            });
        }
        let shell_key = WindowKey { handle: SHELL_HANDLE, pid: compositor, started: 0 };
        if let Some(areas) = &self.shell_areas {
            // The shell's tree is in the screen's own coordinates.
            let shell = Window::shell(shell_key, "gnome shell", monitors.screen(), Placement::Known);
            layout.shell_areas = areas
                .iter()
                .map(|area| ShellArea { area: area.scaled(scale), surface: shell.surface })
                .collect();
            layout.windows.push(shell);
        }
        match self.keyboard {
            KeyboardHolder::Window(id) => {
                layout.active = key_of(id).filter(|key| layout.window(*key).is_some())
            }
            KeyboardHolder::Shell => layout.active = Some(shell_key),
            KeyboardHolder::Nobody => layout.keyboard = KeyboardState::Free,
            KeyboardHolder::Grab => layout.keyboard = KeyboardState::Grabbed,
        }
        layout
    }
}

/// The window source for GNOME with its extension, and for KWin.
pub(crate) struct ScriptedWindows {
    script: Arc<dyn CompositorScript>,
    compositor_pid: u32,
    applications: Applications,
}

impl ScriptedWindows {
    /// Creates the source. Without `atspi`, it cannot wait for applications.
    pub fn new(script: Arc<dyn CompositorScript>, compositor_pid: u32, atspi: Option<Arc<Atspi>>) -> Self {
        Self { script, compositor_pid, applications: Applications::new(atspi) }
    }
}

impl WindowSource for ScriptedWindows {
    fn list(&self, monitors: &MonitorLayout) -> Result<Layout> {
        let mut layout = self.script.report()?.into_layout(monitors, self.compositor_pid);
        self.applications.mark_modal_dialogs(&mut layout);
        Ok(layout)
    }

    /// GNOME's and KDE's shells report their lock screens themselves, so nothing is inferred from the focus.
    fn keyboard_focus(&self) -> Result<KeyboardFocus> {
        Ok(KeyboardFocus::Window)
    }

    fn drain(&self, pid: u32, events: usize, deadline: &Deadline) -> Result<DrainStatus> {
        if pid == self.compositor_pid {
            self.script.report()?;
            return Ok(DrainStatus::Handled);
        }
        self.applications.drain(pid, events, deadline, || {
            let windows = self.script.report()?.windows;
            let is_window =
                |window: &&WindowReport| !matches!(window.kind, ReportedKind::Popup | ReportedKind::Tooltip);
            Ok(windows.iter().filter(is_window).filter(|window| window.pid == pid).count())
        })
    }

    fn activate(&self, window: &Window) -> Result<()> {
        self.script.command(json!({"op": "activate", "window": window.key.handle}))
    }

    fn place(&self, window: &Window, frame: Rect, monitors: &MonitorLayout) -> Result<()> {
        self.script.command(
            json!({"op": "place", "window": window.key.handle, "frame": frame.scaled(1.0 / monitors.scale)}),
        )
    }

    fn close(&self, window: &Window) -> Result<()> {
        self.script.command(json!({"op": "close", "window": window.key.handle}))
    }

    fn active_frame(&self, monitors: &MonitorLayout) -> Option<Rect> {
        // After a failure the caller samples the whole screen, and the next layout reports the error.
        let layout = self.script.report().ok()?.into_layout(monitors, self.compositor_pid);
        Some(layout.window(layout.active?)?.surface.frame)
    }
}
