//! The result type of platform calls.

/// The result of a platform call. A refusal names ids and limits, never what is on the screen.
pub type Result<T> = std::result::Result<T, handrail_contract::Refusal>;
