//! The fixed paths and the user id inside an isolated desktop.

use std::path::{Path, PathBuf};

/// The user that the desktop's programs run as, whoever runs the service. Browsers refuse to run as root.
pub(crate) const USER_ID: u32 = 1000;
/// That user's home folder.
pub(crate) const HOME: &str = "/home/agent";
/// The socket of the desktop's X server.
pub(crate) const DISPLAY_SOCKET: &str = "/tmp/.X11-unix/X0";
/// The D-Bus address of the desktop's session bus.
pub(crate) const SESSION_BUS_ADDRESS: &str = "unix:path=/run/user/1000/bus";
/// The socket on which the desktop's Firefox speaks its debugging protocol.
pub(crate) const FIREFOX_SOCKET: &str = "/run/user/1000/firefox-debugger";
/// The socket at which the init process takes a connection from the service, to give it to Chromium as its debugger pipe.
pub(crate) const CHROMIUM_SOCKET: &str = "/run/user/1000/chromium-pipes";
/// The folder that holds the init process's program and its configuration files.
pub(crate) const INIT_FOLDER: &str = "/run/handrail";
/// The file that tells D-Bus how to start the accessibility bus.
pub(crate) const ACCESSIBILITY_SERVICE: &str = "/usr/share/dbus-1/services/org.a11y.Bus.service";
/// Where programs are looked for. The service's own `PATH` is not used, because a client may have left it empty.
pub(crate) const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/games";

/// Finds a program on the desktop's [`PATH`]. An absolute `name` is returned if that file exists.
pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    PATH.split(':').map(|folder| Path::new(folder).join(name)).find(|path| path.is_file())
}
