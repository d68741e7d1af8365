//! The programs of a throwaway login, with its home folder and its session bus.

use std::io::{BufRead as _, BufReader};
use std::os::unix::fs::PermissionsExt as _;
use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::Probe;

pub(crate) struct Programs {
    /// What names the login, in each program's environment.
    pub login: Vec<(&'static str, String)>,
    folder: TempDir,
    /// Each leads a process group, so that what it starts ends with it.
    children: Vec<Child>,
}

pub(crate) fn first_line(program: &mut Child) -> String {
    BufReader::new(program.stdout.as_mut().unwrap()).lines().next().expect("the program starts").unwrap()
}

impl Programs {
    pub fn new() -> Self {
        let folder =
            tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o700)).tempdir().unwrap();
        let bus = format!("unix:path={}/bus", folder.path().display());
        Self { login: vec![("DBUS_SESSION_BUS_ADDRESS", bus)], folder, children: Vec::new() }
    }

    pub fn bus(&self) -> String {
        self.login[0].1.clone()
    }

    /// What the bus starts on demand gets the login as it is now.
    pub fn start_bus(&mut self) {
        first_line(self.run(&[
            "dbus-daemon",
            "--session",
            "--nofork",
            "--print-address",
            "--address",
            &self.bus(),
        ]));
    }

    pub fn home(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).env_clear().envs(self.login.clone()).current_dir(self.home());
        command
            .env("PATH", "/usr/bin:/bin")
            .env("LANG", "C.UTF-8")
            .env("HOME", self.home())
            .env("XDG_RUNTIME_DIR", self.home());
        command
            .env("GSETTINGS_BACKEND", "memory")
            .env("GIO_USE_VFS", "local")
            .env("ACCESSIBILITY_ENABLED", "1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    pub fn run(&mut self, words: &[&str]) -> &mut Child {
        let child = self
            .command(words)
            .process_group(0)
            .spawn()
            .unwrap_or_else(|error| panic!("{}: {error}", words[0]));
        self.children.push(child);
        self.children.last_mut().unwrap()
    }

    pub fn open_probe(&mut self) -> Probe {
        let folder = tempfile::tempdir_in(&self.folder).unwrap().keep();
        let listener = Probe::prepare(&folder);
        let [script, log] = ["probe.py", "log"].map(|name| folder.join(name).to_str().unwrap().to_owned());
        self.run(&["/usr/bin/python3", &script, &log]);
        Probe::accept(&listener)
    }
}

impl Drop for Programs {
    fn drop(&mut self) {
        for program in self.children.iter_mut().rev() {
            let _ = kill_process_group(Pid::from_child(program), Signal::KILL);
            let _ = program.wait();
        }
    }
}
