use std::sync::Arc;
use std::time::Instant;

use handrail_desktop::{
    Capture, ChangeDetector, Deadline, DrainStatus, Frame, InputDevices, Layout, Popup, Rect, Result, Screen,
    Surface, Window, WindowKey,
};
use parking_lot::Mutex;

use crate::outputs::{Arrangement, Outputs};
use crate::panel::Panel;
use crate::pictures::Pictures;
use crate::windows::Windows;

pub(crate) struct WaylandScreen {
    pub outputs: Outputs,
    pub pictures: Box<dyn Pictures>,
    pub windows: Box<dyn Windows>,
    pub panel: Arc<Panel>,
    sampler: Mutex<ChangeDetector>,
}

impl WaylandScreen {
    pub fn new(
        outputs: Outputs,
        pictures: Box<dyn Pictures>,
        windows: Box<dyn Windows>,
        panel: Arc<Panel>,
    ) -> Self {
        Self { outputs, pictures, windows, panel, sampler: Mutex::default() }
    }

    pub fn frame(&self, monitors: &Arrangement, area: Rect) -> Result<Frame> {
        let mut frame = Frame::black(area);
        self.pictures.paint(monitors, &mut frame).map(|()| frame)
    }

    fn sample(&self) -> Option<Frame> {
        let monitors = self.outputs.read().ok()?;
        let active =
            self.windows.active_frame(monitors.scale).and_then(|it| it.intersection(monitors.screen()));
        self.frame(&monitors, active.unwrap_or(monitors.screen())).ok()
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
        Ok(Layout {
            screen: monitors.screen(),
            popups: panel.into_iter().collect(),
            cursor: self.pictures.cursor(&monitors),
            ..self.windows.list(monitors.scale)?
        })
    }

    fn capture(&self, area: Rect) -> Result<Capture> {
        self.frame(&self.outputs.read()?, area).map(Capture::from)
    }

    /// Only the screen can be captured, so whatever covers the surface shows instead of it.
    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        surface.frame.intersection(area).map(|shared| self.capture(shared)).transpose()
    }

    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        self.outputs.read()?;
        window.map_or(Ok(DrainStatus::Handled), |window| self.windows.drain(window.pid, 1, deadline))
    }

    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.sampler.lock().drawn_since(since, || self.sample())
    }

    fn revision(&self) -> u64 {
        self.sampler.lock().revision()
    }

    fn wait_for_change(&self, _: u64, deadline: &Deadline) {
        ChangeDetector::wait_for_change(deadline);
    }

    fn devices(&self) -> Result<InputDevices> {
        self.windows.devices()
    }

    fn activate(&self, window: &Window) -> Result<()> {
        self.windows.activate(window)
    }

    fn place(&self, window: &Window, frame: Rect) -> Result<()> {
        self.windows.place(window, frame)
    }

    fn close(&self, window: &Window) -> Result<()> {
        self.windows.close(window)
    }
}
