//! The configuration files and folders that every isolated desktop starts with.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt as _;
use std::path::Path;

use super::paths::{ACCESSIBILITY_SERVICE, INIT_FOLDER};

/// The settings for both GTK 3 and GTK 4.
const GTK_SETTINGS: &str = include_str!("presets/gtk-settings.ini");
/// The path and the content of each file.
const PRESETS: &[(&str, &str)] = &[
    ("/etc/passwd", "agent:x:1000:1000:Agent:/home/agent:/bin/bash\n"),
    ("/etc/group", "agent:x:1000:\n"),
    ("/etc/hosts", "127.0.0.1 localhost handrail\n::1 localhost\n"),
    ("/etc/resolv.conf", "nameserver 198.18.0.3\n"),
    ("/etc/machine-id", "68616e647261696c68616e647261696c\n"),
    ("/run/handrail/session-bus.conf", include_str!("presets/session-bus.conf")),
    ("/run/handrail/openbox.xml", include_str!("presets/openbox.xml")),
    ("/run/handrail/menu.xml", "<openbox_menu/>\n"),
    // Neither browser interrupts with a welcome page or an offer to keep a password, or covers a form with earlier
    // entries. Firefox accepts a debugger.
    ("/etc/firefox/policies/policies.json", include_str!("presets/firefox-policies.json")),
    ("/home/agent/.config/chromium/Default/Preferences", include_str!("presets/chromium-preferences.json")),
    // A tab's name would otherwise change with its use of memory.
    (
        "/home/agent/.config/chromium/Local State",
        r#"{"browser": {"hovercard": {"memory_usage_enabled": false}}}"#,
    ),
    // Applications that use AccessKit, such as those of egui and Slint, publish a tree only for a screen reader.
    ("/home/agent/.config/glib-2.0/settings/keyfile", include_str!("presets/gsettings.ini")),
    ("/home/agent/.config/gtk-3.0/settings.ini", GTK_SETTINGS),
    ("/home/agent/.config/gtk-4.0/settings.ini", GTK_SETTINGS),
    (
        "/home/agent/.config/libreoffice/4/user/registrymodifications.xcu",
        include_str!("presets/libreoffice.xcu"),
    ),
];

/// Writes the preset files, and makes the folders that the desktop's servers need. It runs inside the desktop.
pub(crate) fn install() -> io::Result<()> {
    let create_folder = |path: &Path, mode| DirBuilder::new().recursive(true).mode(mode).create(path);
    for (path, content) in PRESETS {
        create_folder(Path::new(path).parent().unwrap_or(Path::new("/")), 0o755)?;
        fs::write(path, content)?;
    }
    for path in ["/tmp/.X11-unix", "/var/tmp", "/run/user/1000", "/run/handrail/services"] {
        create_folder(Path::new(path), 0o700)?;
    }
    // The bus can start this one service. Portals would double the start time and the memory.
    let link = Path::new(INIT_FOLDER).join("services/org.a11y.Bus.service");
    std::os::unix::fs::symlink(ACCESSIBILITY_SERVICE, link)
}
