use handrail_ipc::Home;
use handrail_macos::PERMISSIONS;

use super::Report;

pub(super) fn examine(_: &Home, report: &mut Report) {
    for permission in PERMISSIONS {
        let granted = (permission.is_granted)().then(|| format!("granted, for {}", permission.purpose));
        report.add(permission.name, granted.ok_or_else(|| permission.remedy()));
    }
    report.add("Your screen", Ok("at observe and semantic access. Isolated desktops need Linux".into()));
}
