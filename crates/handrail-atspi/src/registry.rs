//! Finding the applications on the accessibility bus, and learning each one's toolkit.

use futures_util::future::join_all;
use handrail_desktop::Handle;

use crate::apps::{DirectConnection, Toolkit};
use crate::calls::CallContext;
use crate::dbus::{APPLICATION, BUS_DAEMON, REGISTRY, bus_daemon};
use crate::flatpak;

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
    let mut roots = list_roots(calls).await;
    if roots.iter().any(|(_, owner)| *owner == pid) {
        roots.retain(|(_, owner)| *owner == pid);
    } else {
        roots.retain(|(_, owner)| flatpak::is_proxy_of(*owner, pid));
    }
    roots.into_iter().map(|(root, _)| root).collect()
}

/// Whether a process has connected to the bus, but no tree of it has been read yet. It may be about to publish one.
pub(crate) async fn may_be_starting(calls: &CallContext<'_>, pid: u32) -> bool {
    if calls.apps.has_read_process(pid) {
        return false;
    }
    let bus = bus_daemon();
    let names: Vec<String> = calls.call(&bus, BUS_DAEMON, "ListNames", &()).await.unwrap_or_default();
    let read_pid = async |name| calls.call(&bus, BUS_DAEMON, "GetConnectionUnixProcessID", name).await;
    join_all(names.iter().map(read_pid)).await.contains(&Some(pid))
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
        "clutter" => Toolkit::Clutter,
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
