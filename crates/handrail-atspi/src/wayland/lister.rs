//! Listing every application's windows, without letting a frozen application hold up the rest.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use handrail_desktop::{Deadline, Handle};
use parking_lot::Mutex;

use super::tree_window::TreeWindow;
use crate::apps::Apps;
use crate::calls::CallContext;
use crate::dbus::ACCESSIBLE;
use crate::registry;

/// How long the registry, and then each application, has to answer.
const LISTING_TIMEOUT: Duration = Duration::from_secs(1);
/// How long an application that did not answer the last time has to show, with one call, that it answers again.
const PROBE_TIMEOUT: Duration = Duration::from_millis(40);

/// The windows that an application last reported.
#[derive(Default)]
struct LastListing {
    windows: Vec<TreeWindow>,
    /// It did not answer the latest request.
    is_unresponsive: bool,
}

/// Lists applications' windows, and remembers each application's last answer by its bus name.
#[derive(Default)]
pub(crate) struct WindowLister(Mutex<HashMap<String, LastListing>>);

impl WindowLister {
    /// Lists the windows of the applications whose pid `is_wanted` accepts. Popups are left out.
    pub async fn list(&self, apps: &Apps, is_wanted: impl Fn(u32) -> bool) -> Vec<TreeWindow> {
        let roots = registry::list_roots(&CallContext::new(apps, &Deadline::after(LISTING_TIMEOUT))).await;
        // An empty list may only mean that the registry did not answer.
        if !roots.is_empty() {
            self.0.lock().retain(|app, _| roots.iter().any(|(root, _)| root.app == *app));
        }
        let wanted = roots.iter().filter(|(_, pid)| is_wanted(*pid));
        join_all(wanted.map(|(root, pid)| self.list_app(apps, root, *pid))).await.concat()
    }

    /// Lists one application's windows, or returns those that it last reported if it does not answer.
    async fn list_app(&self, apps: &Apps, root: &Handle, pid: u32) -> Vec<TreeWindow> {
        let was_unresponsive = self.0.lock().get(&root.app).is_some_and(|last| last.is_unresponsive);
        let deadline = Deadline::after(LISTING_TIMEOUT);
        let mut reported = None;
        if !was_unresponsive || answers_at_once(apps, root).await {
            let calls = CallContext::new(apps, &deadline);
            let windows = TreeWindow::read_all(&calls, root, pid).await;
            if !calls.timed_out() {
                reported = Some(windows);
            }
        }
        let mut listings = self.0.lock();
        let last = listings.entry(root.app.clone()).or_default();
        last.is_unresponsive = reported.is_none();
        if let Some(windows) = reported {
            last.windows = windows.into_iter().filter(|window| !window.is_popup()).collect();
        }
        last.windows.clone()
    }
}

/// Whether an application answers one call within [`PROBE_TIMEOUT`].
async fn answers_at_once(apps: &Apps, root: &Handle) -> bool {
    let deadline = Deadline::after(PROBE_TIMEOUT);
    CallContext::new(apps, &deadline).call::<u32>(root, ACCESSIBLE, "GetRole", &()).await.is_some()
}
