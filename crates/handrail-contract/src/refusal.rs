//! The error type of every call.

use std::error::Error;
use std::fmt::{self, Write as _};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Reason;
use crate::macros::codes;

codes!(
    /// Which kind of limit a `limit_exceeded` is about, so that a program need not read the detail.
    LimitKind {
        /// Too many calls or sessions at once, or too often. The same request may succeed later.
        Concurrency,
        /// The request or the file holds too much content.
        Size,
        /// One value is out of range, such as a time-out or a desktop's width.
        Value,
    }
);

impl LimitKind {
    /// Builds a `limit_exceeded` refusal of this kind. The detail names the limit.
    pub fn exceeded(self, detail: impl Into<String>) -> Refusal {
        Refusal { limit_kind: Some(self), ..Reason::LimitExceeded.because(detail) }
    }
}

/// Why a call failed: a [`Reason`], and the argument, limit or ids that it is about.
///
/// It never holds text from a screen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    pub reason: Reason,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Set when the reason is `limit_exceeded`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit_kind: Option<LimitKind>,
    #[serde(skip)]
    cause: Cause,
}

/// The lower-level error behind a refusal. It is for the log only, so it is neither serialised nor compared.
#[derive(Clone, Debug, Default)]
struct Cause(Option<Arc<dyn Error + Send + Sync>>);

impl PartialEq for Cause {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Cause {}

// A cause is only ever read, so a panic cannot leave it half changed.
impl UnwindSafe for Cause {}
impl RefUnwindSafe for Cause {}

impl Reason {
    /// Builds a refusal with this reason and a detail.
    pub fn because(self, detail: impl Into<String>) -> Refusal {
        Refusal::from(self).with(Some(detail.into()))
    }

    /// Builds a refusal with this reason and no detail. See [`Refusal::caused_by`].
    pub fn caused_by(self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Refusal {
        Refusal::from(self).caused_by(cause)
    }
}

impl Refusal {
    /// Replaces the detail, and keeps everything else.
    pub fn with(self, detail: Option<String>) -> Self {
        Self { detail, ..self }
    }

    /// Records the error that led to this refusal, which [`Error::source`] then returns.
    ///
    /// The cause is logged and never sent to the caller. It must not hold screen content.
    pub fn caused_by(self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { cause: Cause(Some(cause.into().into())), ..self }
    }

    /// Describes the refusal and its chain of causes in one line, for a log.
    ///
    /// The detail of a mistake in the request is left out, because it may quote the caller's arguments.
    pub fn log_text(&self) -> String {
        let mut text = match self.reason {
            Reason::InvalidRequest | Reason::NotFound | Reason::UnsupportedCharacter => {
                self.reason.to_string()
            }
            _ => self.to_string(),
        };
        let mut next = self.source();
        while let Some(cause) = next {
            if let Some(refusal) = cause.downcast_ref::<Self>() {
                write!(text, "; caused by: {}", refusal.log_text()).expect("a string takes any text");
                break;
            }
            write!(text, "; caused by: {cause}").expect("a string takes any text");
            next = cause.source();
        }
        text.replace(char::is_control, " ")
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: None, limit_kind: None, cause: Cause::default() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(out, "{}: {detail}", self.reason),
            None => self.reason.fmt(out),
        }
    }
}

impl Error for Refusal {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        let cause = self.cause.0.as_deref()?;
        Some(cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_reaches_the_log_and_not_the_caller() {
        let plain = Reason::CaptureLost.because("the display did not answer");
        let refusal = plain.clone().caused_by(std::io::Error::other("broken\npipe"));
        assert_eq!(refusal.log_text(), "capture_lost: the display did not answer; caused by: broken pipe");
        assert_eq!(serde_json::to_value(&refusal).unwrap(), serde_json::to_value(&plain).unwrap());
        assert_eq!(refusal, plain);
    }

    #[test]
    fn the_log_leaves_out_details_that_may_quote_the_request() {
        let mistake = Reason::InvalidRequest.because("unknown field `hunter2`");
        assert_eq!(mistake.log_text(), "invalid_request");
        assert_eq!(
            Reason::MachineUnavailable.caused_by(mistake).log_text(),
            "machine_unavailable; caused by: invalid_request"
        );
    }
}
