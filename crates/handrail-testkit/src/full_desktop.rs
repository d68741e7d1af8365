//! A throwaway login with one of the desktops that owners really use, shell and all.

use std::path::Path;
use std::process::{Child, Command};

use serde_json::json;

use crate::compositor::new_wayland_login;
use crate::login_session::{LoginSession, read_first_line};
use crate::person::{ESCAPE, KwinDevices, MutterDevices, Person, X11Devices};
use crate::probe::Probe;
use crate::processes::{Process, Signal};
use crate::waiting::wait_until;
use crate::x_server::XServer;
use crate::x11_desktop::XvfbGuard;

/// The settings that keep GNOME from greeting, blanking and locking, and give it two workspaces.
const GNOME_SETTINGS: &str = "[org/gnome/shell]\nwelcome-dialog-last-shown-version='999'\n\
    [org/gnome/desktop/session]\nidle-delay=uint32 0\n\
    [org/gnome/desktop/interface]\nenable-hot-corners=false\n\
    [org/gnome/mutter]\ndynamic-workspaces=false\n";
/// An application for launchers to find, which only creates a file. GNOME is slow to notice one that is added later.
const MARKER_ENTRY: &str = "[Desktop Entry]\nType=Application\nName=touch launched\nExec=touch launched\n";
/// The settings that give KWin two workspaces and its overview.
const KWIN_SETTINGS: &str = "[Desktops]\nNumber=2\nRows=1\n[Plugins]\noverviewEnabled=true\n";
/// A configuration of i3 with the usual bar, launcher and workspaces.
const I3_SETTINGS: &str = "# i3 config file (v4)\nfont pango:monospace 9\nfocus_follows_mouse no\n\
    bindsym Mod4+d exec --no-startup-id dmenu_run\nbindsym Mod4+1 workspace number 1\nbindsym Mod4+2 workspace number 2\n\
    bar {\n}\n";

/// Which desktop it is, and on which display server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Xfce,
    GnomeX11,
    KdeX11,
    I3,
    GnomeWayland,
    KdeWayland,
}

/// A full desktop of 1400x900. Dropping it ends all its programs.
///
/// The fields are dropped in this order, so an X server ends last.
pub struct FullDesktop {
    pub shell: Shell,
    /// The process of the window manager or the compositor, or of what starts that.
    pub process: Process,
    login: LoginSession,
    xvfb: Option<XvfbGuard>,
}

