//! A throwaway desktop that stands for the owner's own: Xvfb, a session bus, Openbox and the probe.

use std::os::unix::process::CommandExt as _;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;

use crate::person::AtX11;
use crate::processes::Process;
use crate::programs::{Programs, first_line};
use crate::{Person, Probe, XServer, wait_until};

/// The fields are dropped in this order, so the server ends last.
pub struct Desk {
    /// As in `DISPLAY`.
    pub display: String,
    pub server: Process,
    programs: Programs,
    _xvfb: Xvfb,
}

struct Xvfb(Child, Process);

impl Desk {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(server_flags: &[&str]) -> Self {
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -screen 0 1400x900x24 -noreset -nolisten tcp -s 0 -extension GLX".split(' '))
            .args(server_flags);
        let mut server =
            server.stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
        let (display, mut programs) = (format!(":{}", first_line(&mut server)), Programs::new());
        programs.login.push(("DISPLAY", display.clone()));
        let [process, for_ending] = [(); 2].map(|()| Process::of_child(&server));
        let mut desk = Self { display, server: process, programs, _xvfb: Xvfb(server, for_ending) };
        desk.programs.start_bus();
        desk.run(&["openbox", "--sm-disable"]);
        let x = desk.x();
        wait_until("the window manager runs", || x.has_window_manager());
        desk
    }

    /// Starts a program of the owner's.
    pub fn run(&mut self, words: &[&str]) -> &mut Child {
        self.programs.run(words)
    }

    pub fn home(&self) -> &std::path::Path {
        self.programs.home()
    }

    /// What a program started in this login has in its environment.
    pub fn login(&self) -> Vec<(&'static str, String)> {
        self.programs.login.clone()
    }

    /// Returns once its window has the focus.
    pub fn open_probe(&mut self) -> Probe {
        let mut probe = self.programs.open_probe();
        probe.display = self.display[1..].into();
        probe.wait_for("focused");
        probe
    }

    pub fn x(&self) -> XServer {
        XServer::connect(format!("/tmp/.X11-unix/X{}", &self.display[1..]).as_ref())
    }

    pub fn person(&self) -> Person {
        Person(Box::new(AtX11::new(self.x())))
    }
}

impl Drop for Xvfb {
    /// It removes its socket and its lock on SIGTERM.
    fn drop(&mut self) {
        self.1.signal(Signal::CONT);
        self.1.signal(Signal::TERM);
        let _ = self.0.wait();
    }
}
