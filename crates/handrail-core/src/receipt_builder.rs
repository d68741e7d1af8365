//! A running batch's evidence, and the receipt that follows from it.

use handrail_contract::{ActionKind, InputOutcome, Reason, Receipt, ReceiptStatus, StepResult};

#[derive(Clone, Debug)]
pub struct ReceiptBuilder {
    pub steps: Vec<StepResult>,
    outcome: InputOutcome,
    unanswered: bool,
}

impl ReceiptBuilder {
    pub fn new(actions: impl IntoIterator<Item = ActionKind>) -> Self {
        let not_run = |action| {
            let mut step = StepResult::default();
            step.action = action;
            step
        };
        let steps = actions.into_iter().map(not_run).collect();
        Self { steps, outcome: InputOutcome::NotDispatched, unanswered: false }
    }

    /// Something reached the desktop. `released` is the display server's word that nothing of it is held;
    /// a call that presses nothing has it by nature.
    pub fn dispatched(&mut self, released: bool) {
        if !released {
            self.outcome = InputOutcome::ReleaseUnknown;
        } else if self.outcome == InputOutcome::NotDispatched {
            self.outcome = InputOutcome::ReleasedVerified;
        }
    }

    /// An application took a call and never answered, so it may yet act on it.
    pub fn unanswered(&mut self) {
        self.dispatched(false);
        self.unanswered = true;
    }

    pub fn anything_sent(&self) -> bool {
        self.outcome != InputOutcome::NotDispatched
    }

    /// The reason says why the batch ended, and has no say in what was sent.
    pub fn into_receipt(self, failure: Option<Reason>) -> Receipt {
        let mut receipt = Receipt::default();
        receipt.status = match failure {
            _ if self.unanswered => ReceiptStatus::Unknown,
            None => ReceiptStatus::Completed,
            Some(_) if self.anything_sent() => ReceiptStatus::Interrupted,
            Some(_) => ReceiptStatus::Refused,
        };
        receipt.input_outcome = self.outcome;
        receipt.steps = self.steps;
        receipt.reason = failure;
        receipt
    }
}
