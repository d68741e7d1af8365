//! What a joined machine lends, whether it has registered, and how full a pool is.
//!
//! The doc comments on [`Grant`] are published in `docs/join-events.schema.json`.

use serde::{Deserialize, Serialize};

use crate::macros::{codes, record};
use crate::{Access, DesktopKind};

/// What a machine may be used for. The two grants are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Grant {
    /// The most access to its screen, if any.
    pub screen: Option<Access>,
    /// Whether it offers isolated desktops.
    pub isolated: bool,
}

impl Grant {
    /// Creates a grant of this access to the screen, and of isolated desktops or not.
    pub fn new(screen: Option<Access>, isolated: bool) -> Self {
        Self { screen, isolated }
    }

    /// Returns the grant that allows only what both allow.
    pub fn within(self, other: Self) -> Self {
        Self::new(self.screen.min(other.screen), self.isolated && other.isolated)
    }

    /// Returns the most access that it allows on this kind of desktop, or `None` if it allows none.
    pub fn max_start_access(self, desktop: DesktopKind) -> Option<Access> {
        if desktop == DesktopKind::Attached {
            self.screen
        } else if self.isolated {
            Some(Access::Full)
        } else {
            None
        }
    }
}

codes!(
    /// Whether a machine that a hub knows has joined it yet.
    Registration {
        /// Its invite has not been used.
        Invited,
        Registered,
    }
);

record!(
    /// How many workers a pool has, and how full they are.
    PoolStatus {
        /// The workers that are connected.
        workers: usize,
        /// The desktops that are in use.
        busy: usize,
        /// How many more sessions can start without waiting.
        free: usize,
        /// The starts that wait for a desktop.
        queued: usize;
    }
);
