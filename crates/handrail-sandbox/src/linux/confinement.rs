//! What an isolated desktop can reach, as bubblewrap's arguments.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use command_fds::{CommandFdExt as _, FdMapping};

use super::paths::{HOME, INIT_FOLDER, PATH, SESSION_BUS_ADDRESS, USER_ID};
use super::protocol;
use super::share::Share;

/// The host's files that a desktop can read: programs, and the settings and caches that they need to start.
///
/// A trailing `*` matches any ending.
#[rustfmt::skip]
const SYSTEM_FILES: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib*", "/var/cache/fontconfig", "/var/lib/libreoffice",
    "/etc/alternatives", "/etc/ld.so.*", "/etc/localtime", "/etc/os-release", "/etc/debian_version",
    "/etc/mime.types", "/etc/ssl/certs", "/etc/fonts", "/etc/X11", "/etc/gtk-*", "/etc/xdg/menus",
    "/etc/chromium", "/etc/chromium.d", "/etc/firefox-esr", "/etc/libreoffice", "/etc/gimp", "/etc/java-*",
    "/etc/python3*", "/etc/terminfo", "/etc/bash.bashrc", "/etc/inputrc",
];

/// The whole environment of the desktop's programs.
const ENVIRONMENT: &[(&str, &str)] = &[
    ("HOME", HOME),
    ("USER", "agent"),
    ("SHELL", "/bin/bash"),
    ("PATH", PATH),
    ("LANG", "C.UTF-8"),
    ("DISPLAY", ":0"),
    ("XDG_RUNTIME_DIR", "/run/user/1000"),
    ("XDG_SESSION_TYPE", "x11"),
    // There is no settings daemon, volume monitor or graphics card to wait for.
    ("GSETTINGS_BACKEND", "keyfile"),
    ("GIO_USE_VFS", "local"),
    ("GSK_RENDERER", "cairo"),
    // Accessibility, for Qt, Chromium, Firefox and LibreOffice. GTK needs no setting.
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GNOME_ACCESSIBILITY", "1"),
    ("SAL_USE_VCLPLUGIN", "gtk3"),
    ("DBUS_SESSION_BUS_ADDRESS", SESSION_BUS_ADDRESS),
];

/// The library that puts Java Swing's trees on the accessibility bus, where Debian and Ubuntu install it.
const JAVA_BRIDGE: &str = "/usr/share/java/java-atk-wrapper.jar";

/// The settings of one isolated desktop, with every path resolved.
#[derive(Clone, Debug)]
pub(crate) struct Confinement {
    /// The installed `handrail` binary, which becomes the init process.
    ///
    /// It is `None` once an upgrade has replaced it, and then the running binary is copied in.
    pub program: Option<PathBuf>,
    /// The screen's width and height.
    pub size: [u32; 2],
    pub shares: Vec<Share>,
    /// Whether the desktop can reach other machines.
    pub network: bool,
    /// The TCP ports of the host's loopback that the desktop can reach.
    pub ports: Vec<u16>,
    /// A folder that stays out of reach even inside a shared one, because it holds the service's socket.
    pub private: PathBuf,
}

impl Confinement {
    /// Builds the bubblewrap command that runs this desktop's init process.
    pub fn command(&self, bwrap: &Path) -> io::Result<Command> {
        let mut command = base_command(bwrap, self.network);
        command.args(["--tmpfs", HOME, "--chdir", HOME]);
        for Share { folder, inside } in &self.shares {
            command.arg("--ro-bind").args([folder, inside]);
            if let Ok(relative) = self.private.strip_prefix(folder) {
                let hidden = inside.join(relative);
                command.arg("--tmpfs").arg(&hidden).arg("--remount-ro").arg(&hidden);
            }
        }
        for (name, value) in ENVIRONMENT {
            command.args(["--setenv", name, value]);
        }
        if let Some(options) = java_options() {
            command.args(["--setenv", "JAVA_TOOL_OPTIONS", &options]);
        }
        let init_program = Path::new(INIT_FOLDER).join("init");
        if let Some(installed) = &self.program {
            command.arg("--ro-bind").args([installed, &init_program]);
        } else {
            let running = FdMapping { parent_fd: File::open("/proc/self/exe")?.into(), child_fd: 3 };
            command.fd_mappings(vec![running]).map_err(io::Error::other)?;
            command.args(["--perms", "0555", "--ro-bind-data", "3"]).arg(&init_program);
        }
        command.args(["--as-pid-1", "--info-fd", "1", "--"]).arg(init_program).arg(protocol::COMMAND);
        command.args(self.size.map(|edge| edge.to_string()));
        command.args(self.ports.iter().map(ToString::to_string));
        Ok(command)
    }
}

/// Returns the options that make Java load its bridge. Without all of that installed, they would keep Swing from starting.
fn java_options() -> Option<String> {
    let has_native_part =
        expand_pattern("/usr/lib/*").iter().any(|folder| folder.join("jni/libatk-wrapper.so").exists());
    let bridge = "-Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper";
    (has_native_part && Path::new(JAVA_BRIDGE).exists())
        .then(|| format!("-Xbootclasspath/a:{JAVA_BRIDGE} {bridge}"))
}

/// Builds the part of the bubblewrap command that every desktop shares.
///
/// Every namespace is new, the network's included, and no capability is kept.
pub(crate) fn base_command(bwrap: &Path, with_network: bool) -> Command {
    let mut command = Command::new(bwrap);
    command.env_clear();
    if with_network {
        // An outer layer makes the network namespace, so that it can be set up from there and not from inside.
        command.args(["--unshare-user", "--unshare-net", "--die-with-parent", "--uid", "0", "--gid", "0"]);
        command.args(["--cap-add", "ALL", "--dev-bind", "/", "/", "--"]).arg(bwrap);
    }
    command.args(["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]);
    command.args(["--cap-drop", "ALL"]);
    if with_network {
        command.arg("--share-net");
    }
    let user = USER_ID.to_string();
    command.args(["--uid", &user, "--gid", &user, "--hostname", "handrail"]);
    command.args(["--proc", "/proc", "--dev", "/dev"]);
    for path in SYSTEM_FILES.iter().flat_map(|pattern| expand_pattern(pattern)) {
        command.arg("--ro-bind-try").args([&path, &path]);
    }
    command
}

/// Lists the paths that one of [`SYSTEM_FILES`] matches. Nothing matches in a folder that cannot be read.
fn expand_pattern(pattern: &str) -> Vec<PathBuf> {
    let Some(prefix) = pattern.strip_suffix('*') else { return vec![pattern.into()] };
    let Some(Ok(entries)) = Path::new(pattern).parent().map(Path::read_dir) else { return Vec::new() };
    let paths = entries.flatten().map(|entry| entry.path());
    paths.filter(|path| path.to_string_lossy().starts_with(prefix)).collect()
}