impl FullDesktop {
    /// Starts a desktop, and returns once its shell runs.
    ///
    /// With `handrail`, that binary first installs its extension, as the owner would have it do before logging in.
    pub fn start(shell: Shell, handrail: Option<&Path>) -> Self {
        let (mut login, xvfb) = new_login(shell);
        login.write(".config/glib-2.0/settings/keyfile", GNOME_SETTINGS);
        login.write(".local/share/applications/marker.desktop", MARKER_ENTRY);
        login.write(".config/kwinrc", KWIN_SETTINGS);
        if let Some(handrail) = handrail {
            let desktop = if shell == Shell::KdeWayland { "kde" } else { "gnome" };
            let output = login
                .command(&[handrail.to_str().unwrap(), "extension", "install", desktop])
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        let process = match shell {
            Shell::Xfce => start_xfce(&mut login),
            Shell::GnomeX11 | Shell::GnomeWayland => start_gnome(&mut login, shell),
            Shell::KdeX11 | Shell::KdeWayland => start_kde(&mut login, shell),
            Shell::I3 => {
                login.write(".config/i3/config", I3_SETTINGS);
                Process::from_child(login.run_with_log(&["i3"]))
            }
        };
        if let Some(server) = xvfb.as_ref().map(XvfbGuard::connect) {
            wait_until("the window manager runs", || server.has_window_manager());
        }
        let desktop = Self { shell, process, login, xvfb };
        if matches!(shell, Shell::GnomeX11 | Shell::GnomeWayland) {
            let person = desktop.person();
            wait_until("the person has left the overview", || {
                person.press(&[ESCAPE]);
                !desktop.is_gnome_overview_open()
            });
        }
        desktop
    }

    /// Asks GNOME Shell itself whether its overview is open.
    pub fn is_gnome_overview_open(&self) -> bool {
        let call = "gdbus call --session -d org.gnome.Shell -o /org/gnome/Shell \
                    -m org.freedesktop.DBus.Properties.Get org.gnome.Shell OverviewActive";
        self.output_of(call).contains("true")
    }

    /// Runs a command line on this desktop, and returns what it prints.
    pub fn output_of(&self, line: &str) -> String {
        let output = self.command(&line.split_whitespace().collect::<Vec<_>>()).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Starts a program on this desktop, as its owner would.
    pub fn run(&mut self, command_line: &[&str]) -> &mut Child {
        self.login.run(command_line)
    }

    /// Returns a command that runs on this desktop.
    pub fn command(&self, command_line: &[&str]) -> Command {
        self.login.command(command_line)
    }

    /// Returns the owner's home folder.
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

    /// Opens a new connection to the X server, on a desktop that has one.
    pub fn x_server(&self) -> XServer {
        self.xvfb.as_ref().unwrap().connect()
    }

    /// Returns a simulated person at this desktop.
    pub fn person(&self) -> Person {
        match self.shell {
            Shell::GnomeWayland => {
                Person::new(MutterDevices::new(&self.login.bus_address(), self.command(&["env"])))
            }
            Shell::KdeWayland => {
                Person::new(KwinDevices::new(&self.home().join("wayland-0"), &self.login.bus_address()))
            }
            _ => Person::new(X11Devices::new(self.x_server())),
        }
    }

    /// Returns what the desktop's own programs have printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.login.log_path()).unwrap()).into_owned()
    }
}

impl Drop for FullDesktop {
    /// Ends what the shell has started in process groups of their own, and unmounts the document portal's folder.
    fn drop(&mut self) {
        for process in self.process.descendants() {
            process.signal(Signal::KILL);
        }
        // It is not mounted on every desktop.
        let _ = self.command(&["umount", "--lazy", "doc"]).status();
    }
}

/// Creates a login with its session bus, an empty system bus, its accessibility bus, and Xvfb if the shell needs that.
fn new_login(shell: Shell) -> (LoginSession, Option<XvfbGuard>) {
    let is_wayland = matches!(shell, Shell::GnomeWayland | Shell::KdeWayland);
    let xvfb = (!is_wayland).then(|| XvfbGuard::start(&[]));
    let mut login = if is_wayland { new_wayland_login("wayland-0") } else { LoginSession::new() };
    if let Some(xvfb) = &xvfb {
        login.environment.extend([("DISPLAY", xvfb.display.clone()), ("XDG_SESSION_TYPE", "x11".into())]);
    }
    let name = match shell {
        Shell::Xfce => "XFCE",
        Shell::GnomeX11 | Shell::GnomeWayland => "GNOME",
        Shell::KdeX11 | Shell::KdeWayland => "KDE",
        Shell::I3 => "i3",
    };
    let system_bus = format!("unix:path={}/system-bus", login.home().display());
    login.environment.extend([
        ("XDG_CURRENT_DESKTOP", name.into()),
        ("DBUS_SYSTEM_BUS_ADDRESS", system_bus.clone()),
        ("GSETTINGS_BACKEND", "keyfile".into()),
        ("LIBGL_ALWAYS_SOFTWARE", "1".into()),
        ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1".into()),
    ]);
    login.write(
        "system-bus.conf",
        "<busconfig><listen>unix:tmpdir=/tmp</listen><policy context='default'>\
         <allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/></policy></busconfig>",
    );
    read_first_line(login.run(&[
        "dbus-daemon",
        "--config-file=system-bus.conf",
        "--nofork",
        "--print-address",
        "--address",
        &system_bus,
    ]));
    login.start_bus();
    login.run(&["/usr/libexec/at-spi-bus-launcher", "--launch-immediately"]);
    login.wait_for_bus_name("org.a11y.Bus");
    (login, xvfb)
}

/// Starts Xfce with its default panels.
fn start_xfce(login: &mut LoginSession) -> Process {
    let panels = std::fs::read_to_string("/etc/xdg/xfce4/panel/default.xml").unwrap();
    login.write(".config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", &panels);
    let process = Process::from_child(login.run_with_log(&["xfce4-session"]));
    for name in ["org.xfce.SettingsDaemon", "org.xfce.Panel", "org.xfce.xfdesktop"] {
        login.wait_for_bus_name(name);
    }
    process
}

/// Starts GNOME Shell, and on Wayland the PipeWire and the portals that its pictures need. It starts in its overview.
fn start_gnome(login: &mut LoginSession, shell: Shell) -> Process {
    let mut command_line = vec!["gnome-shell", "--x11"];
    if shell == Shell::GnomeWayland {
        login.run(&["pipewire"]);
        wait_until("PipeWire listens", || login.home().join("pipewire-0").exists());
        login.run(&["wireplumber"]);
        command_line =
            vec!["gnome-shell", "--headless", "--wayland", "--no-x11", "--virtual-monitor", "1400x900"];
    }
    let process = Process::from_child(login.run_with_log(&command_line));
    wait_until("the Shell has started", || {
        std::fs::read_to_string(login.log_path()).is_ok_and(|log| log.contains("GNOME Shell started"))
    });
    if shell == Shell::GnomeWayland {
        login.run_with_log(&["/usr/libexec/xdg-desktop-portal-gnome", "--replace"]);
        login.wait_for_bus_name("org.freedesktop.impl.portal.desktop.gnome");
        login.run_with_log(&["/usr/libexec/xdg-desktop-portal", "--replace"]);
        login.wait_for_bus_name("org.freedesktop.portal.Desktop");
    }
    process
}

/// Starts KWin and Plasma's shell.
fn start_kde(login: &mut LoginSession, shell: Shell) -> Process {
    // The simulated person is this program, which needs KWin's leave to send input and take pictures.
    let person = format!(
        "[Desktop Entry]\nType=Application\nName=Person\nNoDisplay=true\nExec={}\n\
         X-KDE-Wayland-Interfaces=org_kde_kwin_fake_input\nX-KDE-DBUS-Restricted-Interfaces=org.kde.KWin.ScreenShot2\n",
        std::env::current_exe().unwrap().display()
    );
    login.write(".local/share/applications/person.desktop", &person);
    let command_line = if shell == Shell::KdeWayland {
        // The packaged file asks for a capability that a container may lack. A copy asks for none.
        std::fs::copy("/usr/bin/kwin_wayland", login.home().join("kwin_wayland")).unwrap();
        "env -u WAYLAND_DISPLAY ./kwin_wayland --virtual --width 1400 --height 900 --no-lockscreen --socket wayland-0"
    } else {
        "kwin_x11"
    };
    let process = Process::from_child(login.run_with_log(&command_line.split(' ').collect::<Vec<_>>()));
    login.wait_for_bus_name("org.kde.KWin");
    if shell == Shell::KdeWayland {
        wait_until("KWin listens", || login.home().join("wayland-0").exists());
    }
    login.run_with_log(&["plasmashell"]);
    login.wait_for_bus_name("org.kde.plasmashell");
    process
}
