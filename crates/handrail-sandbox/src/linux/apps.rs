//! The applications that an isolated desktop can launch, from their desktop entries.

use std::path::Path;

use handrail_contract::App;

use super::paths::find_program;

/// The folders that hold desktop entries.
const ENTRY_FOLDERS: [&str; 2] = ["/usr/share/applications", "/usr/local/share/applications"];

/// Lists the installed applications by name. Folders and entries that cannot be read are skipped.
pub(crate) fn list_installed() -> Vec<App> {
    let folders = ENTRY_FOLDERS.into_iter().filter_map(|folder| Path::new(folder).read_dir().ok());
    let entries = folders.flatten().flatten().filter_map(|file| std::fs::read_to_string(file.path()).ok());
    let mut apps: Vec<App> = entries.filter_map(|entry| parse_desktop_entry(&entry)).collect();
    apps.sort_by(|one, other| one.name.cmp(&other.name));
    apps.dedup();
    apps
}

/// Parses a `.desktop` file. Returns `None` if it is hidden, needs a terminal, or names a program outside `/usr`.
fn parse_desktop_entry(entry: &str) -> Option<App> {
    let lines = entry.lines().skip_while(|line| *line != "[Desktop Entry]").skip(1);
    let fields: Vec<_> =
        lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('=')).collect();
    let field = |key: &str| fields.iter().find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim());
    if ["NoDisplay", "Hidden", "Terminal"].into_iter().any(|key| field(key) == Some("true")) {
        return None;
    }
    let mut words = shlex::split(field("Exec")?)?;
    words.retain(|word| !word.starts_with('%'));
    let program = find_program(words.first()?)?;
    if !program.canonicalize().is_ok_and(|path| path.starts_with("/usr")) {
        return None;
    }
    let mut app = App::default();
    app.name = field("Name")?.into();
    app.command = shlex::try_join(words.iter().map(String::as_str)).ok()?;
    Some(app)
}
