//! Pressing and letting go, with the ledger kept ahead of both.

use std::time::Duration;

use handrail_contract::Reason;
use handrail_desktop::{Deadline, DrainStatus, Input, InputCode, LockState, Result, WindowKey};

use crate::ledger::{Entry, Ledger};
use crate::protocol::{Inspection, Job, Report};

/// An application that takes longer than this over its input is unresponsive.
const APP_PATIENCE: Duration = Duration::from_secs(5);
/// Short, because a Stop waits for it.
const LAST_DRAIN: Duration = Duration::from_millis(200);
const RELEASE_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Injector<'a> {
    pub input: &'a mut dyn Input,
    ledger: Ledger,
    pub entry: Entry,
    /// The running job's fence.
    pub deadline: Deadline,
    pub report: Report,
    job: u64,
    /// The window that was last sent anything.
    pub window: Option<WindowKey>,
}

impl<'a> Injector<'a> {
    /// Starts by letting go of whatever an earlier guardian left in the ledger.
    pub fn new(input: &'a mut dyn Input, ledger: Ledger) -> Result<Self> {
        let entry =
            ledger.read().map_err(|_| Reason::StorageUnavailable.because("the ledger cannot be read"))?;
        let deadline = Deadline::after(Duration::ZERO);
        let mut injector =
            Self { input, ledger, entry, deadline, report: Report::default(), job: 0, window: None };
        injector.release_all()?;
        Ok(injector)
    }

    pub fn run(&mut self, number: u64, job: Job, deadline: Deadline) -> Report {
        (self.job, self.deadline) = (number, deadline);
        let outcome = match job {
            Job::Type { window, keys } => self.type_keys(window, &keys),
            Job::Chord { window, keys, repeat, hold } => self.press_chord(window, &keys, repeat, hold),
            Job::Pointer { spot, modifiers, gesture } => self.point(spot, &modifiers, &gesture),
        };
        self.report.failure = outcome.err();
        self.report.released = self.release_all().unwrap_or(false);
        std::mem::take(&mut self.report)
    }

    pub fn inspect(&mut self) -> Inspection {
        let deadline = Deadline::after(LAST_DRAIN);
        let drain =
            self.window.map_or(Ok(DrainStatus::Handled), |window| self.input.drain(Some(window), &deadline));
        let released = self.release_all();
        Inspection {
            released: released
                .and_then(|is_up| if is_up { self.input.unplug().map(|()| true) } else { Ok(false) })
                .ok(),

            app_drained: drain
                .ok()
                .filter(|drain| *drain != DrainStatus::Unsupported)
                .map(|it| it == DrainStatus::Handled),
        }
    }

    pub fn check_fence(&self) -> Result<()> {
        if self.deadline.has_expired() { Err(Reason::Cancelled.into()) } else { Ok(()) }
    }

    /// Runs a check and the input that depends on it with no other program in between.
    pub fn exclusively(&mut self, check_and_send: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.check_fence()?;
        self.input.exclusive(true)?;
        let outcome = check_and_send(self);
        self.input.exclusive(false)?;
        self.input.flush()?;
        outcome
    }

    /// Makes the ledger say what is about to be done.
    pub fn record(&mut self, change: impl FnOnce(&mut Entry)) -> Result<()> {
        change(&mut self.entry);
        self.ledger
            .write(&self.entry)
            .map_err(|_| Reason::StorageUnavailable.because("the ledger cannot be written"))
    }

    /// The last step before events go out: the fence, then the ledger.
    pub fn commit_to(&mut self, controls: &[InputCode]) -> Result<()> {
        self.check_fence()?;
        let (job, sent) = (self.job, self.report.sent);
        self.record(|entry| {
            (entry.job, entry.sent) = (job, sent);
            for control in controls {
                if !entry.held.contains(control) {
                    entry.held.push(*control);
                }
            }
        })?;
        self.report.dispatched = true;
        Ok(())
    }

    pub fn press(&mut self, controls: &[InputCode]) -> Result<()> {
        self.commit_to(controls)?;
        controls.iter().try_for_each(|control| self.input.set_down(*control, true))
    }

    /// They stay in the ledger until the display server has answered something later.
    pub fn release(&mut self, controls: &[InputCode]) -> Result<()> {
        controls.iter().rev().try_for_each(|control| self.input.set_down(*control, false))
    }

    /// Waits for the application to catch up, so that little is ever queued where Stop cannot reach it.
    pub fn wait_for_app(&mut self) -> Result<DrainStatus> {
        let drain = self.input.drain(self.window, &self.deadline.limited_to(APP_PATIENCE))?;
        self.check_fence()?;
        if drain == DrainStatus::Pending { Err(Reason::AppUnresponsive.into()) } else { Ok(drain) }
    }

    /// Sets the locks that strokes are meant for, until the job ends.
    pub fn suspend_locks(&mut self, wanted: impl FnOnce(LockState) -> LockState) -> Result<()> {
        let found = self.input.locks()?;
        let wanted = wanted(found);
        if wanted != found {
            self.record(|entry| entry.locks = Some(found))?;
            self.input.set_locks(wanted)?;
        }
        Ok(())
    }

    /// Undoes what the ledger holds, and nothing else. True if the display server shows it all up.
    fn release_all(&mut self) -> Result<bool> {
        let held = self.entry.held.clone();
        let mut down = self.input.still_down(&held)?;
        self.release(&down)?;
        let patience = Deadline::after(RELEASE_PATIENCE);
        while !down.is_empty() && !patience.has_expired() {
            self.input.drain(None, &patience)?;
            down = self.input.still_down(&held)?;
        }
        if !self.entry.borrowed.is_empty() {
            // Keys still queued in the application mean nothing once the keymap is back.
            self.input.drain(self.window, &Deadline::after(LAST_DRAIN))?;
            self.input.bind(&self.entry.borrowed.iter().map(|code| (*code, None)).collect::<Vec<_>>())?;
        }
        if let Some(locks) = self.entry.locks {
            self.input.set_locks(locks)?;
        }
        let released = down.is_empty();
        // A ledger that cannot be cleared only makes a successor release again.
        let _ = self.record(|entry| (entry.held, entry.borrowed, entry.locks) = (down, Vec::new(), None));
        Ok(released)
    }
}
