//! The steps that every job is made of. Each step that sends input checks the fence and writes the ledger first.

use std::error::Error as _;
use std::time::Duration;

use handrail_contract::{Key, Reason};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Permit, Point, Result, WindowKey,
};

use crate::injector::Injector;
use crate::protocol::Report;

/// An application that takes longer than this to handle its input counts as unresponsive.
const APP_TIMEOUT: Duration = Duration::from_secs(5);

/// One job while it runs: its permit, its fence, and the count of what it has sent.
pub(crate) struct RunningJob<'a, 'input> {
    injector: &'a mut Injector<'input>,
    permit: Permit,
    number: u64,
    /// Expires when the job's lease is revoked, or when the service goes silent or away.
    fence: Deadline,
    report: Report,
}

impl<'a, 'input> RunningJob<'a, 'input> {
    /// Starts a job that aims at `window`.
    pub fn start(
        injector: &'a mut Injector<'input>,
        permit: Permit,
        number: u64,
        fence: Deadline,
        window: Option<WindowKey>,
    ) -> Self {
        injector.window = window;
        Self { injector, permit, number, fence, report: Report::default() }
    }

    /// Releases whatever the job still holds, and returns its report.
    pub fn finish(mut self, outcome: Result<()>) -> Report {
        if let Err(failure) = outcome {
            if failure.source().is_some() {
                self.report.cause = Some(failure.log_text());
            }
            self.report.failure = Some(failure);
        }
        // A release that cannot be measured is reported as one that did not happen.
        self.report.released = self.injector.release_all().unwrap_or(false);
        self.report
    }

    /// Returns the devices, for queries. Sending needs the permit, which only this type's methods have.
    pub fn input(&mut self) -> &mut dyn Input {
        self.injector.input
    }

    /// Fails if the job may send no more.
    pub fn check_fence(&self) -> Result<()> {
        if self.fence.has_expired() {
            return Err(Reason::Cancelled.into());
        }
        if self.injector.is_marked_stopped() {
            return Err(Reason::UserStopped.into());
        }
        Ok(())
    }

    /// Sleeps for `time`, or until the job may send no more.
    pub fn sleep(&self, time: Duration) {
        let end = self.fence.limited_to(time);
        while let Some(wait) = end.next_wait()
            && !self.injector.is_marked_stopped()
        {
            std::thread::sleep(wait);
        }
    }

    /// Runs a check and the input that depends on it, with no other program in between.
    pub fn run_exclusively(&mut self, check_and_send: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.check_fence()?;
        self.injector.input.exclusive(true)?;
        let outcome = check_and_send(self);
        self.injector.input.exclusive(false)?;
        self.injector.input.flush()?;
        outcome
    }

    /// Checks the fence, then writes to the ledger that events are about to go out and that `codes` may be held.
    pub fn record_dispatch(&mut self, codes: &[InputCode]) -> Result<()> {
        self.check_fence()?;
        self.injector.update_ledger(|entry| {
            entry.job = self.number;
            entry.sent = self.report.sent;
            for code in codes {
                if !entry.held.contains(code) {
                    entry.held.push(*code);
                }
            }
        })?;
        self.report.dispatched = true;
        Ok(())
    }

    /// Presses keys and buttons in order, after writing them to the ledger.
    pub fn press(&mut self, codes: &[InputCode]) -> Result<()> {
        self.record_dispatch(codes)?;
        for code in codes {
            self.injector.input.press(&self.permit, *code)?;
        }
        Ok(())
    }

    /// Releases keys and buttons, last first.
    pub fn release(&mut self, codes: &[InputCode]) -> Result<()> {
        self.injector.release(codes)
    }

    /// Counts one more key or chord as sent.
    pub fn count_sent(&mut self) {
        self.report.sent += 1;
    }

    /// Moves the pointer. The caller has checked the fence.
    pub fn move_pointer(&mut self, point: Point) -> Result<()> {
        self.injector.input.move_to(&self.permit, point)
    }

    /// Waits for the application to catch up, so that little is ever queued where a Stop cannot reach it.
    pub fn wait_for_app(&mut self) -> Result<DrainStatus> {
        let status = self.injector.input.drain(self.injector.window, &self.fence.limited_to(APP_TIMEOUT))?;
        self.check_fence()?;
        if status == DrainStatus::Pending { Err(Reason::AppUnresponsive.into()) } else { Ok(status) }
    }

    /// Waits, for at most `timeout`, until the window manager has handled what was sent.
    pub fn wait_for_window_manager(&mut self, timeout: Duration) -> Result<()> {
        self.injector.input.drain(None, &self.fence.limited_to(timeout))?;
        Ok(())
    }

    /// Sets the keyboard's locks until the job ends. `choose` maps the present state to the wanted one.
    pub fn override_locks(&mut self, choose: impl FnOnce(LockState) -> LockState) -> Result<()> {
        let found = self.injector.input.locks()?;
        let wanted = choose(found);
        if wanted != found {
            self.injector.update_ledger(|entry| entry.locks = Some(found))?;
            self.injector.input.set_locks(&self.permit, wanted)?;
        }
        Ok(())
    }

    /// Makes unused key codes type these keys until the job ends, after writing the codes to the ledger.
    pub fn bind_keys(&mut self, bindings: &[(KeyCode, Key)]) -> Result<()> {
        self.check_fence()?;
        self.injector.update_ledger(|entry| {
            for (code, _) in bindings {
                if !entry.borrowed.contains(code) {
                    entry.borrowed.push(*code);
                }
            }
        })?;
        self.injector.input.bind(&self.permit, bindings)
    }
}
