use handrail_ipc::Home;

use super::Report;

pub(super) fn examine(home: &Home, report: &mut Report) {
    let desktop = match handrail_windows::has_input_desktop() {
        true => Ok("this login's. Windows asks for no permission. Isolated desktops need Linux".into()),
        false => {
            Err("out of reach. Run Handrail in your own unlocked login, not as a service or over SSH".into())
        }
    };
    report.add("Your screen", desktop);
    let elevation = match handrail_windows::is_elevated_login() {
        true => {
            "this runs as an administrator, so an agent could work elevated windows too. An ordinary terminal is safer"
        }
        false => "agents are refused elevated windows, and the secure desktop pauses them",
    };
    report.add("Elevation", Ok(elevation.into()));
    let full = match handrail_selftest::has_passed(home) {
        true => "offered, since the self-test has passed on this PC",
        false => "not offered until `handrail doctor --self-test` has passed on this PC",
    };
    report.add("Full access", Ok(full.into()));
}
