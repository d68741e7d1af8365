//! The windows in which the person-only stops cannot work, because their controls are in no accessibility tree.

use handrail_desktop::{Role, Tree, Truncation, Window, WindowKind};

use crate::blocked_urls::is_browser;

/// A browser whose tree has no more elements than this, and no page, lists only its own frame.
const MAX_FRAME_ELEMENTS: usize = 4;

/// Whether it matters if a window has a tree. A dialog or a panel that has none says nothing about its application.
pub fn is_main_window(window: &Window) -> bool {
    window.kind == WindowKind::Normal && window.parent.is_none()
}

/// Whether a tree shows none of its window's controls. Returns `None` if too little was read in time.
pub fn is_blind(window: &Window, tree: &Tree) -> Option<bool> {
    match tree.truncation {
        Some(Truncation::OutOfTime) if tree.elements.len() <= MAX_FRAME_ELEMENTS => None,
        Some(Truncation::NoTree) => Some(true),
        _ => {
            let has_page = tree.elements.iter().any(|element| element.role == Role::Document);
            Some(is_browser(window) && !has_page && tree.elements.len() <= MAX_FRAME_ELEMENTS)
        }
    }
}

/// Returns what the owner can do to give a browser a tree, or `None` if the window is not a browser's.
pub fn remedy_for(window: &Window) -> Option<&'static str> {
    if !is_browser(window) {
        return None;
    }
    if ["firefox", "librewolf", "navigator"].iter().any(|name| window.app.contains(name)) {
        Some(
            "run `gsettings set org.gnome.desktop.interface toolkit-accessibility true`, and restart the browser",
        )
    } else {
        Some("restart the browser with ACCESSIBILITY_ENABLED=1 and --force-renderer-accessibility")
    }
}
