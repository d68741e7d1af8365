//! Converts the errors of system calls to refusals.
//!
//! These are not for calls into applications, whose error text could quote what is on the screen.

use handrail_contract::{Reason, Refusal};
use windows::core::Error;

/// Reports a failed system call as `capture_lost`.
pub(crate) fn capture_lost(error: Error) -> Refusal {
    to_refusal(Reason::CaptureLost, error)
}

/// Reports a failed system call as `access_denied`.
pub(crate) fn access_denied(error: Error) -> Refusal {
    to_refusal(Reason::AccessDenied, error)
}

/// Makes a refusal that names the error's code, and keeps the error as its cause.
fn to_refusal(reason: Reason, error: Error) -> Refusal {
    reason.because(format!("Windows answered {}", error.code())).caused_by(error)
}
