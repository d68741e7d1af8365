//! Starts the owner's applications on Linux, from their desktop entries.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use handrail_contract::Reason;
use handrail_desktop::desktop_entries::{self, DesktopEntry};
use handrail_desktop::{AppState, LaunchedApp, Launcher, Permit, Result, Window};
use handrail_os::{lifetime, processes, threads};

/// The variables of a window manager's own that would confuse another program.
const PRIVATE_VARIABLES: [&str; 6] = [
    "DESKTOP_AUTOSTART_ID",
    "DESKTOP_STARTUP_ID",
    "LISTEN_FDS",
    "LISTEN_PID",
    "NOTIFY_SOCKET",
    "WAYLAND_SOCKET",
];

/// Starts applications in the environment of the owner's login.
pub(super) struct LinuxLauncher {
    environment: BTreeMap<OsString, OsString>,
}

/// An application that [`LinuxLauncher`] has started.
struct StartedEntry {
    entry: DesktopEntry,
    pid: i32,
    exit_status: Arc<OnceLock<i32>>,
}

impl LinuxLauncher {
    /// Takes the login's environment from its window manager, because a client may have left the service's own empty.
    ///
    /// `overrides` name the display and the bus, which a compositor does not have in its own.
    pub fn new(window_manager: u32, overrides: impl IntoIterator<Item = (&'static str, OsString)>) -> Self {
        let mut environment = environment_of(window_manager).unwrap_or_else(|| std::env::vars_os().collect());
        for name in PRIVATE_VARIABLES {
            environment.remove(OsStr::new(name));
        }
        environment.extend(overrides.into_iter().map(|(name, value)| (name.into(), value)));
        Self { environment }
    }

    /// Returns a variable of the login's environment, unless it is unset or empty.
    fn variable(&self, name: &str) -> Option<&OsStr> {
        self.environment.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// Lists the entries in the login's data folders, the owner's own first.
    fn entries(&self) -> Vec<DesktopEntry> {
        let own = match self.variable("XDG_DATA_HOME") {
            Some(folder) => Some(PathBuf::from(folder)),
            None => self.variable("HOME").map(|home| PathBuf::from(home).join(".local/share")),
        };
        let system = self.variable("XDG_DATA_DIRS").unwrap_or(OsStr::new("/usr/local/share:/usr/share"));
        let folders = own.into_iter().chain(std::env::split_paths(system));
        desktop_entries::list(&folders.map(|folder| folder.join("applications")).collect::<Vec<_>>())
    }
}

impl Launcher for LinuxLauncher {
    fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.entries().into_iter().map(|entry| entry.name).collect();
        names.dedup();
        names
    }

    fn launch(&self, _: Permit, name: &str) -> Result<Box<dyn LaunchedApp>> {
        let entry = self.entries().into_iter().find(|entry| entry.name == name).ok_or(Reason::NotFound)?;
        let mut command = Command::new(&entry.command[0]);
        command.args(&entry.command[1..]).env_clear().envs(&self.environment);
        command.current_dir(self.variable("HOME").unwrap_or(OsStr::new("/")));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = lifetime::spawn_detached(&mut command).map_err(|error| {
            Reason::NotFound.because(format!("its program cannot be run: {}", error.kind())).caused_by(error)
        })?;
        let started = StartedEntry { entry, pid: child.id() as i32, exit_status: Arc::default() };
        let exit_status = started.exit_status.clone();
        // Without this thread the program runs all the same, and only its exit goes unnoticed.
        let _ = threads::spawn(move || {
            if let Ok(status) = child.wait() {
                exit_status.get_or_init(|| status.code().unwrap_or(-1));
            }
        });
        Ok(Box::new(started))
    }
}

impl LaunchedApp for StartedEntry {
    fn state(&self) -> Result<AppState> {
        Ok(self.exit_status.get().map_or(AppState::Running, |status| AppState::Exited(*status)))
    }

    /// A copy that was running already may open the window, so its application's name counts as well as its process.
    fn owns(&self, window: &Window) -> bool {
        let DesktopEntry { id, command, window_class, .. } = &self.entry;
        let names =
            [Some(&**id), id.rsplit('.').next(), command[0].rsplit('/').next(), window_class.as_deref()];
        names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(&window.app))
            || processes::lineage(window.key.pid as i32).iter().any(|process| process.pid == self.pid)
    }
}

/// Reads the environment with which a process started. Returns `None` if it is hidden, as a privileged compositor's is.
fn environment_of(pid: u32) -> Option<BTreeMap<OsString, OsString>> {
    let bytes = std::fs::read(format!("/proc/{pid}/environ")).ok()?;
    let to_pair = |variable: &[u8]| {
        let (name, value) = variable.split_at(variable.iter().position(|byte| *byte == b'=')?);
        Some((OsStr::from_bytes(name).into(), OsStr::from_bytes(&value[1..]).into()))
    };
    Some(bytes.split(|byte| *byte == 0).filter_map(to_pair).collect())
}
