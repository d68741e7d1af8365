//! What must hold of the screen before any of it is delivered or acted on.

use handrail_checks::blocked_urls::{self, UnreadableBrowser};
use handrail_checks::shared_monitors::can_be_seen;
use handrail_contract::{Reason, Refusal};
use handrail_core::WindowId;
use handrail_desktop::{Deadline, Result, TreeScope};

use crate::desktop::Desktop;
use crate::ports::{Lease, LeaseEvent};

/// Refuses if the screen has been locked, its monitors have changed, or it shows a blocked page.
///
/// Each of those is reported to the rules, which fence the session.
pub(crate) fn check_screen(desktop: &Desktop, lease: &dyn Lease, deadline: &Deadline) -> Result<()> {
    let policy = lease.policy();
    if let Some(screen) = desktop.owner_screen() {
        screen.refresh()?;
        blocked_urls::check_enforceable(&desktop.capabilities, &policy)?;
    }
    if !policy.blocked_urls.is_empty() {
        let (layout, shared_areas) = match desktop.owner_screen() {
            Some(screen) => (screen.whole_layout()?, Some(screen.shared_areas())),
            None => (desktop.screen.layout()?, None),
        };
        for window in &layout.windows {
            if shared_areas.as_ref().is_some_and(|areas| !can_be_seen(&layout, window, areas)) {
                continue;
            }
            let tree = desktop.read_tree(&layout, window, TreeScope::Visible, deadline)?;
            let addresses = blocked_urls::addresses_in(window, &tree, &desktop.capabilities)
                .map_err(|problem| unreadable_browser(desktop.window_id(window.key), problem))?;
            if addresses.iter().any(|url| blocked_urls::is_blocked(url, &policy.blocked_urls)) {
                lease.report(LeaseEvent::BlockedUrl);
            }
        }
    }
    lease.check()
}

/// Builds the refusal for a browser whose page cannot be checked.
fn unreadable_browser(window: WindowId, problem: UnreadableBrowser) -> Refusal {
    let (reason, what) = match problem {
        UnreadableBrowser::NotAnswering => (Reason::AppUnresponsive, "does not answer"),
        UnreadableBrowser::NoAccessibility => (Reason::PrerequisiteMissing, "runs without accessibility"),
        UnreadableBrowser::NoPageYet => (Reason::PrerequisiteMissing, "shows no page to accessibility yet"),
    };
    reason.because(format!("URLs are blocked here, and the browser in {window} {what}"))
}
