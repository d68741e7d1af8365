//! The checks of the owner's own screen on Linux. They only point to settings, which are the owner's to change.

use std::time::Duration;

use handrail_checks::blind_spots;
use handrail_desktop::{
    Capabilities, Connections, Deadline, DisplayAddress, Platform as _, Result, TreeQuery, TreeScope,
};
use handrail_ipc::Home;
use handrail_wayland::ExtensibleDesktop;

use super::display::find_attached_display;
use super::report::{Report, refusal_detail};
use crate::platform::{Native, extensible_desktop};

/// The time limit for connecting to the screen, and for each browser's tree.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Says which display attached sessions would use and what it allows, and checks that the open browsers have trees.
///
/// A machine with no screen passes, because only attached sessions need one.
pub(super) fn add_checks(home: &Home, report: &mut Report) {
    // The platform back ends block, which is not allowed on a thread of the async runtime.
    std::thread::scope(|scope| {
        scope.spawn(|| check_screen(home, report));
    });
}

/// Does the work of [`add_checks`].
fn check_screen(home: &Home, report: &mut Report) {
    let Some(display) = find_attached_display(home) else {
        let detail = "no display is known, so only isolated desktops can be used. \
                      To name a display, set `display` under [attached] in config.toml";
        return report.add("Your screen", Ok(detail.into()));
    };
    let cannot_be_used = |refusal| format!("{} cannot be used: {}", display.name, refusal_detail(refusal));
    let platform = Native::new(home);
    let capabilities = match platform.capabilities(&display) {
        Ok(capabilities) => capabilities,
        Err(refusal) => return report.add("Your screen", Ok(cannot_be_used(refusal))),
    };
    let fresh_name = handrail_os::random_id("x", 16);
    let connected = platform.connect(&display, &fresh_name, Box::new(|_| ()), &Deadline::after(TIMEOUT));
    match connected.and_then(|connections| find_blind_browsers(&connections)) {
        Ok(problems) => {
            report.add("Your screen", Ok(describe_access(&display, &capabilities)));
            let advice = "none is open that hides its pages. To start one that shows them, see docs/guides/your-screen.md";
            report.add(
                "Browsers",
                if problems.is_empty() { Ok(advice.into()) } else { Err(problems.join(" ")) },
            );
        }
        Err(refusal) => report.add("Your screen", Err(cannot_be_used(refusal))),
    }
}

/// Says how much access a display allows, and what `handrail extension install` would add.
fn describe_access(display: &DisplayAddress, capabilities: &Capabilities) -> String {
    let access = match capabilities {
        Capabilities { full_access: Ok(()), .. } => "full access",
        Capabilities { focus: Ok(()), .. } => "semantic access at most",
        _ => "semantic access at most, and no focus action",
    };
    let offer = match extensible_desktop(display) {
        Some(ExtensibleDesktop::Gnome) if capabilities.full_access.is_err() => {
            ". `handrail extension install`, and a new login, would add the mouse and keyboard, the places of windows, \
             the Stop shortcut, and an indicator that stays on top. Run it again after GNOME is upgraded or Handrail is moved"
        }
        Some(ExtensibleDesktop::Kde) if !capabilities.captures_without_dialog => {
            ". `handrail extension install` would let Handrail take pictures without the system's dialog"
        }
        _ => "",
    };
    format!("attached sessions would use {}, with {access}{offer}", display.name)
}

/// Returns a sentence, with its remedy, for each open browser that has no tree.
fn find_blind_browsers(Connections { screen, accessibility, .. }: &Connections) -> Result<Vec<String>> {
    let layout = screen.layout()?;
    let mut problems = Vec::new();
    for window in layout.windows.iter().filter(|window| blind_spots::is_main_window(window)) {
        let Some(remedy) = blind_spots::remedy_for(window) else { continue };
        let query = TreeQuery { scope: TreeScope::Visible, value_chars: 0 };
        let tree = accessibility.tree(&layout, window, query, &Deadline::after(TIMEOUT))?;
        let problem = format!(
            "{} has no accessibility tree, so an agent is not stopped at its payments and sign-ins. To mend that, {remedy}.",
            window.app
        );
        if blind_spots::is_blind(window, &tree) == Some(true) && !problems.contains(&problem) {
            problems.push(problem);
        }
    }
    Ok(problems)
}
