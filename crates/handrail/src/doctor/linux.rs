use handrail_desktop::Offer;
use handrail_host::Platform as _;
use handrail_ipc::Home;
use handrail_ipc::config::Config;
use handrail_sandbox::prerequisites;

use super::Report;
use crate::platform::Native;

pub(super) fn examine(home: &Home, report: &mut Report) {
    let mut missing = Vec::new();
    for piece in prerequisites::ALL {
        let finding = if piece.is_present() {
            Ok("installed".into())
        } else {
            missing.push(piece.package);
            Err(format!("missing: {}", prerequisites::install_command([piece.package])))
        };
        report.add(piece.name, finding);
    }
    if let Some(confinement) = prerequisites::try_confinement() {
        report.add("Confinement", confinement.map(|()| "bubblewrap runs".into()));
    }
    report.add("Network", network(home));
    report.add("Your screen", Ok(own_screen(home)));
    report.install = (!missing.is_empty()).then(|| prerequisites::install_command(missing));
}

/// A lack is a problem only where the configuration asks for a network.
fn network(home: &Home) -> Result<String, String> {
    let missing: Vec<_> =
        prerequisites::NETWORK.iter().filter(|it| !it.is_present()).map(|it| it.package).collect();
    let finding = if missing.is_empty() {
        prerequisites::check_tun_device()
    } else {
        Err(prerequisites::install_command(missing))
    };
    match finding.map_err(|lack| format!("--network needs: {lack}")) {
        Ok(()) => Ok("--network can be used".into()),
        Err(lack) if Config::load(&home.config_file).is_ok_and(|config| config.isolated.reach().network) => {
            Err(lack)
        }
        Err(lack) => Ok(lack),
    }
}

/// Only attached sessions need one, so its lack is no problem. The owner's settings are theirs to change.
fn own_screen(home: &Home) -> String {
    let Some(display) = super::own_display(home) else {
        return "none known, so isolated desktops only. To name one, set `display` under [attached]".into();
    };
    let most = match Native.offer(&display, home) {
        Ok(Offer { no_full_access: None, .. }) => "full access",
        Ok(Offer { no_focus: None, .. }) => "semantic access at most",
        Ok(_) => "semantic access at most, and no focus action",
        Err(why) => return format!("{} cannot be used: {}", display.name, super::problem(why)),
    };
    format!(
        "attached sessions would use {}, with {most}. For a tree, browsers and some toolkits must be started with accessibility on: see docs/your-screen.md",
        display.name
    )
}
