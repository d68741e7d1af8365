//! Converts the roles of macOS's accessibility API to Handrail's.

use handrail_desktop::Role;

/// Returns the role for an element's `AXRole` and `AXSubrole`.
pub fn from_ax_role(role: &str, subrole: &str) -> Role {
    match (role.trim_start_matches("AX"), subrole.trim_start_matches("AX")) {
        ("RadioButton", "TabButton") => Role::Tab,
        ("CheckBox", "Toggle") => Role::ToggleButton,
        ("Row", "OutlineRow") => Role::TreeItem,
        ("Button" | "MenuButton" | "DisclosureTriangle" | "ColorWell", _) => Role::Button,
        ("TextField" | "TextArea" | "DateField" | "TimeField" | "SecureTextField", _) => Role::TextBox,
        ("PopUpButton" | "ComboBox", _) => Role::ComboBox,
        ("StaticText", _) => Role::Text,
        ("Heading", _) => Role::Heading,
        ("CheckBox", _) => Role::CheckBox,
        ("RadioButton", _) => Role::Radio,
        ("Link", _) => Role::Link,
        ("Image", _) => Role::Image,
        ("MenuBarItem", _) => Role::Menu,
        ("MenuItem", _) => Role::MenuItem,
        ("TabGroup", _) => Role::TabList,
        ("Table" | "Grid", _) => Role::Table,
        ("Outline", _) => Role::Tree,
        ("List", _) => Role::List,
        ("Row", _) => Role::Row,
        ("Cell", _) => Role::Cell,
        ("Slider", _) => Role::Slider,
        ("Incrementor", _) => Role::SpinButton,
        ("ProgressIndicator" | "LevelIndicator", _) => Role::ProgressBar,
        ("ScrollBar", _) => Role::ScrollBar,
        ("Toolbar", _) => Role::ToolBar,
        ("WebArea", _) => Role::Document,
        ("Sheet" | "Popover", _) => Role::Dialog,
        ("Window", _) => Role::Window,
        _ => Role::Group,
    }
}

/// Whether an `AXRole` and `AXSubrole` describe a password field.
pub fn is_secure(role: &str, subrole: &str) -> bool {
    [role, subrole].contains(&"AXSecureTextField")
}

/// Whether the value of an element of this role is its state: 0 for off, 1 for on, or 2 for mixed.
pub fn is_checkable(role: Role) -> bool {
    matches!(role, Role::CheckBox | Role::Radio | Role::ToggleButton | Role::Tab)
}

/// Whether elements of this role have a value to read.
pub fn holds_value(role: Role) -> bool {
    matches!(
        role,
        Role::TextBox
            | Role::ComboBox
            | Role::Text
            | Role::Slider
            | Role::SpinButton
            | Role::ProgressBar
            | Role::Cell
    )
}

/// Whether a reference keeps naming the same element of this role.
///
/// Tables give their rows' views to other rows as they scroll, and menus are created again each time they open.
pub fn has_stable_id(role: Role) -> bool {
    !matches!(role, Role::Row | Role::TreeItem | Role::Cell | Role::MenuItem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subrole_decides_where_it_says_more() {
        let roles = [
            ("AXRadioButton", ""),
            ("AXRadioButton", "AXTabButton"),
            ("AXTextField", "AXSecureTextField"),
            ("AXSplitGroup", ""),
        ];
        assert_eq!(
            roles.map(|(role, subrole)| from_ax_role(role, subrole)),
            [Role::Radio, Role::Tab, Role::TextBox, Role::Group]
        );
        assert_eq!(roles.map(|(role, subrole)| is_secure(role, subrole)), [false, false, true, false]);
    }
}
