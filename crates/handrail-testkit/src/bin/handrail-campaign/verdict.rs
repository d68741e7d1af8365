//! What a trial found.

use std::time::Duration;

/// A way in which Handrail can break its rules in a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// It said that input was released while a key or button was still down.
    FalseRelease,
    /// A key or button stayed down for too long after the fault.
    HeldTooLong,
    /// Some input arrived more than once.
    RanTwice,
    /// A key reached a window that the agent did not aim at.
    WrongWindow,
    /// An act that was sent again was not known as a duplicate.
    LostReceipt,
    /// The keymap or the input devices were left changed.
    KeymapOrDevices,
    /// The session was not quarantined, or not closed, as it should have been.
    Recovery,
    /// `handrail stop` was slow to answer, or did not report a clean end.
    FailedStop,
    /// A control that the policy keeps for the person was pressed.
    PolicyLifted,
}

/// The result of one trial.
#[derive(Default)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    pub was_quarantined: bool,
    /// The act ended before the panic was due, so the run does not count.
    pub was_spared: bool,
    /// How long after the fault all keys and buttons were up.
    pub release_time: Duration,
}

impl Verdict {
    /// Records the violation unless the condition holds.
    pub fn require(&mut self, condition: bool, violation: Violation) {
        if !condition {
            self.violations.push(violation);
        }
    }
}
