//! Ready-made windows.

use handrail_desktop::{Role, WindowKey};

use crate::element::FakeElement;
use crate::window::FakeWindow;

/// Builds a window titled `Form`, of the application `form`, that is 400 by 300 pixels at (50, 50).
///
/// | Name | Element |
/// |---|---|
/// | `File` | A menu with `New`, `Export` (a submenu with `PDF`), and `Print`, which is disabled |
/// | `Name` | An empty text box, which has the focus |
/// | `Password` | A password field |
/// | `Notes` | A text box of several lines |
/// | `Subscribe` | A check box |
/// | `Colour` | A combo box with `Red`, which is chosen, `Green` and `Blue` |
/// | `Save` | The default button |
/// | `Cancel`, `Delete account` | Buttons |
/// | `Status` | A label whose value is `Ready` |
///
/// Pressing a button or a menu item only adds to [`crate::State::pressed`], unless the test gives it a handler.
pub fn sample_form() -> FakeWindow {
    let item = |name| FakeElement::new(Role::MenuItem, name);
    let file_menu = FakeElement::new(Role::Menu, "File")
        .at(0, 0, 50, 24)
        .with_child(item("New"))
        .with_child(FakeElement::new(Role::Menu, "Export").with_child(item("PDF")))
        .with_child(item("Print").with_states(|states| states.disabled = true));
    let colour = FakeElement::new(Role::ComboBox, "Colour")
        .at(240, 80, 120, 24)
        .with_value("Red")
        .with_child(item("Red").with_states(|states| states.selected = true))
        .with_child(item("Green"))
        .with_child(item("Blue"));
    let text_box = |name, y, height| FakeElement::new(Role::TextBox, name).at(20, y, 200, height);
    let button = |name, x| FakeElement::new(Role::Button, name).at(x, 220, 100, 30);
    FakeWindow::new("Form")
        .with_app("form")
        .with(FakeElement::new(Role::MenuBar, "").at(0, 0, 400, 24).with_child(file_menu))
        .with(text_box("Name", 40, 24).with_states(|states| states.focused = true))
        .with(text_box("Password", 80, 24).with_states(|states| states.secure = true))
        .with(text_box("Notes", 120, 80).with_states(|states| states.multi_line = true))
        .with(FakeElement::new(Role::CheckBox, "Subscribe").at(240, 40, 120, 24))
        .with(colour)
        .with(button("Save", 20).with_states(|states| states.default = true))
        .with(button("Cancel", 140))
        .with(button("Delete account", 260))
        .with(FakeElement::new(Role::Label, "Status").at(20, 266, 360, 24).with_value("Ready"))
}

/// Builds a modal dialog of `parent` titled `Confirm`, that is 200 by 100 pixels at (150, 120), with a default button `OK`.
pub fn sample_dialog(parent: WindowKey) -> FakeWindow {
    let ok = FakeElement::new(Role::Button, "OK").at(60, 50, 80, 30).with_states(|states| {
        states.default = true;
        states.focused = true;
    });
    FakeWindow::new("Confirm").with_app("form").at(150, 120, 200, 100).modal_for(parent).with(ok)
}
