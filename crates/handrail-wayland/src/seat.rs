//! The [`Seat`] of a Wayland desktop: its monitors, its lock screen and Handrail's panel.

use std::sync::Arc;

use handrail_desktop::{Capabilities, Frame, HeldInput, Point, Rect, Result, Seat, SeatEvent, Topology};

use crate::connection::Connection;
use crate::kwin::KwinScript;
use crate::outline::Outline;
use crate::panel::PANEL_HANDLE;
use crate::screen::WaylandScreen;
use crate::seat_events::SeatEventSender;
use crate::windows::KeyboardFocus;

/// Shows the panel and detects the lock screen under a Wayland compositor. Dropping it disconnects.
pub(crate) struct WaylandSeat {
    pub instance: String,
    pub capabilities: Capabilities,
    pub screen: Arc<WaylandScreen>,
    pub connection: Arc<Connection>,
    pub events: SeatEventSender,
    pub outline: Outline,
    /// The script that says whether the panel can be seen, under KWin.
    pub kwin: Option<Arc<KwinScript>>,
}

impl Seat for WaylandSeat {
    fn instance(&self) -> &str {
        &self.instance
    }

    fn open_sharing_dialog(&self) {
        let is_unanswered = self.screen.capture_source.request_permission();
        if is_unanswered {
            self.screen.panel.restart_hidden_timer();
        }
    }

    fn topology(&self) -> Result<Topology> {
        let monitors = self.screen.outputs.read()?;
        Ok(Topology { monitors: monitors.monitors(), scale: self.screen.panel.scale(&monitors) as f32 })
    }

    /// No protocol reports this. It is inferred: a lock screen takes the keyboard from every window, and hides the panel.
    fn is_locked(&self) -> Result<bool> {
        match self.screen.windows.keyboard_focus()? {
            KeyboardFocus::Window => Ok(false),
            KeyboardFocus::Shell => Ok(true),
            // GNOME's and KDE's shells report their lock screens themselves.
            KeyboardFocus::Nothing if !self.capabilities.captures_without_dialog => Ok(false),
            KeyboardFocus::Nothing => self.screen.panel.is_missing_from_capture(|area| {
                self.screen.capture_frame(&self.screen.outputs.read()?, area)
            }),
        }
    }

    fn held_input(&self) -> Result<HeldInput> {
        Ok(HeldInput::default())
    }

    fn panel(&self) -> u64 {
        PANEL_HANDLE
    }

    fn show_panel(&self, frame: &Frame) -> Result<()> {
        self.screen.panel.show(frame, &self.screen.outputs.read()?)
    }

    /// The panel is never lowered, because the compositor itself puts a lock screen above everything.
    fn stack_panel(&self, on_top: bool) -> Result<()> {
        let panel = &self.screen.panel;
        let monitors = self.screen.outputs.read()?;
        panel.reposition(&monitors)?;
        // A layer is checked in a capture, and the portal may show other monitors than the panel's, or none yet.
        let can_check = !self.capabilities.keeps_panel_on_top || self.capabilities.captures_without_dialog;
        if on_top
            && self.kwin.is_none()
            && can_check
            && panel.check_hidden(&monitors, |area| self.screen.capture_frame(&monitors, area))?
        {
            self.events.send(SeatEvent::PanelHidden);
        }
        Ok(())
    }

    fn move_panel(&self, corner: Point) -> Result<bool> {
        self.screen.panel.move_to(corner, &self.screen.outputs.read()?)
    }

    fn is_panel_visible(&self) -> Result<bool> {
        self.kwin.as_ref().map_or(Ok(true), |kwin| kwin.shows_panel())
    }

    fn show_outline(&self, area: Option<Rect>) -> Result<()> {
        self.outline.show(area, &self.screen.outputs.read()?)
    }
}

impl Drop for WaylandSeat {
    fn drop(&mut self) {
        self.events.close();
        self.screen.capture_source.close();
        self.connection.close();
    }
}
