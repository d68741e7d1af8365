//! `handrail extension`: adds to GNOME or KDE what lets Handrail do more there, or removes it.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use handrail_contract::{Reason, Refusal};
use handrail_ipc::Home;
use handrail_wayland::ExtensibleDesktop;
use serde::Serialize;

use crate::arguments::{DesktopName, ExtensionCommand};
use crate::doctor::find_attached_display;
use crate::output::Output;
use crate::platform::extensible_desktop;
use crate::show;

/// The files and folders that a command has written or deleted.
#[derive(Serialize)]
struct ChangedPaths {
    paths: Vec<String>,
}

/// Installs or removes, and prints what has changed.
pub fn run(command: ExtensionCommand, home: &Home, output: Output) -> Result<ExitCode, Refusal> {
    let data_folder = data_folder()?;
    let (paths, text) = match command {
        ExtensionCommand::Install { desktop } => {
            let desktop = choose_desktop(desktop, home)?;
            let path = desktop.install(&data_folder, handrail_os::installation::path()).map_err(failed)?;
            let effect = match desktop {
                ExtensibleDesktop::Gnome => {
                    "Log out and in again. An agent can then be given the mouse and keyboard, if you allow it."
                }
                ExtensibleDesktop::Kde => "Handrail's own prompt is now the only one that you are asked in.",
            };
            let text = format!("Installed {}\n{effect}", path.display());
            (vec![path], text)
        }
        ExtensionCommand::Remove => {
            let mut paths = Vec::new();
            for desktop in [ExtensibleDesktop::Gnome, ExtensibleDesktop::Kde] {
                paths.extend(desktop.remove(&data_folder).map_err(failed)?);
            }
            let lines: Vec<String> = paths.iter().map(|path| format!("Removed {}", path.display())).collect();
            let text = if lines.is_empty() { "Nothing was installed.".into() } else { lines.join("\n") };
            (paths, text)
        }
    };
    let changed = ChangedPaths { paths: paths.iter().map(|path| path.display().to_string()).collect() };
    output.print(&changed, || show::escape_control_characters(&text));
    Ok(ExitCode::SUCCESS)
}

/// Returns the desktop that was named, or else the one that is running.
fn choose_desktop(named: Option<DesktopName>, home: &Home) -> Result<ExtensibleDesktop, Refusal> {
    match named {
        Some(DesktopName::Gnome) => Ok(ExtensibleDesktop::Gnome),
        Some(DesktopName::Kde) => Ok(ExtensibleDesktop::Kde),
        None => find_attached_display(home).as_ref().and_then(extensible_desktop).ok_or_else(|| {
            Reason::InvalidRequest.because("neither GNOME nor KDE is running here on Wayland; name one, as in `handrail extension install gnome`")
        }),
    }
}

/// Returns the user's folder for applications' data.
fn data_folder() -> Result<PathBuf, Refusal> {
    let named = std::env::var_os("XDG_DATA_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    folder.ok_or_else(|| Reason::StorageUnavailable.because("this user has no home folder"))
}

/// Returns the refusal for a step that has failed.
fn failed(error: io::Error) -> Refusal {
    Reason::PrerequisiteMissing.because(error.to_string()).caused_by(error)
}
