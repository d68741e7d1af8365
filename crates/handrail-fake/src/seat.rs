//! The owner's fake screen, as a [`Seat`] and a [`DisplayClaim`].

use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{DisplayClaim, Frame, HeldInput, Result, Seat, SeatEvent, Topology};
use parking_lot::Mutex;

use crate::shared::{SeatListener, Shared};
use crate::state::{PANEL_HANDLE, Panel, SharingDialog};

/// A connection to the person's side of a fake desktop. Dropping it removes its panel and ends its events.
pub(crate) struct FakeSeat {
    shared: Arc<Shared>,
    instance: String,
    /// The last frame that this seat showed, by which it knows whether the panel is still its own.
    last_frame: Mutex<Option<Arc<Frame>>>,
    _listener: Arc<SeatListener>,
}

impl FakeSeat {
    /// Connects to a desktop, and names its display server `fresh_name` unless it has a name.
    pub fn connect(
        shared: &Arc<Shared>,
        fresh_name: &str,
        on_event: Box<dyn Fn(SeatEvent) + Send>,
    ) -> Result<Self> {
        let instance = shared.lock_display()?.instance.get_or_insert_with(|| fresh_name.into()).clone();
        shared.notify();
        let listener = Arc::new(Mutex::new(on_event));
        shared.seat_listeners.lock().push(Arc::downgrade(&listener));
        Ok(Self { shared: shared.clone(), instance, last_frame: Mutex::default(), _listener: listener })
    }
}

impl Seat for FakeSeat {
    fn instance(&self) -> &str {
        &self.instance
    }

    fn open_sharing_dialog(&self) {
        self.shared.update(|state| {
            if state.sharing_dialog == SharingDialog::NotAsked {
                state.sharing_dialog = SharingDialog::Open;
            }
        });
    }

    fn topology(&self) -> Result<Topology> {
        Ok(self.shared.lock_display()?.topology.clone())
    }

    fn is_locked(&self) -> Result<bool> {
        Ok(self.shared.lock_display()?.is_locked)
    }

    fn held_input(&self) -> Result<HeldInput> {
        let state = self.shared.lock_display()?;
        Ok(HeldInput { person: state.person_holds_input, synthetic: !state.held.is_empty() })
    }

    fn panel(&self) -> u64 {
        PANEL_HANDLE
    }

    fn show_panel(&self, frame: &Frame) -> Result<()> {
        let mut state = self.shared.lock_display()?;
        let area = state.topology.keep_on_a_monitor(frame.area);
        let frame = Arc::new(Frame { area, pixels: frame.pixels.clone() });
        *self.last_frame.lock() = Some(frame.clone());
        let frames_shown = state.panel.as_ref().map_or(0, |panel| panel.frames_shown) + 1;
        let is_on_top = state.panel.as_ref().is_none_or(|panel| panel.is_on_top);
        state.panel = Some(Panel { frame, is_on_top, frames_shown });
        self.shared.notify();
        Ok(())
    }

    fn stack_panel(&self, on_top: bool) -> Result<()> {
        if let Some(panel) = &mut self.shared.lock_display()?.panel {
            panel.is_on_top = on_top;
        }
        self.shared.notify();
        Ok(())
    }
}

impl Drop for FakeSeat {
    fn drop(&mut self) {
        let Some(last_frame) = self.last_frame.get_mut().take() else { return };
        self.shared.update(|state| {
            if state.panel.as_ref().is_some_and(|panel| Arc::ptr_eq(&panel.frame, &last_frame)) {
                state.panel = None;
                state.sharing_dialog = SharingDialog::NotAsked;
            }
        });
    }
}

/// A host's claim on a fake desktop, which lasts until it is dropped.
pub(crate) struct FakeClaim(Arc<Shared>);

impl FakeClaim {
    /// Claims a desktop, or fails with `desktop_busy` if it is claimed already.
    pub fn acquire(shared: &Arc<Shared>) -> Result<Self> {
        let mut state = shared.lock_display()?;
        if state.is_claimed {
            return Err(Reason::DesktopBusy.because("another Handrail service is this display's host"));
        }
        state.is_claimed = true;
        shared.notify();
        Ok(Self(shared.clone()))
    }
}

impl DisplayClaim for FakeClaim {
    fn is_held(&self) -> bool {
        !self.0.lock().is_gone
    }

    fn is_login_seat(&self) -> bool {
        self.0.lock().is_login_seat
    }

    fn keep_awake(&self) -> Result<()> {
        self.0.lock().check_display()
    }
}

impl Drop for FakeClaim {
    fn drop(&mut self) {
        self.0.update(|state| state.is_claimed = false);
    }
}
