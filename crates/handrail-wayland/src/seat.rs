use std::sync::{Arc, mpsc};

use handrail_desktop::{Frame, HeldInput, Result, Seat, SeatEvent, Secrets, Topology};

use crate::link::Link;
use crate::panel;
use crate::screen::WaylandScreen;
use crate::windows::Keyboard;

/// Passes events to a thread of their own, so that the host can ask the compositor while it handles one. `None` ends it.
#[derive(Clone)]
pub(crate) struct Teller(pub mpsc::Sender<Option<SeatEvent>>);

impl Teller {
    pub fn tell(&self, event: SeatEvent) {
        let _ = self.0.send(Some(event));
    }
}

pub(crate) struct WaylandSeat {
    pub instance: String,
    pub secrets: Secrets,
    pub screen: Arc<WaylandScreen>,
    pub link: Arc<Link>,
    pub teller: Teller,
}

impl Seat for WaylandSeat {
    fn instance(&self) -> &str {
        &self.instance
    }

    fn secrets(&self) -> Secrets {
        self.secrets
    }

    fn ask_system(&self) {
        if self.screen.pictures.ask() {
            self.screen.panel.forget_being_hidden();
        }
    }

    fn topology(&self) -> Result<Topology> {
        let monitors = self.screen.outputs.read()?;
        Ok(Topology { monitors: monitors.monitors(), scale: self.screen.panel.scale(&monitors) as f32 })
    }

    /// No protocol says so. A lock screen takes the keyboard from every window, and hides the panel.
    fn is_locked(&self) -> Result<bool> {
        match self.screen.windows.keyboard()? {
            Keyboard::Window => Ok(false),
            Keyboard::Shell => Ok(true),
            // GNOME's and KDE's shells say so themselves.
            Keyboard::NoOne if self.secrets.pixels => Ok(false),
            Keyboard::NoOne => self
                .screen
                .panel
                .is_missing_from(|area| self.screen.frame(&self.screen.outputs.read()?, area)),
        }
    }

    fn held_input(&self) -> Result<HeldInput> {
        Ok(HeldInput::default())
    }

    fn panel(&self) -> u64 {
        panel::HANDLE
    }

    fn show_panel(&self, frame: &Frame) -> Result<()> {
        self.screen.panel.show(frame, &self.screen.outputs.read()?)
    }

    /// The compositor puts a lock screen over all by itself.
    fn stack_panel(&self, on_top: bool) -> Result<()> {
        let (panel, monitors) = (&self.screen.panel, self.screen.outputs.read()?);
        panel.tend(&monitors)?;
        // The portal may show other monitors than the panel's, or none yet.
        let can_look = self.secrets.stacking || !self.secrets.pixels;
        if on_top
            && can_look
            && panel.is_out_of_sight(&monitors, |area| self.screen.frame(&monitors, area))?
        {
            self.teller.tell(SeatEvent::PanelHidden);
        }
        Ok(())
    }
}

impl Drop for WaylandSeat {
    fn drop(&mut self) {
        let _ = self.teller.0.send(None);
        self.screen.pictures.close();
        self.link.close();
    }
}
