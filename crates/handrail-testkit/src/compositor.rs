//! A throwaway Wayland login that stands for the owner's own: headless sway, or headless mutter with GNOME's portal.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::login_session::LoginSession;
use crate::person::{MutterDevices, Person, SwayDevices};
use crate::probe::Probe;
use crate::processes::{Process, Signal};
use crate::waiting::wait_until;

/// A headless Wayland compositor in a throwaway login session. Dropping it ends all its programs.
pub struct Compositor {
    pub process: Process,
    /// The path of sway's IPC socket. It is `None` for mutter.
    pub ipc: Option<PathBuf>,
    login: LoginSession,
}

/// Creates a login session whose programs connect to the Wayland socket with this name.
pub(crate) fn new_wayland_login(socket: &str) -> LoginSession {
    let mut login = LoginSession::new();
    let runtime = login.home().to_str().unwrap().to_owned();
    login.environment.extend([
        ("WAYLAND_DISPLAY", socket.into()),
        ("XDG_RUNTIME_DIR", runtime),
        ("XDG_SESSION_TYPE", "wayland".into()),
        ("GSK_RENDERER", "cairo".into()),
    ]);
    login
}

impl Compositor {
    /// Starts sway without XWayland. Its seat has no input devices until a client creates one.
    pub fn sway() -> Self {
        Self::sway_with("xwayland disable")
    }

    /// Starts sway with these further lines in its configuration.
    pub fn sway_with(config: &str) -> Self {
        let mut login = new_wayland_login("wayland-1");
        login.start_bus();
        let base = "swaybg_command -\noutput * resolution 1400x900\noutput HEADLESS-1 position 0 0";
        std::fs::write(login.home().join("config"), format!("{base}\n{config}\n")).unwrap();
        // sway refuses to run as root.
        let line = "env -u WAYLAND_DISPLAY WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1 \
                    unshare --map-user=1000 --map-group=1000 sway --config config";
        let command_line: Vec<&str> = line.split_whitespace().collect();
        let process = Process::from_child(login.run(&command_line));
        let ipc = Some(login.home().join(format!("sway-ipc.1000.{}.sock", process.pid)));
        let sway = Self { process, ipc, login };
        wait_until("sway has a monitor", || {
            sway.try_swaymsg(&["-t", "get_outputs"]).is_some_and(|outputs| outputs[0]["active"] == true)
        });
        sway
    }

    /// Starts mutter, with the PipeWire that its screen casts need.
    pub fn mutter() -> Self {
        let mut login = new_wayland_login("wayland-0");
        login.environment.push(("XDG_CURRENT_DESKTOP", "GNOME".into()));
        login.environment.push(("DBUS_SYSTEM_BUS_ADDRESS", login.bus_address()));
        login.start_bus();
        login.run(&["pipewire"]);
        wait_until("PipeWire listens", || login.home().join("pipewire-0").exists());
        login.run(&["wireplumber"]);
        let command_line = ["mutter", "--headless", "--wayland", "--no-x11", "--virtual-monitor", "1400x900"];
        let process = Process::from_child(login.run(&command_line));
        let mutter = Self { process, ipc: None, login };
        mutter.wait_for_bus_name("org.gnome.Mutter.RemoteDesktop");
        mutter.wait_for_bus_name("org.gnome.Mutter.ScreenCast");
        mutter
    }

    /// Waits until some program owns this name on the session bus.
    pub fn wait_for_bus_name(&self, name: &str) {
        self.login.wait_for_bus_name(name);
    }

    /// Returns the process that owns this name on the session bus.
    pub fn bus_name_owner(&self, name: &str) -> Process {
        let call = "gdbus call --session -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.GetConnectionUnixProcessID";
        let command_line: Vec<&str> = call.split(' ').collect();
        let output = self.command(&command_line).arg(name).output().unwrap();
        // It prints "(uint32 PID,)".
        let pid =
            String::from_utf8(output.stdout).unwrap().split([' ', ',']).nth(1).unwrap().parse().unwrap();
        Process::open(pid).unwrap()
    }

    /// Starts a program on this desktop, as its owner would.
    pub fn run(&mut self, command_line: &[&str]) -> &mut Child {
        self.login.run(command_line)
    }

    /// Returns a command that runs on this desktop.
    pub fn command(&self, command_line: &[&str]) -> Command {
        self.login.command(command_line)
    }

    /// Returns the owner's home folder, which also holds the sockets.
    pub fn home(&self) -> &Path {
        self.login.home()
    }

    /// Returns the environment variables by which a program finds this desktop.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        self.login.environment.clone()
    }

    /// Starts the probe application, and returns once its window has been drawn.
    pub fn open_probe(&mut self) -> Probe {
        let mut probe = self.login.open_probe();
        probe.run_until("redraw", json!([]), "drawn");
        probe
    }

    /// Returns a simulated person, for whom a keyboard and a pointer are added to the seat.
    pub fn person(&self) -> Person {
        let template = self.login.command(&["env"]);
        match self.ipc {
            Some(_) => Person::new(SwayDevices::new(&self.home().join("wayland-1"), template)),
            None => Person::new(MutterDevices::new(&self.login.bus_address(), template)),
        }
    }

    /// Runs `swaymsg`, asserts that it succeeds, and returns sway's reply.
    #[track_caller]
    pub fn swaymsg(&self, arguments: &[&str]) -> Value {
        self.try_swaymsg(arguments).unwrap_or_else(|| panic!("sway refuses {arguments:?}"))
    }

    /// Runs `swaymsg`, and returns sway's reply. Returns `None` if sway refuses or does not listen yet.
    fn try_swaymsg(&self, arguments: &[&str]) -> Option<Value> {
        let mut command = self.command(&["swaymsg", "--raw", "--socket"]);
        let output = command.arg(self.ipc.as_ref()?).args(arguments).output().unwrap();
        if !output.status.success() {
            return None;
        }
        serde_json::from_slice(&output.stdout).ok()
    }
}

impl Drop for Compositor {
    /// Ends sway with SIGTERM, so that it removes XWayland's socket and lock, which are not in its own folder.
    fn drop(&mut self) {
        if self.ipc.is_some() {
            self.process.signal(Signal::CONT);
            self.process.signal(Signal::TERM);
            self.process.wait_until_gone();
        }
    }
}
