//! A session's hold on a desktop, from before it starts until it has been cleaned up.

use std::sync::Arc;

use handrail_contract::Cleanup;
use handrail_desktop::Deadline;
use handrail_guardian::protocol::Inspection;

use crate::Result;
use crate::desktop::Desktop;

pub(crate) trait DesktopHandle: Send + Sync {
    /// `None` while it starts.
    fn desktop(&self) -> Option<&Arc<Desktop>>;

    /// Reads back what the display server holds, and gives the desktop up.
    fn destroy(&self, deadline: &Deadline) -> Cleanup;
}

/// `findings` is `None` where the guardian did not answer. The display is then not asked for its devices either.
pub(crate) fn cleanup_of(
    findings: Option<Inspection>,
    devices_unchanged: impl FnOnce() -> Result<bool>,
) -> Cleanup {
    let mut cleanup = Cleanup::default();
    let found = findings.unwrap_or_default();
    cleanup.no_inflight_input = findings.map(|_| true);
    (cleanup.released, cleanup.app_drained) = (found.released, found.app_drained);
    cleanup.devices_unchanged = found.released.and_then(|_| devices_unchanged().ok());
    let cause = match cleanup.devices_unchanged {
        _ if findings.is_none() => "the guardian or the display server did not answer in time",
        None => "the display server did not answer",
        Some(_) => "the application answers no ping",
    };
    let measures = [
        ("no_inflight_input", cleanup.no_inflight_input),
        ("released", cleanup.released),
        ("devices_unchanged", cleanup.devices_unchanged),
        ("app_drained", cleanup.app_drained),
    ];
    let unmeasured = measures.into_iter().filter(|(_, finding)| finding.is_none());
    cleanup.checks = unmeasured.map(|(name, _)| (name.into(), cause.into())).collect();
    cleanup
}
