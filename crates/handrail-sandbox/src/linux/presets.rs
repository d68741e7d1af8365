//! The configuration files and folders that every isolated desktop starts with.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt as _, symlink};
use std::path::Path;

use serde_json::{Value, json};

use super::locale::ZONES;
use super::paths::{ACCESSIBILITY_SERVICE, CHROMIUM_FOLDERS, HOME, INIT_FOLDER};
use super::protocol::InitSettings;

/// The settings for both GTK 3 and GTK 4.
const GTK_SETTINGS: &str = include_str!("presets/gtk-settings.ini");
/// The path and the content of each of the system's files. A container has those of its image.
const SYSTEM_FILES: &[(&str, &str)] = &[
    ("/etc/passwd", "agent:x:1000:1000:Agent:/home/agent:/bin/bash\n"),
    ("/etc/group", "agent:x:1000:\n"),
    ("/etc/hosts", "127.0.0.1 localhost handrail\n::1 localhost\n"),
    ("/etc/machine-id", "68616e647261696c68616e647261696c\n"),
];
/// The path and the content of each file that configures the desktop's servers.
const SERVER_FILES: &[(&str, &str)] = &[
    ("/run/handrail/session-bus.conf", include_str!("presets/session-bus.conf")),
    ("/run/handrail/openbox.xml", include_str!("presets/openbox.xml")),
    ("/run/handrail/menu.xml", "<openbox_menu/>\n"),
];
/// The path and the content of each file in the home folder.
const HOME_FILES: &[(&str, &str)] = &[
    // Applications that use AccessKit, such as those of egui and Slint, publish a tree only for a screen reader.
    (".config/glib-2.0/settings/keyfile", include_str!("presets/gsettings.ini")),
    (".config/gtk-3.0/settings.ini", GTK_SETTINGS),
    (".config/gtk-4.0/settings.ini", GTK_SETTINGS),
    (".config/libreoffice/4/user/registrymodifications.xcu", include_str!("presets/libreoffice.xcu")),
];
/// Without this, the name of a tab in Chromium would change with its use of memory.
const CHROMIUM_STATE: &str = r#"{"browser": {"hovercard": {"memory_usage_enabled": false}}}"#;

/// Writes the preset files, and makes the folders that the desktop's servers need. It runs inside the desktop.
pub(crate) fn install(settings: &InitSettings) -> io::Result<()> {
    for (path, content) in SERVER_FILES {
        write(path.as_ref(), content)?;
    }
    for (path, content) in HOME_FILES {
        write_in_home(path, content);
    }
    install_browser_settings(settings)?;
    if !settings.in_own_container {
        install_system_files(settings)?;
    }
    for path in ["/tmp/.X11-unix", "/var/tmp", "/run/user/1000", "/run/handrail/services"] {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    }
    // The bus can start this one service. Portals would double the start time and the memory.
    symlink(ACCESSIBILITY_SERVICE, Path::new(INIT_FOLDER).join("services/org.a11y.Bus.service"))
}

/// Writes the files in `/etc`.
fn install_system_files(settings: &InitSettings) -> io::Result<()> {
    for (path, content) in SYSTEM_FILES {
        write(path.as_ref(), content)?;
    }
    if let Some(address) = settings.name_server {
        fs::write("/etc/resolv.conf", format!("nameserver {address}\n"))?;
    }
    if let Some(name) = &settings.time_zone {
        // Browsers and Java take the zone's name from the link.
        symlink(Path::new(ZONES).join(name), "/etc/localtime")?;
        fs::write("/etc/timezone", format!("{name}\n"))?;
    }
    Ok(())
}

/// Writes the browsers' settings.
///
/// Neither interrupts with a welcome page or an offer to keep a password, or covers a form with earlier entries. Firefox
/// accepts a debugger.
fn install_browser_settings(settings: &InitSettings) -> io::Result<()> {
    let mut firefox: Value = serde_json::from_str(include_str!("presets/firefox-policies.json"))?;
    let mut chromium: Value = serde_json::from_str(include_str!("presets/chromium-preferences.json"))?;
    if settings.has_profile {
        // Many sign-ins are session cookies, which a browser keeps only if it is to go on where it left off.
        firefox["policies"]["Preferences"]["browser.startup.page"] = 3.into();
        chromium["session"] = json!({"restore_on_startup": 1});
    }
    let mut firefox_file = "/etc/firefox/policies/policies.json";
    if settings.in_own_container {
        // The image has a link to this file in the usual place.
        firefox_file = "/run/handrail/firefox-policies.json";
    }
    write(firefox_file.as_ref(), &firefox.to_string())?;
    for folder in CHROMIUM_FOLDERS {
        write_in_home(&format!("{folder}/Default/Preferences"), &chromium.to_string());
        write_in_home(&format!("{folder}/Local State"), CHROMIUM_STATE);
    }
    Ok(())
}

/// Writes a file in the home folder, unless a profile has brought its own.
fn write_in_home(path: &str, content: &str) {
    let path = Path::new(HOME).join(path);
    if path.symlink_metadata().is_err() {
        // A profile must open whatever it holds, and however full it is.
        let _ = write(&path, content);
    }
}

/// Writes a file, and makes the folders on the way to it.
fn write(path: &Path, content: &str) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o755).create(path.parent().unwrap_or(Path::new("/")))?;
    fs::write(path, content)
}
