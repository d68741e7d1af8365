//! Finding the applications on the accessibility bus, and learning each one's toolkit.

use handrail_desktop::Handle;

use crate::apps::{DirectConnection, Toolkit};
use crate::calls::CallContext;
use crate::dbus::{APPLICATION, BUS_DAEMON, REGISTRY, bus_daemon};

/// Lists every application's root element with its pid, and forgets the applications that have left the bus.
///
/// It asks only the registry and the bus, so that a frozen application delays no other.
pub(crate) async fn list_roots(calls: &CallContext<'_>) -> Vec<(Handle, u32)> {
    let desktop = Handle { app: REGISTRY.into(), path: "/org/a11y/atspi/accessible/root".into() };
    let roots = calls.children(&desktop).await;
    let bus = bus_daemon();
    for root in &roots {
        if calls.apps.pid(&root.app).is_none()
            && let Some(pid) = calls.call(&bus, BUS_DAEMON, "GetConnectionUnixProcessID", &root.app).await
        {
            calls.apps.add(&root.app, pid);
        }
    }
    if !calls.timed_out() {
        calls.apps.retain(&roots);
    }
    roots.into_iter().filter_map(|root| calls.apps.pid(&root.app).map(|pid| (root, pid))).collect()
}

/// Lists the root elements of the applications that one process has on the bus.
pub(crate) async fn roots_of_process(calls: &CallContext<'_>, pid: u32) -> Vec<Handle> {
    list_roots(calls).await.into_iter().filter(|(_, owner)| *owner == pid).map(|(root, _)| root).collect()
}

/// Learns an application's toolkit and connects to its own socket, unless that has been done.
pub(crate) async fn identify_app(calls: &CallContext<'_>, root: &Handle) {
    if !calls.apps.is_unidentified(&root.app) {
        return;
    }
    let (name, version, address) = tokio::join!(
        calls.property::<String>(root, APPLICATION, "ToolkitName"),
        calls.property::<String>(root, APPLICATION, "Version"),
        calls.call::<String>(root, APPLICATION, "GetApplicationBusAddress", &()),
    );
    let toolkit = match &*name.unwrap_or_default().to_lowercase() {
        "gtk" if version.is_some_and(|version| version.starts_with('4')) => Toolkit::Gtk4,
        "gtk" => Toolkit::Gtk3,
        "qt" => Toolkit::Qt,
        "gecko" => Toolkit::Firefox,
        "chromium" => Toolkit::Chromium,
        _ => Toolkit::Other,
    };
    if toolkit == Toolkit::Qt {
        calls.before_deadline(calls.apps.track_shown_elements()).await;
    }
    let address = address.unwrap_or_default();
    let direct = match calls.before_deadline(calls.apps.connect_directly(&address)).await {
        Some(Ok(connection)) => Some(DirectConnection { address, connection }),
        // Many applications have no socket of their own, and are reached through the bus.
        Some(Err(_)) | None => None,
    };
    if !calls.timed_out() {
        calls.apps.set_identity(&root.app, toolkit, direct);
    }
}
