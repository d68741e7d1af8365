//! The checks that `handrail doctor` makes on macOS.

use handrail_ipc::Home;
use handrail_macos::PERMISSIONS;

use super::report::Report;

/// Checks each system permission that Handrail needs.
pub(super) fn add_platform_checks(_home: &Home, report: &mut Report) {
    for permission in PERMISSIONS {
        let finding = if (permission.is_granted)() {
            Ok(format!("granted, for {}", permission.purpose))
        } else {
            Err(permission.remedy())
        };
        report.add(permission.name, finding);
    }
    let screen = "can be used with observe and semantic access. Isolated desktops need Linux";
    report.add("Your screen", Ok(screen.into()));
}
