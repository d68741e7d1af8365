//! Desktop entries, the `.desktop` files by which Linux lists its applications.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// An application that a desktop's menu would offer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DesktopEntry {
    /// The file's name, without `.desktop`.
    pub id: String,
    pub name: String,
    /// The program and its arguments, without the placeholders for files.
    pub command: Vec<String>,
    /// The application name that its windows have, where that differs from its id.
    pub window_class: Option<String>,
}

/// Lists by name the applications in these folders. An entry hides one of the same id in a later folder.
///
/// Folders and files that cannot be read are skipped.
pub fn list(folders: &[PathBuf]) -> Vec<DesktopEntry> {
    let mut files = BTreeMap::new();
    for file in folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        if let Some(id) = file.file_name().to_str().and_then(|name| name.strip_suffix(".desktop")) {
            files.entry(id.to_owned()).or_insert_with(|| file.path());
        }
    }
    let read = |(id, path)| parse(id, &std::fs::read_to_string(path).ok()?);
    let mut entries: Vec<DesktopEntry> = files.into_iter().filter_map(read).collect();
    entries.sort_by(|one, other| one.name.cmp(&other.name));
    entries
}

/// Parses a `.desktop` file. Returns `None` if it is hidden, needs a terminal, or runs no program.
fn parse(id: String, text: &str) -> Option<DesktopEntry> {
    let lines = text.lines().skip_while(|line| *line != "[Desktop Entry]").skip(1);
    let fields: Vec<_> =
        lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('=')).collect();
    let field = |key: &str| fields.iter().find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim());
    if ["NoDisplay", "Hidden", "Terminal"].into_iter().any(|key| field(key) == Some("true")) {
        return None;
    }
    let mut command = shlex::split(field("Exec")?)?;
    command.retain(|word| !word.starts_with('%'));
    if command.is_empty() {
        return None;
    }
    let window_class = field("StartupWMClass").map(String::from);
    Some(DesktopEntry { id, name: field("Name")?.into(), command, window_class })
}
