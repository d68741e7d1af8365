//! The checks that `handrail doctor` makes on Linux.

use std::path::Path;

use handrail_ipc::Home;
use handrail_ipc::config::{Config, Isolated};
use handrail_sandbox::container::{self, DesktopContainer};
use handrail_sandbox::diagnosis::{self, TrialSandbox};
use handrail_sandbox::packages::{Package, install_command};
use handrail_sandbox::prerequisites;

use super::own_screen;
use super::report::{Report, refusal_detail};

/// Checks the programs that isolated desktops need, the sandbox, its network and the owner's screen.
pub(super) fn add_platform_checks(home: &Home, report: &mut Report) {
    let mut missing_packages = Vec::new();
    for prerequisite in prerequisites::DESKTOP {
        let finding = if prerequisite.is_present() {
            Ok("installed".into())
        } else {
            missing_packages.push(prerequisite.package);
            Err(format!("missing: {}", install_command([prerequisite.package])))
        };
        report.add(prerequisite.name, finding);
    }
    // A mistake in the configuration has a line of its own.
    let config = Config::load(&home.config_file).unwrap_or_default().isolated;
    let access = config.sandbox_access();
    if let Some(socket) = container::socket_path() {
        check_desktop_container(&socket, &config, report);
    } else {
        missing_packages.extend(check_bubblewrap(&config, report));
    }
    report.add("Browsers", diagnosis::check_browsers(&access.programs));
    report.add("Language", diagnosis::check_language(config.language.as_deref()));
    report.add("Time zone", diagnosis::check_time_zone(config.time_zone.as_deref()));
    own_screen::add_checks(home, report);
    if !missing_packages.is_empty() {
        report.install = Some(install_command(missing_packages));
    }
}

/// Tries bubblewrap, the caps and the network. Returns the missing packages that the configuration needs.
fn check_bubblewrap(config: &Isolated, report: &mut Report) -> Vec<Package> {
    let mut trial = None;
    if let Some(started) = TrialSandbox::start() {
        report.add("Confinement", started.as_ref().map(|_| "bubblewrap runs".into()).map_err(String::clone));
        trial = started.ok();
    }
    for (name, finding) in trial.as_mut().map(|trial| trial.try_caps(config.caps())).into_iter().flatten() {
        report.add(name, Ok(finding));
    }
    let missing = missing_network_packages();
    let needs_network = config.sandbox_access().network;
    report.add("Network", check_network(trial.as_ref(), &missing, needs_network));
    if needs_network { missing } else { Vec::new() }
}

/// Describes desktops that run in the pod's other container, and checks that the configuration suits them.
fn check_desktop_container(socket: &Path, config: &Isolated, report: &mut Report) {
    let finding = match DesktopContainer::check_settings(&config.sandbox_access(), config.caps()) {
        Err(refusal) => Err(refusal_detail(refusal)),
        // The service removes the socket once that container has connected.
        Ok(()) if socket.exists() => {
            Err("the desktop's container has not connected. Its log says why".into())
        }
        Ok(()) => {
            Ok("each desktop runs in this pod's other container, one at a time, under that one's limits"
                .into())
        }
    };
    report.add("Confinement", finding);
    report.add("Network", Ok("a desktop has this pod's network, which only a NetworkPolicy limits".into()));
}

/// Returns the packages that `--network` needs, and that are not installed.
fn missing_network_packages() -> Vec<Package> {
    let missing = prerequisites::NETWORK.iter().filter(|prerequisite| !prerequisite.is_present());
    missing.map(|prerequisite| prerequisite.package).collect()
}

/// Checks what `--network` needs. A missing piece fails the check only if the configuration asks for a network.
fn check_network(
    trial: Option<&TrialSandbox>,
    missing_packages: &[Package],
    is_network_configured: bool,
) -> Result<String, String> {
    let finding = if missing_packages.is_empty() {
        prerequisites::check_tun_device().and_then(|()| trial.ok_or("bubblewrap")?.try_network())
    } else {
        Err(install_command(missing_packages.iter().copied()))
    };
    let Err(remedy) = finding else {
        return Ok("--network can be used".into());
    };
    let detail = format!("--network needs: {remedy}");
    if is_network_configured { Err(detail) } else { Ok(detail) }
}
