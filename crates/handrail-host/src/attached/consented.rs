//! The screen as one session may know it: only the monitors that the owner agreed to.

use std::sync::Arc;
use std::time::Instant;

use handrail_contract::Reason;
use handrail_desktop::{
    Capture, Deadline, DrainStatus, InputDevices, Layout, Rect, Result, Screen, Surface, Window, WindowKey,
};

use super::presence::Member;

pub(crate) struct Consented {
    pub whole: Arc<dyn Screen>,
    pub member: Arc<Member>,
}

impl Member {
    pub fn areas(&self) -> Vec<Rect> {
        self.monitors.lock().iter().map(|monitor| monitor.area).collect()
    }
}

impl Screen for Consented {
    fn layout(&self) -> Result<Layout> {
        let (mut layout, areas) = (self.whole.layout()?, self.member.areas());
        let shows = |surface: Surface| areas.iter().any(|area| area.intersection(surface.frame).is_some());
        // A window's title and tree are all or nothing, so nearly all of it must be on those monitors.
        let whole_screen = layout.screen;
        let is_shared = |window: &Window| {
            let pixels_in = |area: &Rect| {
                area.intersection(window.surface.frame)
                    .map_or(0, |it| i64::from(it.width) * i64::from(it.height))
            };
            shows(window.surface)
                && areas.iter().map(pixels_in).sum::<i64>() * 10 >= pixels_in(&whole_screen) * 9
        };
        let bounds =
            areas.iter().copied().reduce(Rect::union).and_then(|bounds| bounds.intersection(layout.screen));
        layout.screen = bounds.ok_or(Reason::TopologyChanged)?;
        layout.windows.retain(|window| !window.is_placed() || is_shared(window));
        layout.popups.retain(|popup| shows(popup.surface));
        layout.active = layout.active.filter(|active| layout.window(*active).is_some());
        Ok(layout)
    }

    fn capture(&self, area: Rect) -> Result<Capture> {
        Ok(self.whole.capture(area)?.clipped_to(&self.member.areas()))
    }

    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        Ok(self.whole.capture_surface(surface, area)?.map(|shot| shot.clipped_to(&self.member.areas())))
    }

    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        self.whole.drain(window, deadline)
    }

    fn has_finished_calls(&self, window: Option<WindowKey>, deadline: &Deadline) -> bool {
        self.whole.has_finished_calls(window, deadline)
    }

    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.whole.drawn_since(since)
    }

    fn revision(&self) -> u64 {
        self.whole.revision()
    }

    fn wait_for_change(&self, seen: u64, deadline: &Deadline) {
        self.whole.wait_for_change(seen, deadline);
    }

    fn devices(&self) -> Result<InputDevices> {
        self.whole.devices()
    }

    fn activate(&self, window: &Window) -> Result<()> {
        self.whole.activate(window)
    }

    fn place(&self, window: &Window, frame: Rect) -> Result<()> {
        self.whole.place(window, frame)
    }

    fn close(&self, window: &Window) -> Result<()> {
        self.whole.close(window)
    }
}
