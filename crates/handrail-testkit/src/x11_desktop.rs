//! A throwaway X11 desktop that stands for the owner's own: Xvfb, a session bus and Openbox.

use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::login_session::{LoginSession, read_first_line};
use crate::person::{Person, X11Devices};
use crate::probe::Probe;
use crate::processes::{Process, Signal};
use crate::waiting::wait_until;
use crate::x_server::XServer;

/// A throwaway X11 desktop that stands for the owner's own. Dropping it ends all its programs.
///
/// The fields are dropped in this order, so the X server ends last.
pub struct X11Desktop {
    /// The value for `DISPLAY`.
    pub display: String,
    /// The X server's process.
    pub server: Process,
    login: LoginSession,
    xvfb: XvfbGuard,
}

/// Ends Xvfb when it is dropped.
pub(crate) struct XvfbGuard {
    child: Child,
    process: Process,
    /// The value for `DISPLAY`.
    pub display: String,
}

impl XvfbGuard {
    /// Starts a server of 1400x900 with these further flags.
    pub fn start(flags: &[&str]) -> Self {
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -screen 0 1400x900x24 -noreset -nolisten tcp -s 0".split(' ')).args(flags);
        let mut child =
            command.stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
        let display = format!(":{}", read_first_line(&mut child));
        Self { process: Process::from_child(&child), child, display }
    }

    /// Opens a new connection to the server.
    pub fn connect(&self) -> XServer {
        XServer::connect(format!("/tmp/.X11-unix/X{}", &self.display[1..]).as_ref())
    }
}

impl X11Desktop {
    /// Starts a desktop of 1400x900, and returns once its window manager runs.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts a desktop with these further flags for Xvfb.
    pub fn start_with(server_flags: &[&str]) -> Self {
        let xvfb = XvfbGuard::start(&[&["-extension", "GLX"], server_flags].concat());
        let display = xvfb.display.clone();
        let mut login = LoginSession::new();
        login.environment.push(("DISPLAY", display.clone()));
        let mut desktop = Self { display, server: Process::from_child(&xvfb.child), login, xvfb };
        desktop.login.start_bus();
        desktop.run(&["openbox", "--sm-disable"]);
        let x_server = desktop.x_server();
        wait_until("the window manager runs", || x_server.has_window_manager());
        desktop
    }

    /// Starts a program on this desktop, as its owner would.
    pub fn run(&mut self, command_line: &[&str]) -> &mut Child {
        self.login.run(command_line)
    }

    /// Returns the owner's home folder.
    pub fn home(&self) -> &Path {
        self.login.home()
    }

    /// Returns the environment variables by which a program finds this desktop.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        self.login.environment.clone()
    }

    /// Starts the probe application, and returns once its window has the focus.
    pub fn open_probe(&mut self) -> Probe {
        let mut probe = self.login.open_probe();
        probe.display_number = self.display[1..].into();
        probe.wait_for("focused");
        probe
    }

    /// Opens a new connection to this desktop's X server.
    pub fn x_server(&self) -> XServer {
        self.xvfb.connect()
    }

    /// Returns a simulated person who uses this desktop's mouse and keyboard.
    pub fn person(&self) -> Person {
        Person::new(X11Devices::new(self.x_server()))
    }
}

impl Drop for XvfbGuard {
    /// Sends SIGTERM, on which Xvfb removes its socket and its lock.
    fn drop(&mut self) {
        self.process.signal(Signal::CONT);
        self.process.signal(Signal::TERM);
        // A destructor must not panic, and the exit status does not matter.
        let _ = self.child.wait();
    }
}
