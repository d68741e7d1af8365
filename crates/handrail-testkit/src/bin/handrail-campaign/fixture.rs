//! The display, services and probe that the campaign's runs share.

use std::path::{Path, PathBuf};
use std::process::Command;

use handrail_testkit::person::Colour;
use handrail_testkit::processes::Process;
use handrail_testkit::{
    Compositor, FullDesktop, Instance, Lender, McpAgent, Person, Probe, Shell, X11Desktop, XServer,
    wait_until,
};
use serde_json::{Value, json};

use crate::plan::Setting;

/// The configuration of the service that has the display. The policy is last, so that a file that is cut short lacks it.
pub const CONFIG: &str = "[evidence]\nmax-megabytes = 0\n\n[policy]\nperson-only = [\"OK\"]\n";

/// The display server.
pub enum Display {
    X11(Box<XServer>, X11Desktop),
    Sway(Compositor),
    Gnome(Person, FullDesktop),
}

/// One display with its service and its probe, used for run after run.
///
/// The fields are dropped in this order, so each service ends before what it uses.
pub struct Fixture {
    pub setting: Setting,
    /// The hub that the agent calls, and to which the display is lent.
    pub hub: Option<Instance>,
    join: Option<Lender>,
    /// The installation that has the display.
    pub instance: Instance,
    pub probe: Probe,
    pub display: Display,
    _disks: Vec<SmallDisk>,
}

/// A file system of a few megabytes, which can really be filled.
struct SmallDisk(PathBuf);

impl SmallDisk {
    /// Mounts one on a new folder.
    fn mount(folder: &Path) -> Self {
        std::fs::create_dir_all(folder).unwrap();
        let mount = Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs"])
            .arg(folder)
            .status();
        assert!(mount.unwrap().success());
        Self(folder.into())
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        // The mount ends with the campaign's namespace in any case.
        if Command::new("umount").arg("--lazy").arg(&self.0).status().is_ok() {
            let _ = std::fs::remove_dir_all(self.0.with_file_name(""));
        }
    }
}

impl Fixture {
    /// Starts a desktop with the probe on it, and the hub if the setting has one.
    pub fn new(binary: &Path, setting: Setting) -> Self {
        let mut disks = Vec::new();
        let mut new_instance = || {
            let instance = Instance::new(binary);
            disks.push(SmallDisk::mount(&instance.home));
            instance.write("home/config.toml", CONFIG);
            instance
        };
        let instance = new_instance();
        let hub = (setting == Setting::Hub).then(|| new_instance().serving_http(&[]));
        let (probe, display) = if setting == Setting::Sway {
            let mut sway = Compositor::sway();
            (sway.open_probe(), Display::Sway(sway))
        } else if setting == Setting::Gnome {
            // The simulated person's devices there are a remote desktop's.
            instance.write("home/config.toml", format!("[attached]\ntrust-xtest = true\n\n{CONFIG}"));
            let mut gnome = FullDesktop::start(Shell::GnomeWayland, Some(binary));
            let person = gnome.person();
            (gnome.open_probe(), Display::Gnome(person, gnome))
        } else {
            let mut desktop = X11Desktop::start();
            (desktop.open_probe(), Display::X11(Box::new(desktop.x_server()), desktop))
        };
        Self { setting, hub, join: None, instance, probe, display, _disks: disks }
    }

    /// Returns the installation that the agent and the owner call.
    pub fn front(&self) -> &Instance {
        self.hub.as_ref().unwrap_or(&self.instance)
    }

    /// Returns the file by which a debug build is made to panic.
    pub fn panic_file(&self) -> PathBuf {
        self.instance.scratch.path().join("panic")
    }

