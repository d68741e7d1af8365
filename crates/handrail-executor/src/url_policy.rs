//! What must hold of the screen before anything of it is delivered or acted on.

use handrail_checks::caution::is_blocked;
use handrail_contract::Reason;
use handrail_desktop::{Deadline, Element, Layout, Role, TreeScope, Truncation, Window};

use crate::Result;
use crate::desktop::Desktop;
use crate::ports::{Lease, LeaseEvent};
use handrail_core::Policy;
use handrail_desktop::Capabilities;

/// Words in the class names of browsers. One whose page cannot be read is not shown.
const BROWSERS: &[&str] = &[
    "chrome",
    "chromium",
    "firefox",
    "librewolf",
    "brave",
    "edge",
    "msedge",
    "safari",
    "vivaldi",
    "opera",
    "epiphany",
];

impl Desktop {
    /// Fences for a lock or changed monitors, and ends the session on a blocked page.
    pub(crate) fn screen_for(&self, lease: &dyn Lease, deadline: &Deadline) -> Result<()> {
        let policy = lease.policy();
        if let Some(attachment) = self.attachment() {
            attachment.refresh()?;
            check_urls_can_be_blocked(&self.capabilities, &policy)?;
        }
        if !policy.blocked_urls.is_empty() {
            let layout = self.screen.layout()?;
            for window in &layout.windows {
                if self
                    .addresses_in(&layout, window, deadline)?
                    .iter()
                    .any(|url| is_blocked(url, &policy.blocked_urls))
                {
                    lease.report(LeaseEvent::BlockedUrl);
                }
            }
        }
        lease.check()
    }

    fn addresses_in(&self, layout: &Layout, window: &Window, deadline: &Deadline) -> Result<Vec<String>> {
        let is_browser =
            window.app.split(|it: char| !it.is_alphabetic()).any(|word| BROWSERS.contains(&word))
                && !window.minimized;
        let tree = self.tree(layout, window, TreeScope::Visible, deadline)?;
        let unreadable = |reason: Reason, what: &str| {
            let id = self.cache.lock().window_id(window.key);
            Err(reason.because(format!("URLs are blocked here, and the browser in {id} {what}")))
        };
        match tree.truncation {
            Some(Truncation::OutOfTime) if is_browser => {
                return unreadable(Reason::AppUnresponsive, "does not answer");
            }
            Some(Truncation::NoTree) if is_browser && window.parent.is_none() => {
                return unreadable(Reason::PrerequisiteMissing, "runs without accessibility");
            }
            // Elsewhere a browser lists its own controls before it has begun to expose its page.
            None if !self.capabilities.exposes_pages_at_once
                && is_browser
                && window.parent.is_none()
                && tree.elements.iter().all(|it| it.url.is_none()) =>
            {
                return unreadable(Reason::PrerequisiteMissing, "shows no page to accessibility yet");
            }
            _ => {}
        }
        // The address bar stands before the page, and changes before the page's own tree does.
        let before_page = tree.elements.iter().take_while(|element| element.role != Role::Document);
        let is_address_bar = |element: &&Element| {
            is_browser && matches!(element.role, Role::TextBox | Role::ComboBox) && !element.states.focused
        };
        let in_address_bar = before_page.filter(is_address_bar).filter_map(|element| element.value.clone());
        Ok(tree.elements.iter().filter_map(|element| element.url.clone()).chain(in_address_bar).collect())
    }
}

/// Refuses a desktop on which a blocked page could go unnoticed, if the policy blocks any.
pub fn check_urls_can_be_blocked(capabilities: &Capabilities, policy: &Policy) -> Result<()> {
    if !capabilities.lists_all_windows && !policy.blocked_urls.is_empty() {
        return Err(Reason::UnsupportedOperation.because(
                "URLs are blocked here, and this compositor hides a browser that has no tree. Use an isolated desktop",
            ));
    }
    Ok(())
}
