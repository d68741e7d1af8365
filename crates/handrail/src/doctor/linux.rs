//! The checks that `handrail doctor` makes on Linux.

use handrail_desktop::Capabilities;
use handrail_desktop::Platform as _;
use handrail_ipc::Home;
use handrail_ipc::config::Config;
use handrail_sandbox::prerequisites;

use super::display::find_attached_display;
use super::report::{Report, refusal_detail};
use crate::platform::Native;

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
    // Only attached sessions need a screen, so this check never fails.
    report.add("Your screen", Ok(describe_own_screen(home)));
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

/// Says which display attached sessions would use, and how much access it allows.
///
/// It only points to the accessibility settings, because they are the owner's to change.
fn describe_own_screen(home: &Home) -> String {
    let Some(display) = find_attached_display(home) else {
        return "no display is known, so only isolated desktops can be used. \
                To name a display, set `display` under [attached] in config.toml"
            .into();
    };
    let access = match Native::new(home).capabilities(&display) {
        Ok(Capabilities { full_access: Ok(()), .. }) => "full access",
        Ok(Capabilities { focus: Ok(()), .. }) => "semantic access at most",
        Ok(_) => "semantic access at most, and no focus action",
        Err(refusal) => return format!("{} cannot be used: {}", display.name, refusal_detail(refusal)),
    };
    format!(
        "attached sessions would use {}, with {access}. Browsers and some toolkits have an accessibility tree \
         only if they are started with accessibility on: see docs/guides/your-screen.md",
        display.name
    )
}
