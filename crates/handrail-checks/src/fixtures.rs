//! Elements and windows for the unit tests.

use handrail_desktop::{
    Element, Layout, Placement, Rect, Role, Surface, Visibility, Window, WindowKey, WindowKind,
};

/// Builds an element that is on screen, at (0, 0), and is 100 pixels square.
pub fn element(role: Role, name: &str) -> Element {
    Element { role, name: name.into(), bounds: Some(Rect::new(0, 0, 100, 100)), ..Element::default() }
}

/// Builds a window of a process of its own, whose id is the handle.
pub fn window(handle: u32, frame: Rect) -> Window {
    Window {
        key: WindowKey { handle: handle.into(), pid: handle, started: 1 },
        surface: Surface { handle: handle.into(), frame },
        content: frame,
        placement: Placement::Known,
        title: String::new(),
        app: "editor".into(),
        parent: None,
        modal: false,
        visibility: Visibility::Shown,
        kind: WindowKind::Normal,
        protected: false,
    }
}

/// Builds a screen that is 1,000 pixels square, with these windows from front to back.
pub fn layout(windows: &[&Window]) -> Layout {
    let windows = windows.iter().map(|window| (*window).clone()).collect();
    Layout { screen: Rect::new(0, 0, 1000, 1000), windows, ..Layout::default() }
}
