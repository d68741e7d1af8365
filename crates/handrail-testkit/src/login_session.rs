//! A throwaway login session: a home folder, a session bus, and the programs that run with them.

use std::fs::File;
use std::io::{BufRead as _, BufReader};
use std::os::unix::fs::PermissionsExt as _;
use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::probe::Probe;

/// A throwaway login session, with its own home folder and session bus. Dropping it kills its programs.
pub(crate) struct LoginSession {
    /// The environment variables by which a program finds this session's bus and display.
    pub environment: Vec<(&'static str, String)>,
    home: TempDir,
    /// Each leads a process group, so that what it starts ends with it.
    children: Vec<Child>,
}

/// Waits for the first line of a program's standard output, and returns it.
pub(crate) fn read_first_line(program: &mut Child) -> String {
    BufReader::new(program.stdout.as_mut().unwrap()).lines().next().expect("the program starts").unwrap()
}

impl LoginSession {
    /// Creates the home folder. It starts no program.
    pub fn new() -> Self {
        let private = std::fs::Permissions::from_mode(0o700);
        let home = tempfile::Builder::new().permissions(private).tempdir().unwrap();
        let mut session = Self { environment: Vec::new(), home, children: Vec::new() };
        session.environment.push(("DBUS_SESSION_BUS_ADDRESS", session.bus_address()));
        session
    }

    /// Returns the address of the session bus.
    pub fn bus_address(&self) -> String {
        format!("unix:path={}/bus", self.home().display())
    }

    /// Starts the session bus. The services that it starts on demand get the environment as it is at this call.
    pub fn start_bus(&mut self) {
        let address = self.bus_address();
        let bus =
            self.run(&["dbus-daemon", "--session", "--nofork", "--print-address", "--address", &address]);
        read_first_line(bus);
    }

    /// Returns the home folder, which is also `XDG_RUNTIME_DIR`.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Returns a command that runs in this session, and inherits nothing from the test's environment.
    pub fn command(&self, command_line: &[&str]) -> Command {
        let mut command = Command::new(command_line[0]);
        command.args(&command_line[1..]).env_clear().current_dir(self.home());
        command
            .env("PATH", "/usr/bin:/bin")
            .env("LANG", "C.UTF-8")
            .env("HOME", self.home())
            .env("XDG_RUNTIME_DIR", self.home())
            .env("GSETTINGS_BACKEND", "memory")
            .env("GIO_USE_VFS", "local")
            .env("ACCESSIBILITY_ENABLED", "1")
            .envs(self.environment.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    /// Starts a program that ends with this session.
    pub fn run(&mut self, command_line: &[&str]) -> &mut Child {
        match self.command(command_line).process_group(0).spawn() {
            Ok(child) => self.children.push(child),
            Err(error) => panic!("{}: {error}", command_line[0]),
        }
        self.children.last_mut().unwrap()
    }

    /// Starts a program that ends with this session, and writes what it prints to a file in the home folder.
    pub fn run_with_log(&mut self, command_line: &[&str]) -> &mut Child {
        let log = File::options().create(true).append(true).open(self.log_path()).unwrap();
        let mut command = self.command(command_line);
        command.stdout(log.try_clone().unwrap()).stderr(log).process_group(0);
        self.children.push(command.spawn().unwrap_or_else(|error| panic!("{}: {error}", command_line[0])));
        self.children.last_mut().unwrap()
    }

    /// Returns the path of the file that [`Self::run_with_log`] writes.
    pub fn log_path(&self) -> PathBuf {
        self.home().join("desktop.log")
    }

    /// Waits until some program owns this name on the session bus.
    pub fn wait_for_bus_name(&self, name: &str) {
        let status = self.command(&["gdbus", "wait", "--session", "--timeout", "60", name]).status().unwrap();
        assert!(status.success(), "{name}");
    }

    /// Writes a file, whose path is relative to the home folder.
    pub fn write(&self, path: &str, content: &str) {
        let path = self.home().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Starts the probe application, and returns once it has connected.
    pub fn open_probe(&mut self) -> Probe {
        let folder = tempfile::tempdir_in(&self.home).unwrap().keep();
        let listener = Probe::prepare(&folder);
        let script = folder.join("probe.py");
        let socket = folder.join("log");
        self.run(&["/usr/bin/python3", script.to_str().unwrap(), socket.to_str().unwrap()]);
        Probe::accept(&listener)
    }
}

impl Drop for LoginSession {
    fn drop(&mut self) {
        for program in self.children.iter_mut().rev() {
            // A program may have ended already.
            let _ = kill_process_group(Pid::from_child(program), Signal::KILL);
            let _ = program.wait();
        }
    }
}
