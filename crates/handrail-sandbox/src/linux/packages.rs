//! Builds the command that installs packages on this machine's distribution.

use std::path::Path;

use super::container_engine::ContainerEngine;
use super::paths::find_program;

/// A package's name in each family of distributions.
#[derive(Clone, Copy, Debug)]
pub struct Package {
    pub(crate) debian: &'static str,
    pub(crate) fedora: &'static str,
    pub(crate) arch: &'static str,
}

/// A family of distributions that share a package manager and its names.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Family {
    Debian,
    Fedora,
    Arch,
}

impl Family {
    /// Returns the family that the text of `os-release` names, in `ID` or `ID_LIKE`.
    fn named_in(release: &str) -> Option<Self> {
        let values =
            release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
        values.flat_map(|value| value.split([' ', '"', '\''])).find_map(|id| match id {
            "debian" | "ubuntu" => Some(Self::Debian),
            "fedora" => Some(Self::Fedora),
            "arch" => Some(Self::Arch),
            _ => None,
        })
    }
}

/// Returns the shell command that installs these packages. On an unknown distribution, it is Debian's with a comment.
pub fn install_command(packages: impl IntoIterator<Item = Package>) -> String {
    let release =
        ["/etc/os-release", "/usr/lib/os-release"].iter().find_map(|path| std::fs::read_to_string(path).ok());
    let family = Family::named_in(&release.unwrap_or_default());
    // A container often has no sudo. Unless it runs as root, only its image can be changed.
    let has_sudo = find_program("sudo").is_some();
    let is_root = rustix::process::geteuid().is_root();
    let needs_new_image = !has_sudo && !is_root && ContainerEngine::detect().is_some();
    let runs_as_root = needs_new_image || (is_root && !has_sudo);
    let sudo = if runs_as_root { "" } else { "sudo " };
    let names: Vec<&str> = packages
        .into_iter()
        .map(|package| match family {
            Some(Family::Fedora) => package.fedora,
            Some(Family::Arch) => package.arch,
            Some(Family::Debian) | None => package.debian,
        })
        .collect();
    let names = names.join(" ");
    let command = match family {
        Some(Family::Fedora) => format!("{sudo}dnf install {names}"),
        Some(Family::Arch) => format!("{sudo}pacman -S --needed {names}"),
        Some(Family::Debian) if has_apt_lists() => format!("{sudo}apt-get install {names}"),
        Some(Family::Debian) => format!("{sudo}apt-get update && {sudo}apt-get install {names}"),
        None => format!("{sudo}apt-get install {names}  # on Debian; here, install their equivalents"),
    };
    if needs_new_image {
        format!("{command}  # as root, in a RUN line of the image's Containerfile")
    } else {
        command
    }
}

/// Whether apt has fetched its lists of packages, which it has not in a new container.
fn has_apt_lists() -> bool {
    let entries = Path::new("/var/lib/apt/lists").read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).any(|name| name.to_string_lossy().contains("_Packages"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_derived_distribution_belongs_to_the_family_that_it_is_like() {
        for (release, family) in [
            ("VERSION_ID=\"22\"\nID=linuxmint\nID_LIKE=\"ubuntu debian\"", Some(Family::Debian)),
            ("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"", Some(Family::Fedora)),
            ("ID=manjaro\nID_LIKE=arch", Some(Family::Arch)),
            ("NAME=debian\nID=nixos", None),
        ] {
            assert_eq!(Family::named_in(release), family, "{release}");
        }
    }
}
