//! Runs a checked batch, step by step. Each action is planned here once, on the platform's primitives.

mod aim;
mod expect;
pub(crate) mod find;
mod keyboard;
mod person;
mod pointer;
mod semantic;
mod windows;

pub(crate) use self::keyboard::keys_of;

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use handrail_contract::{Effect, Reason, Receipt, Refusal, StepResult};
use handrail_core::plan::{self, Operation, Plan, Step};
use handrail_core::{Permit, ReceiptBuilder, Resource};
use handrail_desktop::{Deadline, WindowKey};
use handrail_guardian::protocol::{Job, Report};

use crate::Result;
use crate::cache::ObservationRecord;
use crate::desktop::Desktop;
use crate::ports::{Lease, LeaseEvent};
use handrail_core::Policy;

/// How long a step's application gets to show what came of it, such as a dialog, before the batch goes on.
const AFTERMATH: Duration = Duration::from_secs(3);

pub(crate) struct Batch<'a> {
    desktop: &'a Desktop,
    lease: &'a dyn Lease,
    observed: &'a ObservationRecord,

    plan: &'a Plan,
    policy: Policy,
    deadline: Deadline,
    progress: ReceiptBuilder,

    /// The step that is running.
    index: usize,
    /// The batch's window, then its parent, and so on.
    lineage: Vec<WindowKey>,
    /// The batch's window had the focus when the agent last knew of it.
    had_focus: bool,
    /// Windows that the agent has seen, launched, or named in an `expect`.
    seen: HashSet<WindowKey>,
    /// The window that the running step is aimed at.
    aimed_at: Option<WindowKey>,
}

impl<'a> Batch<'a> {
    pub fn new(
        desktop: &'a Desktop,
        lease: &'a dyn Lease,
        observed: &'a ObservationRecord,

        plan: &'a Plan,
    ) -> Self {
        let mut batch = Self {
            desktop,
            lease,
            observed,

            plan,
            policy: lease.policy(),
            deadline: lease.deadline(plan.timeout),
            progress: ReceiptBuilder::new(plan.steps.iter().map(|step| step.kind)),

            index: 0,
            lineage: Vec::new(),
            had_focus: false,
            seen: observed.layout.windows.iter().map(|window| window.key).collect(),
            aimed_at: None,
        };
        if let Some(window) = observed.tree_window() {
            batch.follow(&observed.layout, window);
        }
        batch
    }

    pub fn run(mut self) -> (Receipt, Option<Refusal>) {
        let failure =
            self.run_steps().err().map(|refusal| plan::at_step(self.index, self.root_cause(refusal)));
        (self.progress.into_receipt(failure.as_ref().map(|refusal| refusal.reason)), failure)
    }

    fn run_steps(&mut self) -> Result<()> {
        self.wait_for_person()?;
        // A dialog that had closed before the batch does not give way to its parent: the agent aimed at the dialog.
        let layout = self.desktop.screen.layout()?;
        if self.lineage.first().is_some_and(|window| layout.window(*window).is_none()) {
            self.lineage.truncate(1);
        }
        for (index, step) in self.plan.steps.iter().enumerate() {
            self.index = index;
            self.run_step(step)?;
        }
        Ok(())
    }

    fn run_step(&mut self, step: &Step) -> Result<()> {
        self.check_fence()?;
        if step.op.takes_whole_desktop() {
            self.queue_for(Resource::Desktop)?;
        }
        self.desktop.screen_for(self.lease, &self.deadline)?;
        let expectation = step.expect.as_ref().map(|expect| self.before(step, expect)).transpose()?;
        self.aimed_at = None;
        let read_back = self.perform(&step.op)?;
        self.lease.report(LeaseEvent::StepSent);
        let is_wait = matches!(step.op, Operation::Wait(_));
        (self.result().done, self.result().effect) = (!is_wait || expectation.is_none(), Some(read_back));
        if read_back == Effect::NotSatisfied {
            return Err(Reason::ExpectationFailed
                .because("what was read back is not what was sent. Some fields take only keystrokes"));
        }
        if !is_wait {
            self.desktop.screen.drain(self.aimed_at, &self.deadline.limited_to(AFTERMATH))?;
        }
        if let Some(expectation) = expectation {
            self.after(&expectation, is_wait)?;
        }
        Ok(())
    }

    fn perform(&mut self, op: &Operation) -> Result<Effect> {
        match op {
            Operation::Wait(time) if self.deadline.sleep(*time) => Ok(Effect::Unverified),
            Operation::Wait(_) => Err(Reason::Timeout.into()),
            Operation::Press(target) => self.press(target),
            Operation::AppendText(target, text) => self.append_text(target, text),
            Operation::SetValue(target, text) => self.set_value(target, text),
            Operation::Select(target, option) => self.select(target, option),
            Operation::Menu(items) => self.menu(items),
            Operation::Focus(window) => self.focus(*window),
            Operation::Place(window, corners) => self.place(*window, *corners),
            Operation::Close(window) => self.close(*window),
            Operation::Launch(words) => self.launch(words),
            Operation::Click { aim, button, count, modifiers } => self.click(aim, *button, *count, modifiers),
            Operation::Move(aim) => self.move_pointer(aim),
            Operation::Drag { path, button, modifiers, time } => self.drag(path, *button, modifiers, *time),
            Operation::Scroll { aim, dx, dy, modifiers } => self.scroll(aim, *dx, *dy, modifiers),
            Operation::Type(text) => self.type_text(text),
            Operation::Key { chord, repeat, hold } => self.press_keys(chord, *repeat, *hold),
        }
    }

    fn result(&mut self) -> &mut StepResult {
        &mut self.progress.steps[self.index]
    }

    fn check_fence(&self) -> Result<()> {
        self.lease.check()?;
        if self.deadline.has_expired() { Err(Reason::Timeout.into()) } else { Ok(()) }
    }

    /// A wait that a fence or the deadline cut short fails in its own terms. This says what really ended it.
    fn root_cause(&self, refusal: Refusal) -> Refusal {
        if refusal.reason == Reason::CaptureLost {
            return self.lease.explain(refusal);
        }
        match (self.check_fence(), refusal.reason) {
            (Err(fence), Reason::ExpectationFailed) if fence.reason == Reason::Timeout => refusal,
            (_, Reason::OutcomeUnknown) => refusal,
            (Err(fence), _) => fence,
            // Only the guardian says this with the lease intact: it heard nothing from the service for too long.
            (Ok(()), Reason::Cancelled) => {
                Reason::Timeout.because("the service stalled, and its guardian let go")
            }
            (Ok(()), _) => refusal,
        }
    }

    /// Everything that changes the desktop asks here first. The intent is durable before the first permit.
    fn permit(&mut self) -> Result<Permit> {
        self.check_fence()?;
        self.lease.permit()
    }

    fn dispatch(&mut self, job: Job) -> Result<Report> {
        let permit = self.permit()?;
        self.desktop.has_used_guardian.store(true, Ordering::Relaxed);
        let mut report = self.desktop.guardian.run(permit, job, &self.deadline);
        if report.dispatched {
            self.progress.dispatched(report.released);
            self.result().effect = Some(Effect::Unverified);
            if !report.released {
                report.failure.get_or_insert(Reason::StrandedInput.because("the release was not confirmed"));
            }
        }
        Ok(report)
    }
}
