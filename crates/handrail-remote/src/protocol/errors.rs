//! Builds the refusals for a channel that has failed.

use handrail_contract::{Reason, Refusal};

/// Builds a `machine_unavailable` refusal.
pub fn unavailable(detail: impl Into<String>) -> Refusal {
    Reason::MachineUnavailable.because(detail)
}

/// Describes a JSON error by its kind and position only, because its message may quote the input.
pub fn describe_json_error(error: &serde_json::Error) -> String {
    format!("JSON error ({:?}) at line {}, column {}", error.classify(), error.line(), error.column())
}
