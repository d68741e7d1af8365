//! The owner's screen as one session may know it: only the monitors that the owner shares with it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use handrail_contract::Reason;
use handrail_core::SessionId;
use handrail_desktop::{
    Capture, ClipboardOffer, Deadline, DrainStatus, InputDevices, Launcher, Layout, Permit, Rect, Result,
    Screen, Surface, Window, WindowKey,
};
use handrail_executor::ports::OwnerScreen;
use handrail_indicator::place_clear_of;

use super::display::AttachedDisplay;

/// One session's view of the attached display. It masks the pixels and drops the windows of other monitors.
pub(super) struct SharedScreen {
    pub display: Arc<AttachedDisplay>,
    pub session: SessionId,
    pub off_limits_pids: Vec<u32>,
}

impl OwnerScreen for SharedScreen {
    fn refresh(&self) -> Result<()> {
        self.display.refresh()?;
        self.display.pause_if_panel_is_hidden()
    }

    fn is_person_active(&self, period: Duration) -> Result<bool> {
        Ok(self.display.seat.held_input()?.person || self.display.presence.was_active_within(period))
    }

    fn has_person_pressed_in(&self, window: WindowKey, since: Instant) -> bool {
        self.display.presence.has_pressed_in(window, since)
    }

    fn shared_areas(&self) -> Vec<Rect> {
        self.display.coordinator.read(|rules| match rules.consent(&self.session) {
            Some(consent) => consent.monitors.iter().map(|monitor| monitor.area).collect(),
            None => Vec::new(),
        })
    }

    fn whole_layout(&self) -> Result<Layout> {
        self.display.screen.layout()
    }

    fn panel(&self) -> u64 {
        self.display.seat.panel()
    }

    fn off_limits_pids(&self) -> &[u32] {
        &self.off_limits_pids
    }

    fn move_panel_off(&self, panel: Rect, area: Rect) -> Result<bool> {
        match place_clear_of(&self.display.topology(), panel, area) {
            Some(corner) => self.display.seat.move_panel(corner),
            None => Ok(false),
        }
    }

    fn point_out(&self, name: &str, area: Option<Rect>) {
        self.display.presence.point_out(&self.session, name, area);
    }

    fn launcher(&self) -> Option<&dyn Launcher> {
        self.display.launcher.as_deref()
    }
}

impl Screen for SharedScreen {
    fn layout(&self) -> Result<Layout> {
        let layout = self.display.screen.layout()?;
        Ok(handrail_checks::shared_monitors::restrict_layout(layout, &self.shared_areas())
            .ok_or(Reason::TopologyChanged)?)
    }

    fn capture(&self, area: Rect) -> Result<Capture> {
        Ok(self.display.screen.capture(area)?.clipped_to(&self.shared_areas()))
    }

    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        let capture = self.display.screen.capture_surface(surface, area)?;
        Ok(capture.map(|capture| capture.clipped_to(&self.shared_areas())))
    }

    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        self.display.screen.drain(window, deadline)
    }

    fn has_finished_calls(&self, window: Option<WindowKey>, deadline: &Deadline) -> bool {
        self.display.screen.has_finished_calls(window, deadline)
    }

    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.display.screen.drawn_since(since)
    }

    fn revision(&self) -> u64 {
        self.display.screen.revision()
    }

    fn wait_for_change(&self, seen: u64, deadline: &Deadline) {
        self.display.screen.wait_for_change(seen, deadline);
    }

    fn devices(&self) -> Result<InputDevices> {
        self.display.screen.devices()
    }

    fn activate(&self, permit: Permit, window: &Window) -> Result<()> {
        self.display.screen.activate(permit, window)
    }

    fn place(&self, permit: Permit, window: &Window, frame: Rect) -> Result<()> {
        self.display.screen.place(permit, window, frame)
    }

    fn offer_text(&self, permit: Permit, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardOffer>> {
        self.display.screen.offer_text(permit, text, deadline)
    }

    fn close(&self, permit: Permit, window: &Window) -> Result<()> {
        self.display.screen.close(permit, window)
    }
}
