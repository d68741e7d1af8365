//! Installs the extension for the user, and removes it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

/// The name by which GNOME knows the extension.
const UUID: &str = "handrail@handrail.invalid";
/// The oldest version of GNOME Shell that the extension runs in, and the first whose extensions are modules.
const OLDEST_SHELL: u32 = 43;
const FIRST_SHELL_WITH_MODULES: u32 = 45;

/// The extension's files, less its entry point.
const MODULES: [(&str, &str); 5] = [
    ("devices.js", include_str!("../../gnome-extension/devices.js")),
    ("monitor.js", include_str!("../../gnome-extension/monitor.js")),
    ("panel.js", include_str!("../../gnome-extension/panel.js")),
    ("service.js", include_str!("../../gnome-extension/service.js")),
    ("windows.js", include_str!("../../gnome-extension/windows.js")),
];

/// Writes the extension into the user's data folder, and enables it. It will serve only `program`. Returns its folder.
pub(crate) fn install(data_folder: &Path, program: &Path) -> io::Result<PathBuf> {
    let version = shell_version()?;
    if version < OLDEST_SHELL {
        return Err(io::Error::other(format!(
            "it needs GNOME Shell {OLDEST_SHELL} or later, and this is {version}"
        )));
    }
    let entry_point = if version < FIRST_SHELL_WITH_MODULES {
        include_str!("../../gnome-extension/extension-43.js")
    } else {
        include_str!("../../gnome-extension/extension.js")
    };
    let metadata = json!({
        "uuid": UUID,
        "name": "Handrail",
        "description": "Lets an agent use the mouse and keyboard through Handrail, once you allow it, and keeps Handrail's indicator on top.",
        "shell-version": [version.to_string()],
        // It stays on under the lock screen, so that it can still show that everything has been released.
        "session-modes": ["user", "unlock-dialog"],
        "handrail-program": program.to_string_lossy(),
    });
    let folder = folder_in(data_folder);
    std::fs::create_dir_all(&folder)?;
    for (name, text) in MODULES
        .into_iter()
        .chain([("extension.js", entry_point), ("metadata.json", &format!("{metadata:#}"))])
    {
        std::fs::write(folder.join(name), text)?;
    }
    set_listed("disabled-extensions", false)?;
    set_listed("enabled-extensions", true)?;
    Ok(folder)
}

/// Disables the extension and deletes it. Returns its folder, or `None` if it was not installed.
pub(crate) fn remove(data_folder: &Path) -> io::Result<Option<PathBuf>> {
    let folder = folder_in(data_folder);
    if !folder.exists() {
        return Ok(None);
    }
    set_listed("enabled-extensions", false)?;
    std::fs::remove_dir_all(&folder)?;
    Ok(Some(folder))
}

/// Returns the extension's folder.
fn folder_in(data_folder: &Path) -> PathBuf {
    data_folder.join("gnome-shell/extensions").join(UUID)
}

/// Returns the major version of the GNOME Shell that is installed, which prints a line such as "GNOME Shell 43.9".
fn shell_version() -> io::Result<u32> {
    let line = run("gnome-shell", &["--version"])?;
    let major = line.split([' ', '.']).find_map(|word| word.parse().ok());
    major.ok_or_else(|| io::Error::other("`gnome-shell --version` names no version"))
}

/// Adds the extension to one of the Shell's lists, or takes it out, and keeps the others.
///
/// `gnome-extensions` cannot do that, because the Shell knows nothing of a new extension until the next login.
fn set_listed(key: &str, is_listed: bool) -> io::Result<()> {
    let list = run("gsettings", &["get", "org.gnome.shell", key])?;
    // It prints a list such as ['one', 'two'], and no extension's name has a quote in it.
    let mut names: Vec<&str> = list.split('\'').skip(1).step_by(2).collect();
    if names.contains(&UUID) == is_listed {
        return Ok(());
    }
    names.retain(|name| *name != UUID);
    names.extend(is_listed.then_some(UUID));
    run("gsettings", &["set", "org.gnome.shell", key, &json!(names).to_string()])?;
    Ok(())
}

/// Runs a program, and returns what it prints.
fn run(program: &str, arguments: &[&str]) -> io::Result<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .map_err(|error| io::Error::new(error.kind(), format!("{program} cannot be run: {error}")))?;
    if !output.status.success() {
        return Err(io::Error::other(format!(
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
