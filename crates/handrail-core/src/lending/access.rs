//! How much access a grant leaves a session. The hub and the lender apply the same rules.

use handrail_contract::{Access, DesktopKind, Grant, Reason, Refusal};

use crate::{Rules, SessionId};

/// The access of a session that a hub is about to start on a joined machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BorrowedAccess {
    /// What the hub records until the lender reports on the session.
    pub recorded: Access,
    /// What the hub asks for. `None` lets the lender choose, since its own configuration may allow less.
    pub requested: Option<Access>,
}

/// Returns the access for a new session on any machine: what was requested, or else the most that is allowed.
///
/// `limited_by` begins the refusal's detail, as in "the owner".
pub fn check_start_access(
    requested: Option<Access>,
    most: Access,
    limited_by: &str,
) -> Result<Access, Refusal> {
    let access = requested.unwrap_or(most);
    if access > most {
        return Err(Reason::AccessDenied.because(format!("{limited_by} allows {most} access at most")));
    }
    Ok(access)
}

/// Decides the access of a start on a joined machine.
///
/// `level` is what the hub allows on that machine, `ceiling` what the machine's owner allows, and `configured` what
/// the hub's configuration allows anywhere.
pub fn borrowed_access(
    level: Grant,
    ceiling: Grant,
    configured: Access,
    desktop: DesktopKind,
    requested: Option<Access>,
) -> Result<BorrowedAccess, Refusal> {
    let granted = granted_access(level.within(ceiling), desktop)?;
    let recorded = check_start_access(requested, granted.min(configured), "that machine")?;
    if configured < granted {
        return Ok(BorrowedAccess { recorded, requested: Some(recorded) });
    }
    Ok(BorrowedAccess { recorded, requested })
}

/// Returns the most access that a grant allows to a kind of desktop, or refuses a kind that is not lent.
pub(super) fn granted_access(grant: Grant, desktop: DesktopKind) -> Result<Access, Refusal> {
    let detail = match desktop {
        DesktopKind::Attached => "that machine does not lend its screen",
        _ => "that machine offers no isolated desktops. To ask for its screen, pass desktop: attached",
    };
    grant.max_start_access(desktop).ok_or_else(|| Reason::AccessDenied.because(detail))
}

impl Rules {
    /// Ends a session whose kind of desktop the grant leaves out. Otherwise returns the most access that it may keep.
    pub(super) fn end_unless_granted(&mut self, id: &SessionId, grant: Grant) -> Option<Access> {
        let most = grant.max_start_access(self.record(id)?.desktop);
        if most.is_none() {
            self.handle_end(id, Reason::AccessDenied);
        }
        most
    }
}
