//! The input devices together with the ledger, and undoing what the ledger holds.

use std::time::Duration;

use handrail_contract::Reason;
use handrail_desktop::{Deadline, DrainStatus, Input, InputCode, Result, WindowKey};

use crate::ledger::{Entry, Ledger};
use crate::protocol::Inspection;

/// How long clean-up waits for an application to handle its input. It is short, because a Stop waits for it.
const CLEANUP_DRAIN_TIMEOUT: Duration = Duration::from_millis(200);
/// How long the display server has to show that released keys are up.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(1);

/// The pointer and keyboard, with the ledger of what may be held down or changed. It outlives every job.
pub(crate) struct Injector<'a> {
    pub input: &'a mut dyn Input,
    /// The window that input was last aimed at.
    pub window: Option<WindowKey>,
    ledger: Ledger,
    /// What was last written to the ledger.
    entry: Entry,
}

impl<'a> Injector<'a> {
    /// Creates an injector, after releasing whatever an earlier guardian left in the ledger.
    pub fn new(input: &'a mut dyn Input, ledger: Ledger) -> Result<Self> {
        let entry = ledger.read().map_err(|error| {
            Reason::StorageUnavailable.because("the ledger cannot be read").caused_by(error)
        })?;
        let mut injector = Self { input, window: None, ledger, entry };
        injector.release_all()?;
        Ok(injector)
    }

    /// Whether `handrail stop` has set the ledger's stop mark.
    pub fn is_marked_stopped(&self) -> bool {
        self.ledger.is_marked_stopped()
    }

    /// Changes the ledger's entry and writes it. Call it before doing what the change describes.
    pub fn update_ledger(&mut self, change: impl FnOnce(&mut Entry)) -> Result<()> {
        change(&mut self.entry);
        self.ledger.write(&self.entry).map_err(|error| {
            Reason::StorageUnavailable.because("the ledger cannot be written").caused_by(error)
        })
    }

    /// Releases keys and buttons, last first. They stay in the ledger until the display server shows them up.
    pub fn release(&mut self, codes: &[InputCode]) -> Result<()> {
        for code in codes.iter().rev() {
            self.input.release(*code)?;
        }
        Ok(())
    }

    /// Undoes what the ledger holds, and nothing else. Returns true if the display server shows all of it up.
    pub fn release_all(&mut self) -> Result<bool> {
        let held = self.entry.held.clone();
        let mut down = self.input.still_down(&held)?;
        self.release(&down)?;
        let deadline = Deadline::after(RELEASE_TIMEOUT);
        while !down.is_empty() && !deadline.has_expired() {
            self.input.drain(None, &deadline)?;
            down = self.input.still_down(&held)?;
        }
        if !self.entry.borrowed.is_empty() {
            // Keys that are still queued in the application mean nothing once the keymap is restored.
            self.input.drain(self.window, &Deadline::after(CLEANUP_DRAIN_TIMEOUT))?;
            self.input.unbind(&self.entry.borrowed)?;
        }
        if let Some(locks) = self.entry.locks {
            self.input.restore_locks(locks)?;
        }
        let released = down.is_empty();
        // A ledger that cannot be cleared does no harm: it only makes a successor release again.
        let _ = self.update_ledger(|entry| {
            entry.held = down;
            entry.borrowed.clear();
            entry.locks = None;
        });
        Ok(released)
    }

    /// Releases everything, and measures whether that worked and whether the application has handled its input.
    ///
    /// A measurement that fails is reported as `None`.
    pub fn inspect(&mut self) -> Inspection {
        let app_drained = self.is_app_drained();
        let released = self.release_and_unplug().ok();
        Inspection { released, app_drained }
    }

    /// Returns whether the last window has handled all its input, or `None` if that cannot be measured.
    fn is_app_drained(&mut self) -> Option<bool> {
        if self.window.is_none() {
            return Some(true);
        }
        match self.input.drain(self.window, &Deadline::after(CLEANUP_DRAIN_TIMEOUT)) {
            Ok(DrainStatus::Handled) => Some(true),
            Ok(DrainStatus::Pending) => Some(false),
            Ok(DrainStatus::Unsupported) | Err(_) => None,
        }
    }

    /// Releases everything and, if all of it is up, removes the virtual devices. Returns true if all of it is up.
    fn release_and_unplug(&mut self) -> Result<bool> {
        let released = self.release_all()?;
        if released {
            self.input.unplug()?;
        }
        Ok(released)
    }
}
