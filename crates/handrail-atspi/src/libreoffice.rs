//! LibreOffice's late refresh of its toolbars and its sidebar.

use std::time::Duration;

use handrail_desktop::{Element, Role, Window};

use crate::apps::is_libreoffice;

/// LibreOffice begins 300 ms after the document or its selection has last changed, and then works in slices of 20 ms.
const REFRESH_DELAY: Duration = Duration::from_millis(550);

/// Returns for how long after input LibreOffice may overwrite a control, such as the font's size, with the document's state.
pub(crate) fn refresh_delay(window: &Window, element: &Element) -> Duration {
    let shows_state = match element.role {
        Role::TextBox => !element.states.multi_line,
        Role::ComboBox | Role::SpinButton | Role::ToggleButton | Role::CheckBox | Role::Radio => true,
        _ => false,
    };
    let is_dialog = window.modal || window.parent.is_some();
    if shows_state && !is_dialog && is_libreoffice(window) { REFRESH_DELAY } else { Duration::ZERO }
}
