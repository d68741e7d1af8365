//! Classifies windows by their level in the window server.

/// Programs whose windows agents may not use, because they ask for or hold the system's permissions and secrets.
///
/// They are listed by their executables, whose names are not translated, cut to the 15 bytes that the kernel keeps.
const PROTECTED_PROGRAMS: [&str; 9] = [
    "securityagent",
    "coreautha",
    "coreservicesuia",
    "usernotificatio",
    "universalaccess",
    "system settings",
    "keychain access",
    "passwords",
    "loginwindow",
];

/// How a window appears in the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowKind {
    Window,
    ModalPanel,
    Popup,
    /// The wallpaper, the Dock, the menu bar, and overlays.
    Ignored,
}

/// Classifies a window by its level.
pub fn classify_window(level: i64) -> WindowKind {
    match level {
        8 => WindowKind::ModalPanel,
        0..20 => WindowKind::Window,
        101 => WindowKind::Popup,
        _ => WindowKind::Ignored,
    }
}

/// Whether agents are kept out of this program's windows. The name is in lower case.
pub fn is_protected_program(program: &str) -> bool {
    PROTECTED_PROGRAMS.contains(&program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dock_and_the_wallpaper_are_no_windows() {
        let levels = [0, 3, 8, 20, 24, 101, i64::from(i32::MIN) + 25];
        let kinds = [
            WindowKind::Window,
            WindowKind::Window,
            WindowKind::ModalPanel,
            WindowKind::Ignored,
            WindowKind::Ignored,
            WindowKind::Popup,
            WindowKind::Ignored,
        ];
        assert_eq!(levels.map(classify_window), kinds);
        assert!(PROTECTED_PROGRAMS.iter().all(|name| name.len() <= 15));
    }
}
