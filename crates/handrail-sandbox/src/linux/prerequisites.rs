//! What isolated desktops need of the machine, and how to get it.

use std::path::{Path, PathBuf};
use std::process::Command;

use handrail_contract::{Reason, Refusal};

use super::container_engine::ContainerEngine;
use super::packages::{Package, install_command};
use super::paths::{ACCESSIBILITY_SERVICE, find_program};

/// Software that isolated desktops need on the host.
#[derive(Clone, Copy, Debug)]
pub struct Prerequisite {
    pub name: &'static str,
    /// The package that provides it.
    pub package: Package,
    /// Whether a desktop cannot start without it. The others only make pictures right.
    pub essential: bool,
    sign: Sign,
}

/// What shows that a prerequisite is installed.
#[derive(Clone, Copy, Debug)]
enum Sign {
    /// A program on the desktop's `PATH`, or a file's absolute path.
    File(&'static str),
    /// Any font that has this character, wherever the distribution puts it.
    FontWith(char),
}

/// Describes a prerequisite that a desktop cannot start without. Its package is named for Debian, Fedora and Arch.
const fn essential(
    name: &'static str,
    [debian, fedora, arch]: [&'static str; 3],
    file: &'static str,
) -> Prerequisite {
    Prerequisite { name, package: Package { debian, fedora, arch }, essential: true, sign: Sign::File(file) }
}

/// Describes fonts, which a desktop can start without.
const fn fonts(name: &'static str, packages: [&'static str; 3], sample: char) -> Prerequisite {
    Prerequisite { essential: false, sign: Sign::FontWith(sample), ..essential(name, packages, "") }
}

/// What every isolated desktop needs.
pub const DESKTOP: &[Prerequisite] = &[
    essential("bubblewrap", ["bubblewrap"; 3], "bwrap"),
    essential("Xvfb", ["xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"], "Xvfb"),
    essential("D-Bus", ["dbus-daemon", "dbus-daemon", "dbus"], "dbus-daemon"),
    essential("AT-SPI", ["at-spi2-core"; 3], ACCESSIBILITY_SERVICE),
    essential("Openbox", ["openbox"; 3], "openbox"),
    fonts("Latin fonts", ["fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu"], 'é'),
    fonts("CJK fonts", ["fonts-noto-cjk", "google-noto-sans-cjk-fonts", "noto-fonts-cjk"], '你'),
    fonts(
        "Emoji fonts",
        ["fonts-noto-color-emoji", "google-noto-color-emoji-fonts", "noto-fonts-emoji"],
        '🚀',
    ),
];

/// What a desktop with a network needs as well.
pub const NETWORK: &[Prerequisite] = &[
    essential("slirp4netns", ["slirp4netns"; 3], "slirp4netns"),
    essential("ip", ["iproute2", "iproute", "iproute2"], "ip"),
    essential("nsenter", ["util-linux"; 3], "nsenter"),
];

/// Checks that the TUN device, which slirp4netns needs, can be opened. The error says how to provide it.
pub fn check_tun_device() -> Result<(), String> {
    match std::fs::File::options().read(true).write(true).open("/dev/net/tun") {
        Ok(_) => Ok(()),
        Err(error) => Err(format!("/dev/net/tun: {error}. In a container, pass --device /dev/net/tun")),
    }
}

impl Prerequisite {
    /// Whether it is installed.
    pub fn is_present(&self) -> bool {
        match self.sign {
            Sign::File(file) => find_program(file).is_some(),
            Sign::FontWith(character) => has_font_with(character),
        }
    }
}

/// Whether the system has a font with this character. A user's own fonts do not count, since no desktop gets them.
fn has_font_with(character: char) -> bool {
    let Some(program) = find_program("fc-list") else { return false };
    let listing =
        Command::new(program).env_clear().arg(format!(":charset={:x}", u32::from(character))).output();
    listing.is_ok_and(|listing| !listing.stdout.is_empty())
}

/// Refuses if an essential prerequisite is missing. Returns bubblewrap's path.
pub(crate) fn require_essentials() -> Result<PathBuf, Refusal> {
    let missing: Vec<_> = DESKTOP.iter().filter(|needed| needed.essential && !needed.is_present()).collect();
    if missing.is_empty()
        && let Some(bwrap) = find_program("bwrap")
    {
        return Ok(bwrap);
    }
    let names = missing.iter().map(|needed| needed.name).collect::<Vec<_>>().join(", ");
    let command = install_command(missing.iter().map(|needed| needed.package));
    Err(Reason::PrerequisiteMissing.because(format!("missing: {names}. To install it: {command}")))
}

/// Explains from its error output why a desktop did not start, and what would let it start.
pub(crate) fn explain_failure(printed: &str) -> String {
    let Some(complaint) = printed.lines().find(|line| line.starts_with("bwrap:")) else {
        let last = printed.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("nothing was printed");
        return format!("the desktop did not start: {last}");
    };
    let sysctl_is = |name: &str, value: &str| {
        std::fs::read_to_string(Path::new("/proc/sys").join(name)).is_ok_and(|found| found.trim() == value)
    };
    let kernel_remedy = if sysctl_is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        Some(
            "AppArmor keeps user namespaces from bubblewrap. Give it a profile, as docs/guides/isolated-desktops.md shows",
        )
    } else if sysctl_is("kernel/unprivileged_userns_clone", "0") {
        Some("Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1")
    } else if sysctl_is("user/max_user_namespaces", "0") {
        Some("Allow user namespaces: sudo sysctl user.max_user_namespaces=15000")
    } else {
        None
    };
    let remedy = match (ContainerEngine::detect(), kernel_remedy) {
        (engine, None) => engine.unwrap_or(ContainerEngine::Docker).namespace_advice().into(),
        (Some(engine), Some(kernel_remedy)) => {
            format!("{}. The host's kernel is in the way too. {kernel_remedy}", engine.namespace_advice())
        }
        (None, Some(kernel_remedy)) => kernel_remedy.into(),
    };
    format!("bubblewrap cannot run here ({complaint}). {remedy}. Handrail never runs a desktop unconfined")
}
