//! Ids, and other small values that the rules pass around.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Time since the host started.
pub type Time = Duration;

/// Defines ids that are opaque strings.
macro_rules! text_ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub String);

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(out)
            }
        }
    )*};
}

text_ids!(
    /// Identifies a session.
    SessionId,
    /// Identifies an observation.
    ObservationId,
    /// Identifies a stdio client's connection.
    ConnectionId
);

/// Defines an id that agents see as a letter and a number, such as `e7`.
macro_rules! numbered_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, concat!($prefix, "{}"), self.0)
            }
        }

        impl FromStr for $name {
            type Err = &'static str;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let number = text.strip_prefix($prefix).and_then(|digits| digits.parse().ok());
                number.map(Self).ok_or(concat!(
                    "must be an id from an observation, such as \"",
                    $prefix,
                    "1\""
                ))
            }
        }
    };
}

numbered_id!(
    /// Identifies an element of the accessibility tree to the agent.
    ElementId, "e");
numbered_id!(
    /// Identifies a window to the agent.
    WindowId, "w");

/// Identifies a lease, which is one call's right to see or act. Later leases have higher numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LeaseId(pub u64);

/// A keyed digest of a batch's actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(pub [u8; 32]);
