//! Converts UI Automation's control types, and MSAA's roles and states, to Handrail's.

use handrail_desktop::{Role, States};

/// The role of each UI Automation control type, starting at `UIA_ButtonControlTypeId`.
#[rustfmt::skip]
const CONTROL_TYPES: [Role; 41] = [
    Role::Button, Role::Calendar, Role::CheckBox, Role::ComboBox, Role::TextBox,
    Role::Link, Role::Image, Role::ListItem, Role::List, Role::Menu,
    Role::MenuBar, Role::MenuItem, Role::ProgressBar, Role::Radio, Role::ScrollBar,
    Role::Slider, Role::SpinButton, Role::StatusBar, Role::TabList, Role::Tab,
    Role::Text, Role::ToolBar, Role::ToolTip, Role::Tree, Role::TreeItem,
    Role::Group, Role::Group, Role::Group, Role::Table, Role::Cell,
    Role::Document, Role::Button, Role::Window, Role::Group, Role::Row,
    Role::ColumnHeader, Role::Table, Role::TitleBar, Role::Separator, Role::Group,
    Role::ToolBar,
];

/// The role of each MSAA role number, starting at `ROLE_SYSTEM_TITLEBAR`.
#[rustfmt::skip]
const MSAA_ROLES: [Role; 64] = [
    Role::TitleBar, Role::MenuBar, Role::ScrollBar, Role::Group, Role::Group,
    Role::Group, Role::Group, Role::Alert, Role::Group, Role::Group,
    Role::Menu, Role::MenuItem, Role::ToolTip, Role::Group, Role::Document,
    Role::Group, Role::Image, Role::Dialog, Role::Group, Role::Group,
    Role::Separator, Role::ToolBar, Role::StatusBar, Role::Table, Role::ColumnHeader,
    Role::RowHeader, Role::Group, Role::Row, Role::Cell, Role::Link,
    Role::ToolTip, Role::Image, Role::List, Role::ListItem, Role::Tree,
    Role::TreeItem, Role::Tab, Role::Group, Role::Group, Role::Image,
    Role::Text, Role::TextBox, Role::Button, Role::CheckBox, Role::Radio,
    Role::ComboBox, Role::ComboBox, Role::ProgressBar, Role::Slider, Role::TextBox,
    Role::Slider, Role::SpinButton, Role::Image, Role::Image, Role::Text,
    Role::Button, Role::Button, Role::Button, Role::Group, Role::TabList,
    Role::Text, Role::Button, Role::TextBox, Role::Button,
];

/// Returns the role for a UI Automation control type.
pub fn from_control_type(id: i32) -> Role {
    look_up(&CONTROL_TYPES, id.saturating_sub(50_000))
}

/// Returns the role for an MSAA role number.
pub fn from_msaa_role(role: i32) -> Role {
    look_up(&MSAA_ROLES, role.saturating_sub(1))
}

/// Returns the role at `index`, or [`Role::Group`] if the index is outside the table.
fn look_up(table: &[Role], index: i32) -> Role {
    let role = usize::try_from(index).ok().and_then(|index| table.get(index));
    role.copied().unwrap_or(Role::Group)
}

/// Returns the role of a standard control, from its window class and style.
///
/// It is for controls whose accessible object says only that it is a window's client area.
pub fn from_window_class(class: &str, style: u32) -> Option<Role> {
    match (&*class.to_lowercase(), style & 0xf) {
        ("button", 0 | 1) => Some(Role::Button),
        ("static", _) => Some(Role::Text),
        _ => None,
    }
}

/// Converts MSAA's state bits to an element's states.
pub fn msaa_states(role: Role, bits: u32) -> States {
    let has = |bit: u32| bits & bit != 0;
    States {
        disabled: has(0x1),
        selected: has(0x2),
        focused: has(0x4),
        checked: has(0x10) || (role == Role::Button && has(0x8)),
        mixed: has(0x20),
        editable: role == Role::TextBox && !has(0x40),
        default: has(0x100),
        expanded: has(0x200),
        collapsed: has(0x400),
        busy: has(0x800),
        secure: has(MSAA_PROTECTED),
        opens_menu: has(0x4000_0000),
        ..States::default()
    }
}

/// `STATE_SYSTEM_INVISIBLE`.
pub const MSAA_INVISIBLE: u32 = 0x8000;
/// `STATE_SYSTEM_OFFSCREEN`.
pub const MSAA_OFF_SCREEN: u32 = 0x1_0000;
/// `STATE_SYSTEM_PROTECTED`, which marks a password field.
pub const MSAA_PROTECTED: u32 = 0x2000_0000;

/// Whether elements of this role have a value to read.
pub fn holds_value(role: Role) -> bool {
    matches!(
        role,
        Role::TextBox
            | Role::ComboBox
            | Role::Slider
            | Role::SpinButton
            | Role::ProgressBar
            | Role::Cell
            | Role::Document
    )
}

/// Whether an id keeps naming the same element of this role.
///
/// Lists give their items' ids to other rows as they scroll, and menus are created again each time they open.
pub fn has_stable_id(role: Role) -> bool {
    !matches!(
        role,
        Role::ListItem | Role::TreeItem | Role::Row | Role::Cell | Role::Tab | Role::MenuItem | Role::Menu
    )
}

/// Returns a menu item's label without its shortcut, and without the ampersand that marks its access key.
pub fn menu_name(label: &str) -> String {
    let parts = label.split('\t').next().unwrap_or_default().split("&&");
    parts.map(|part| part.replace('&', "")).collect::<Vec<_>>().join("&")
}

/// Converts line endings to LF. Windows ends lines with CR LF, or in rich text with CR.
pub fn normalize_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documented_ids_have_their_words() {
        let types =
            [50_000, 50_004, 50_011, 50_020, 50_029, 50_030, 50_032, 50_037, 50_040, 49_999, i32::MIN];
        let expected = [
            Role::Button,
            Role::TextBox,
            Role::MenuItem,
            Role::Text,
            Role::Cell,
            Role::Document,
            Role::Window,
            Role::TitleBar,
            Role::ToolBar,
            Role::Group,
            Role::Group,
        ];
        assert_eq!(types.map(from_control_type), expected);
        let roles = [0x0c, 0x0f, 0x1e, 0x25, 0x2a, 0x2b, 0x2e, 0x34, 0x3c, 0x3e, 0];
        let expected = [
            Role::MenuItem,
            Role::Document,
            Role::Link,
            Role::Tab,
            Role::TextBox,
            Role::Button,
            Role::ComboBox,
            Role::SpinButton,
            Role::TabList,
            Role::Button,
            Role::Group,
        ];
        assert_eq!(roles.map(from_msaa_role), expected);
    }

    #[test]
    fn a_menu_item_is_named_as_it_reads() {
        assert_eq!(menu_name("&Find && Replace...\tCtrl+H"), "Find & Replace...");
    }

    #[test]
    fn a_protected_field_is_secure_and_a_read_only_one_is_not_editable() {
        assert_eq!(
            msaa_states(Role::TextBox, 0x2000_0004),
            States { secure: true, focused: true, editable: true, ..States::default() }
        );
        assert_eq!(msaa_states(Role::TextBox, 0x40), States::default());
    }
}
