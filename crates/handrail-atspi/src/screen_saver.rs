//! Asking a desktop's shell whether it shows its lock screen.

use futures_util::future::join_all;
use handrail_desktop::Handle;
use zbus::Connection;

use crate::dbus::{BUS_DAEMON, bus_daemon, call_method};

/// The bus names of the screen savers that are known. Each is also the name of its interface.
const SCREEN_SAVERS: [&str; 3] =
    ["org.gnome.ScreenSaver", "org.freedesktop.ScreenSaver", "org.cinnamon.ScreenSaver"];

/// Whether any screen saver on the session bus says that it is active.
pub(crate) async fn is_active(session_bus: &Connection) -> bool {
    join_all(SCREEN_SAVERS.map(|name| is_running_and_active(session_bus, name))).await.contains(&true)
}

/// Whether this screen saver runs and is active. An error counts as no, because some do not implement the call.
async fn is_running_and_active(session_bus: &Connection, name: &str) -> bool {
    // Calling a screen saver that does not run would start it.
    let is_running = call_method(session_bus, &bus_daemon(), BUS_DAEMON, "NameHasOwner", &name).await;
    if !is_running.unwrap_or(false) {
        return false;
    }
    let saver = Handle { app: name.into(), path: format!("/{}", name.replace('.', "/")) };
    call_method(session_bus, &saver, name, "GetActive", &()).await.unwrap_or(false)
}
