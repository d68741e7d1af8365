//! What every check is written with: its result, assertions, and waiting.

use std::time::Duration;

use handrail_contract::Refusal;
use handrail_desktop::Deadline;

/// The result of one check: a sentence that says what it confirmed, or what went wrong.
pub type Finding = Result<&'static str, String>;

/// The longest wait for one step. Only a check that fails waits this long.
pub(crate) const STEP_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Returns the deadline for a step that starts now.
pub(crate) fn step_deadline() -> Deadline {
    Deadline::after(STEP_TIMEOUT)
}

/// Formats a refusal as the message of a failed check.
pub(crate) fn describe_refusal(refusal: Refusal) -> String {
    match &refusal.detail {
        Some(detail) => format!("{}: {detail}", refusal.reason),
        None => refusal.reason.to_string(),
    }
}

/// Fails with the message `failure` unless `condition` holds.
pub(crate) fn require(condition: bool, failure: &str) -> Result<(), String> {
    if condition { Ok(()) } else { Err(failure.into()) }
}

/// Calls `attempt` until it returns a value, or fails with the message `failure` when the step times out.
///
/// An attempt treats an error of the back end as "not yet", since a window that is opening can cause one.
pub(crate) fn poll_for<T>(failure: &str, mut attempt: impl FnMut() -> Option<T>) -> Result<T, String> {
    let deadline = step_deadline();
    while deadline.sleep(POLL_INTERVAL) {
        if let Some(found) = attempt() {
            return Ok(found);
        }
    }
    Err(failure.into())
}

/// Waits until `condition` holds, as [`poll_for`] waits for a value.
pub(crate) fn poll_until(failure: &str, mut condition: impl FnMut() -> bool) -> Result<(), String> {
    poll_for(failure, || if condition() { Some(()) } else { None })
}
