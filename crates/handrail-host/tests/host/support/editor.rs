//! The one application of these tests, and a system on which it is installed.

use handrail_desktop::{AppState, Role};
use handrail_fake::{Event, FakeDesktop, FakeElement, FakePlatform, FakeWindow};

/// The title of the editor's window.
pub const TITLE: &str = "Quarterly plan";
/// The name of the editor's text box.
pub const FIELD: &str = "Draft body";

/// Builds a window at (50, 50) whose text box has the focus.
pub fn editor_window() -> FakeWindow {
    let field = FakeElement::new(Role::TextBox, FIELD).at(20, 40, 300, 200);
    FakeWindow::new(TITLE).with(field.with_states(|states| states.focused = true))
}

/// Creates a platform that shows the editor on the owner's screen, and can launch it as `editor`.
pub fn platform_with_editor() -> FakePlatform {
    let platform = FakePlatform::new();
    platform.owner().open(editor_window());
    platform.register_program("editor", |state, _| {
        state.open(editor_window());
        AppState::Running
    });
    platform
}

/// Returns every character that the desktop's applications have received, even if they have closed since.
pub fn typed(desktop: &FakeDesktop) -> String {
    let mut text = String::new();
    for entry in desktop.read(|state| state.received.clone()) {
        if let Event::Key { key: handrail_contract::Key::Char(character), .. } = entry.event {
            text.push(character);
        }
    }
    text
}
