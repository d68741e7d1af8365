//! Builds a batch's receipt from what it sent.

use handrail_contract::{ActionKind, InputOutcome, Reason, Receipt, ReceiptStatus, StepResult};

/// Collects what a running batch has sent, and builds its receipt from that.
#[derive(Clone, Debug)]
pub struct ReceiptBuilder {
    pub steps: Vec<StepResult>,
    outcome: InputOutcome,
    unanswered: bool,
}

impl ReceiptBuilder {
    /// Starts the receipt of a batch in which no step has run.
    pub fn new(actions: impl IntoIterator<Item = ActionKind>) -> Self {
        let not_run = |action| {
            let mut step = StepResult::default();
            step.action = action;
            step
        };
        let steps = actions.into_iter().map(not_run).collect();
        Self { steps, outcome: InputOutcome::NotDispatched, unanswered: false }
    }

    /// Records that something reached the desktop.
    ///
    /// `released` says whether the display server confirmed that none of it is still held. It is true for a call that
    /// presses nothing.
    pub fn record_dispatch(&mut self, released: bool) {
        if !released {
            self.outcome = InputOutcome::ReleaseUnknown;
        } else if self.outcome == InputOutcome::NotDispatched {
            self.outcome = InputOutcome::ReleasedVerified;
        }
    }

    /// Records that an application took a call and never answered, so that it may yet act on it.
    pub fn record_unanswered(&mut self) {
        self.record_dispatch(false);
        self.unanswered = true;
    }

    /// Whether anything has reached the desktop.
    pub fn anything_sent(&self) -> bool {
        self.outcome != InputOutcome::NotDispatched
    }

    /// Builds the receipt. `failure` says why the batch ended early, and has no effect on the input outcome.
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
