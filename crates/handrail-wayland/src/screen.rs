//! The [`Screen`] of a Wayland desktop, put together from its capture source and its window source.

use std::sync::Arc;
use std::time::Instant;

use handrail_desktop::{
    Capture, ChangeDetector, Deadline, DrainStatus, Frame, InputDevices, Layout, Permit, Popup, Rect, Result,
    Screen, Surface, Window, WindowKey,
};
use parking_lot::Mutex;

use crate::capture::CaptureSource;
use crate::outputs::{MonitorLayout, Outputs};
use crate::panel::Panel;
use crate::windows::WindowSource;

/// Captures the screen, and lists and manages its windows, under a Wayland compositor.
pub(crate) struct WaylandScreen {
    pub outputs: Outputs,
    pub capture_source: Box<dyn CaptureSource>,
    pub windows: Box<dyn WindowSource>,
    pub panel: Arc<Panel>,
    change_detector: Mutex<ChangeDetector>,
}

impl WaylandScreen {
    /// Creates a screen from the parts that were chosen for this compositor.
    pub fn new(
        outputs: Outputs,
        capture_source: Box<dyn CaptureSource>,
        windows: Box<dyn WindowSource>,
        panel: Arc<Panel>,
    ) -> Self {
        Self { outputs, capture_source, windows, panel, change_detector: Mutex::default() }
    }

    /// Captures an area of the screen. Parts that no shared monitor shows are black.
    pub fn capture_frame(&self, monitors: &MonitorLayout, area: Rect) -> Result<Frame> {
        let mut frame = Frame::black(area);
        self.capture_source.capture_into(monitors, &mut frame)?;
        Ok(frame)
    }

    /// Captures the active window, or else the whole screen, for the change detector to compare.
    ///
    /// A failure only skips one sample. If it lasts, the next real capture reports it.
    fn capture_sample(&self) -> Option<Frame> {
        let monitors = self.outputs.read().ok()?;
        let screen = monitors.screen();
        let active = self.windows.active_frame(&monitors).and_then(|frame| frame.intersection(screen));
        self.capture_frame(&monitors, active.unwrap_or(screen)).ok()
    }
}

impl Screen for WaylandScreen {
    fn layout(&self) -> Result<Layout> {
        let monitors = self.outputs.read()?;
        let panel = self.panel.surface().map(|surface| Popup {
            surface,
            pid: std::process::id(),
            tooltip: false,
            protected: true,
        });
        let mut layout = self.windows.list(&monitors)?;
        layout.screen = monitors.screen();
        layout.popups.splice(..0, panel);
        layout.cursor = layout.cursor.or_else(|| self.capture_source.cursor(&monitors));
        Ok(layout)
    }

    fn capture(&self, area: Rect) -> Result<Capture> {
        self.capture_frame(&self.outputs.read()?, area).map(Capture::from)
    }

    /// Only the screen can be captured, so whatever covers the surface shows instead of it.
    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        surface.frame.intersection(area).map(|overlap| self.capture(overlap)).transpose()
    }

    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        self.outputs.read()?;
        match window {
            Some(window) => self.windows.drain(window.pid, 1, deadline),
            None => Ok(DrainStatus::Handled),
        }
    }

    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.change_detector.lock().drawn_since(since, || self.capture_sample())
    }

    fn revision(&self) -> u64 {
        self.change_detector.lock().revision()
    }

    fn wait_for_change(&self, _: u64, deadline: &Deadline) {
        ChangeDetector::wait_for_change(deadline);
    }

    fn devices(&self) -> Result<InputDevices> {
        self.windows.devices()
    }

    fn activate(&self, _: Permit, window: &Window) -> Result<()> {
        self.windows.activate(window)
    }

    fn place(&self, _: Permit, window: &Window, frame: Rect) -> Result<()> {
        self.windows.place(window, frame, &self.outputs.read()?)
    }

    fn close(&self, _: Permit, window: &Window) -> Result<()> {
        self.windows.close(window)
    }
}
