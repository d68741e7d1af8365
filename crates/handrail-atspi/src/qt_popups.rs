//! Finding Qt's context menus. Qt lists one under no window, and names it only in the signal that says it is shown.

use std::sync::Arc;

use futures_util::StreamExt as _;
use handrail_desktop::Handle;
use parking_lot::Mutex;
use zbus::zvariant::Structure;
use zbus::{Connection, MessageStream};

use crate::dbus::{DbusError, REGISTRY, call_method};

/// How many elements are remembered. Each part of a window that appears is announced too, so a menu is among the latest few.
const ELEMENTS_KEPT: usize = 16;
/// The D-Bus match rule for the signal that an element is shown or hidden.
const SHOWING_SIGNAL: &str =
    "type='signal',interface='org.a11y.atspi.Event.Object',member='StateChanged',arg0='showing'";

/// The elements that were lately shown and have not been hidden since, oldest first.
#[derive(Clone, Default)]
pub(crate) struct RecentlyShown(Arc<Mutex<Vec<Handle>>>);

impl RecentlyShown {
    /// Returns a list that follows the bus's signals for as long as the connection lasts.
    ///
    /// The signals are read during later calls, because the runtime does not run between them.
    pub async fn subscribe(bus: &Connection) -> Self {
        let shown = Self::default();
        if let Err(error) = shown.follow_signals(bus).await {
            tracing::warn!(%error, "could not subscribe to the signals that name Qt's context menus");
        }
        shown
    }

    /// Returns those of the elements that belong to one application.
    pub fn in_app(&self, app: &str) -> Vec<Handle> {
        self.0.lock().iter().filter(|handle| handle.app == app).cloned().collect()
    }

    /// Starts a task that records the signals, and asks applications to send them.
    async fn follow_signals(&self, bus: &Connection) -> Result<(), DbusError> {
        let mut signals = MessageStream::for_match_rule(SHOWING_SIGNAL, bus, None).await?;
        let shown = self.clone();
        tokio::spawn(async move {
            while let Some(Ok(signal)) = signals.next().await {
                if let Some((handle, is_showing)) = parse_signal(&signal) {
                    shown.record(handle, is_showing);
                }
            }
        });
        let registry = Handle { app: REGISTRY.into(), path: "/org/a11y/atspi/registry".into() };
        let event = ("object:state-changed:showing", Vec::<String>::new(), "");
        call_method(bus, &registry, REGISTRY, "RegisterEvent", &event).await
    }

    /// Records that an element was shown or hidden.
    fn record(&self, handle: Handle, is_showing: bool) {
        let mut shown = self.0.lock();
        shown.retain(|earlier| *earlier != handle);
        if is_showing {
            shown.push(handle);
        }
        let surplus = shown.len().saturating_sub(ELEMENTS_KEPT);
        shown.drain(..surplus);
    }
}

/// Returns the element that a signal is about, and whether it is now showing. Returns `None` for a malformed signal.
fn parse_signal(signal: &zbus::Message) -> Option<(Handle, bool)> {
    let header = signal.header();
    let body = signal.body();
    let handle = Handle { app: header.sender()?.to_string(), path: header.path()?.to_string() };
    let is_showing = body.deserialize::<Structure>().ok()?.fields().get(1)? == &1i32.into();
    Some((handle, is_showing))
}
