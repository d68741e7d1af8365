//! The checks that `handrail doctor` makes on Linux.

use handrail_ipc::Home;
use handrail_ipc::config::Config;
use handrail_sandbox::prerequisites;

use super::own_screen;
use super::report::Report;

/// Checks the programs that isolated desktops need, the sandbox, its network and the owner's screen.
pub(super) fn add_platform_checks(home: &Home, report: &mut Report) {
    let mut missing_packages = Vec::new();
    for prerequisite in prerequisites::DESKTOP {
        let finding = if prerequisite.is_present() {
            Ok("installed".into())
        } else {
            missing_packages.push(prerequisite.package);
            Err(format!("missing: {}", prerequisites::install_command([prerequisite.package])))
        };
        report.add(prerequisite.name, finding);
    }
    if let Some(confinement) = prerequisites::try_confinement() {
        report.add("Confinement", confinement.map(|()| "bubblewrap runs".into()));
    }
    report.add("Network", check_network(home));
    own_screen::add_checks(home, report);
    if !missing_packages.is_empty() {
        report.install = Some(prerequisites::install_command(missing_packages));
    }
}

/// Checks what `--network` needs. A missing piece fails the check only if the configuration asks for a network.
fn check_network(home: &Home) -> Result<String, String> {
    let missing_packages: Vec<_> = prerequisites::NETWORK
        .iter()
        .filter(|prerequisite| !prerequisite.is_present())
        .map(|prerequisite| prerequisite.package)
        .collect();
    let finding = if missing_packages.is_empty() {
        prerequisites::check_tun_device()
    } else {
        Err(prerequisites::install_command(missing_packages))
    };
    let Err(remedy) = finding else {
        return Ok("--network can be used".into());
    };
    let detail = format!("--network needs: {remedy}");
    let is_network_configured =
        Config::load(&home.config_file).is_ok_and(|config| config.isolated.sandbox_access().network);
    if is_network_configured { Err(detail) } else { Ok(detail) }
}
