//! What a lease is. The rules for granting and revoking one are in `leasing`.

use handrail_contract::Reason;

use crate::{Principal, SessionId};

/// One call's right to see or act on a session.
#[derive(Clone, Debug)]
pub(crate) struct Lease {
    pub session: SessionId,
    /// Who made the call: the session's own principal, or a watcher.
    pub holder: Principal,
    pub purpose: LeasePurpose,
    /// Why the lease was revoked, if it was.
    pub revoked: Option<Reason>,
    /// For a batch: whether its intent has been stored.
    pub intent_recorded: bool,
    /// For a read: the screen has been changed since it began, so what it saw may be from before that.
    pub is_outdated: bool,
    /// For a batch on an attached desktop: the resources on which the person's input pauses the session.
    pub relies_on: Vec<Resource>,
}

/// What a lease was granted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LeasePurpose {
    /// Starting an isolated desktop, and its first observation.
    Start,
    /// Observing, watching, or reaching files.
    Read,
    /// Sending input: a batch, or the input of a person who has taken over.
    Input,
}

/// The part of a desktop that a step needs exclusive use of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The pointer, the keyboard, and whatever is bound to no one window.
    Desktop,
    /// One window, by the platform's id.
    Window(u64),
}

impl Resource {
    /// Whether steps that need these two resources must take turns.
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Desktop || other == Self::Desktop
    }
}
