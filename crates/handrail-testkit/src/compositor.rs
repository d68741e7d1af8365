//! A throwaway Wayland login that stands for the owner's own: headless sway, or headless mutter with GNOME's portal.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use serde_json::Value;

use crate::person::{AtMutter, AtSway};
use crate::processes::{Process, Signal};
use crate::programs::Programs;
use crate::{Person, Probe, wait_until};

pub struct Compositor {
    pub process: Process,
    /// sway's.
    pub ipc: Option<PathBuf>,
    programs: Programs,
}

fn programs_on(socket: &str) -> Programs {
    let mut programs = Programs::new();
    let runtime = programs.home().to_str().unwrap().to_owned();
    programs.login.extend([
        ("WAYLAND_DISPLAY", socket.into()),
        ("XDG_RUNTIME_DIR", runtime),
        ("XDG_SESSION_TYPE", "wayland".into()),
        ("GSK_RENDERER", "cairo".into()),
    ]);
    programs
}

impl Compositor {
    /// Its seat has no devices until someone brings one.
    pub fn sway() -> Self {
        Self::sway_with("xwayland disable")
    }

    pub fn sway_with(config: &str) -> Self {
        let mut programs = programs_on("wayland-1");
        programs.start_bus();
        std::fs::write(
            programs.home().join("config"),
            format!(
                "swaybg_command -\noutput * resolution 1400x900\noutput HEADLESS-1 position 0 0\n{config}\n"
            ),
        )
        .unwrap();
        // sway refuses to run as root.
        let line = "env -u WAYLAND_DISPLAY WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1 \
                    unshare --map-user=1000 --map-group=1000 sway --config config";
        let process = Process::of_child(programs.run(&line.split_whitespace().collect::<Vec<_>>()));
        let ipc = Some(programs.home().join(format!("sway-ipc.1000.{}.sock", process.pid)));
        let sway = Self { process, ipc, programs };
        wait_until("sway has a monitor", || {
            sway.try_swaymsg(&["-t", "get_outputs"]).is_some_and(|it| it[0]["active"] == true)
        });
        sway
    }

    pub fn mutter() -> Self {
        let mut programs = programs_on("wayland-0");
        programs
            .login
            .extend([("XDG_CURRENT_DESKTOP", "GNOME".into()), ("DBUS_SYSTEM_BUS_ADDRESS", programs.bus())]);
        programs.start_bus();
        programs.run(&["pipewire"]);
        wait_until("PipeWire listens", || programs.home().join("pipewire-0").exists());
        programs.run(&["wireplumber"]);
        let words = ["mutter", "--headless", "--wayland", "--no-x11", "--virtual-monitor", "1400x900"];
        let mutter = Self { process: Process::of_child(programs.run(&words)), ipc: None, programs };
        ["org.gnome.Mutter.RemoteDesktop", "org.gnome.Mutter.ScreenCast"]
            .into_iter()
            .for_each(|name| mutter.wait_for_name(name));
        mutter
    }

    pub fn wait_for_name(&self, name: &str) {
        assert!(
            self.command(&["gdbus", "wait", "--session", "--timeout", "60", name])
                .status()
                .unwrap()
                .success(),
            "{name}"
        );
    }

    /// The process that has this name on the session bus.
    pub fn owner_of(&self, name: &str) -> Process {
        let call = "gdbus call --session -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.GetConnectionUnixProcessID";
        let answer = self.command(&call.split(' ').collect::<Vec<_>>()).arg(name).output().unwrap().stdout;
        let pid = String::from_utf8(answer).unwrap().split([' ', ',']).nth(1).unwrap().parse().unwrap();
        Process::open(pid).unwrap()
    }

    pub fn run(&mut self, words: &[&str]) -> &mut Child {
        self.programs.run(words)
    }

    pub fn command(&self, words: &[&str]) -> Command {
        self.programs.command(words)
    }

    pub fn home(&self) -> &Path {
        self.programs.home()
    }

    pub fn login(&self) -> Vec<(&'static str, String)> {
        self.programs.login.clone()
    }

    /// Returns once its window has been drawn.
    pub fn open_probe(&mut self) -> Probe {
        let mut probe = self.programs.open_probe();
        probe.run_until("redraw", Value::Array(Vec::new()), "drawn");
        probe
    }

    /// They bring a keyboard and a pointer.
    pub fn person(&self) -> Person {
        let programs = self.programs.command(&["env"]);
        match self.ipc {
            Some(_) => Person(Box::new(AtSway::new(&self.home().join("wayland-1"), programs))),
            None => Person(Box::new(AtMutter::new(&self.programs.bus(), programs))),
        }
    }

    #[track_caller]
    pub fn swaymsg(&self, words: &[&str]) -> Value {
        self.try_swaymsg(words).unwrap_or_else(|| panic!("sway refuses {words:?}"))
    }

    fn try_swaymsg(&self, words: &[&str]) -> Option<Value> {
        let answer = self
            .command(&["swaymsg", "--raw", "--socket"])
            .arg(self.ipc.as_ref()?)
            .args(words)
            .output()
            .unwrap();
        serde_json::from_slice(&answer.stdout).ok().filter(|_| answer.status.success())
    }
}

impl Drop for Compositor {
    /// So that it removes XWayland's socket and lock, which are not in its own folder.
    fn drop(&mut self) {
        if self.ipc.is_some() {
            [Signal::CONT, Signal::TERM].into_iter().for_each(|signal| self.process.signal(signal));
            self.process.wait_until_gone();
        }
    }
}
