//! The applications that an isolated desktop can launch, from their desktop entries.

use std::path::PathBuf;

use handrail_contract::App;
use handrail_desktop::desktop_entries::{self, DesktopEntry};

use super::paths::find_program;

/// The folders that hold desktop entries.
const ENTRY_FOLDERS: [&str; 2] = ["/usr/local/share/applications", "/usr/share/applications"];

/// Lists the installed applications by name.
pub(crate) fn list_installed() -> Vec<App> {
    let entries = desktop_entries::list(&ENTRY_FOLDERS.map(PathBuf::from));
    let mut apps: Vec<App> = entries.into_iter().filter_map(to_app).collect();
    apps.dedup();
    apps
}

/// Describes an entry as `status` lists it. Returns `None` if its program is outside `/usr`.
fn to_app(entry: DesktopEntry) -> Option<App> {
    let program = find_program(&entry.command[0])?;
    if !program.canonicalize().is_ok_and(|path| path.starts_with("/usr")) {
        return None;
    }
    let mut app = App::default();
    app.name = entry.name;
    app.command = shlex::try_join(entry.command.iter().map(String::as_str)).ok()?;
    Some(app)
}
