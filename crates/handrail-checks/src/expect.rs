//! Whether the condition in a step's `expect` holds.

use handrail_desktop::{Element, Layout, WindowKey, WindowKind};

/// Returns the frontmost window whose title contains `text`, in any case.
///
/// A splash screen does not count: it bears its application's name, and is not the window that is meant.
pub fn window_titled(layout: &Layout, text: &str) -> Option<WindowKey> {
    let text = text.to_lowercase();
    let window = layout
        .windows
        .iter()
        .find(|window| window.kind != WindowKind::Splash && window.title.to_lowercase().contains(&text))?;
    Some(window.key)
}

/// Whether a window with this text in its title is open or, with `gone`, none is.
pub fn title_holds(layout: &Layout, text: &str, gone: bool) -> bool {
    window_titled(layout, text).is_none() == gone
}

/// Whether an element is checked as expected. With no expectation, it is.
pub fn checked_holds(element: &Element, expected: Option<bool>) -> bool {
    expected.is_none_or(|expected| expected == element.states.checked)
}

#[cfg(test)]
mod tests {
    use handrail_desktop::{Rect, Window};

    use super::*;
    use crate::fixtures::{layout, window};

    #[test]
    fn a_title_matches_in_any_case_and_never_a_splash_screen() {
        let splash =
            Window { title: "Office".into(), kind: WindowKind::Splash, ..window(1, Rect::default()) };
        let main = Window { title: "Untitled - Office".into(), ..window(2, Rect::default()) };
        assert_eq!(window_titled(&layout(&[&splash, &main]), "office"), Some(main.key));
        assert!(title_holds(&layout(&[&splash]), "office", true));
    }
}