    /// Starts a service for this display, unless one runs. With a hub, it waits until that has the display.
    pub fn ensure_service(&mut self) {
        let (name, mut environment) = match &self.display {
            Display::X11(_, desktop) => (desktop.display.clone(), desktop.environment()),
            Display::Sway(sway) => ("wayland-1".into(), sway.environment()),
            // It has an owner, so the first client starts the service.
            Display::Gnome(..) => return,
        };
        if let Some(hub) = &self.hub {
            if self.join.is_none() {
                let arguments = [&hub.invite("pc", &[]), "--screen", "full"];
                self.join = Some(self.instance.join_with_env(environment, &arguments));
            } else if self.join.as_mut().is_some_and(Lender::has_exited) {
                self.join = Some(self.instance.join_with_env(environment, &[]));
            }
            wait_until("the hub has the screen", || hub.machine("pc")["connected"] == true);
        } else if self.instance.service().is_none() {
            if self.setting == Setting::Panics {
                environment.push(("HANDRAIL_PANIC_FILE", self.panic_file().display().to_string()));
            }
            self.instance.serve_unattended_with_env(&name, environment);
        }
    }

    /// Resets the probe, and starts a session in which the probe has the focus.
    pub fn start_session(&mut self) -> McpAgent {
        self.ensure_service();
        for instance in self.hub.iter().chain([&self.instance]) {
            instance.json(&["resume"]);
        }
        self.probe.run("reset", json!([]));
        self.probe.log.clear();
        let mut agent = self.start_agent();
        agent.act(json!([{"action": "focus", "window": agent.latest.window("Probe")["id"]}])).ok();
        agent.observe(json!({})).ok();
        agent
    }

    /// Starts a session. GNOME and a lent screen have a person at them, who allows viewing and then input.
    fn start_agent(&self) -> McpAgent {
        if let Display::Gnome(person, gnome) = &self.display {
            let mut mcp = self.instance.mcp_with_env(gnome.environment());
            let call = mcp.begin("computer_session", json!({"op": "start", "desktop": "attached"}));
            for button in [Colour::Green, Colour::Adwaita, Colour::Green] {
                person.click_button(button);
            }
            return McpAgent::finish_start(mcp, call);
        }
        let mut mcp = self.front().mcp(&[]);
        let (Some(_), Display::X11(_, desktop)) = (&self.hub, &self.display) else {
            return McpAgent::start(mcp, json!({"desktop": "attached"}));
        };
        let call =
            mcp.begin("computer_session", json!({"op": "start", "desktop": "attached", "machine": "pc"}));
        let person = desktop.person();
        person.click_button(Colour::Green);
        person.click_button(Colour::Green);
        McpAgent::finish_start(mcp, call)
    }

    /// Waits until this many more keys have reached the probe.
    pub fn wait_for_keys(&mut self, count: usize) {
        for _ in 0..count {
            self.probe.wait_for("key_down");
        }
    }

    /// Returns the display server's process.
    pub fn display_server(&self) -> &Process {
        match &self.display {
            Display::X11(_, desktop) => &desktop.server,
            Display::Sway(sway) => &sway.process,
            Display::Gnome(_, gnome) => &gnome.process,
        }
    }

    /// Whether a key or a button is down. No client can ask a Wayland compositor that, so there it goes by what the probe received.
    pub fn is_anything_held(&mut self) -> bool {
        if let Display::X11(x_server, _) = &self.display {
            return x_server.held_count() > 0;
        }
        self.probe.state();
        let is_down = |down: &str, up: &str| {
            let last = self.probe.log.iter().rfind(|logged| logged["event"] == down || logged["event"] == up);
            last.is_some_and(|logged| logged["event"] == down)
        };
        is_down("key_down", "key_up") || is_down("button_down", "button_up")
    }

    /// Describes the keymap and the input devices, which a session must leave as they were.
    pub fn input_setup(&self) -> Value {
        match &self.display {
            Display::X11(x_server, _) => json!(format!("{:?} {:?}", x_server.keymap(), x_server.devices())),
            Display::Sway(sway) => sway.swaymsg(&["-t", "get_inputs"]),
            // Handrail changes no keymap there, and the Shell lists its devices for no other program.
            Display::Gnome(..) => Value::Null,
        }
    }
}
