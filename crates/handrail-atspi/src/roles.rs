//! AT-SPI's roles and states in the tree's words, which follow ARIA's where it has one.

use atspi::{Role, State, StateSet};
use handrail_desktop::{Role as TreeRole, States};

pub(crate) fn to_tree_role(role: Role, states: StateSet) -> TreeRole {
    match role {
        Role::Button | Role::PushButtonMenu => TreeRole::Button,
        Role::Entry | Role::PasswordText | Role::Editbar => TreeRole::TextBox,
        Role::Text if states.intersects(State::Editable | State::Focusable | State::MultiLine) => {
            TreeRole::TextBox
        }
        Role::Text | Role::Static | Role::Paragraph | Role::Caption => TreeRole::Text,
        Role::RadioButton => TreeRole::Radio,
        Role::CheckMenuItem | Role::RadioMenuItem | Role::TearoffMenuItem => TreeRole::MenuItem,
        Role::PopupMenu => TreeRole::Menu,
        Role::PageTab => TreeRole::Tab,
        Role::PageTabList => TreeRole::TabList,
        Role::TableCell => TreeRole::Cell,
        Role::TableRow => TreeRole::Row,
        Role::TableColumnHeader => TreeRole::ColumnHeader,
        Role::TableRowHeader => TreeRole::RowHeader,
        Role::TreeTable => TreeRole::Table,
        Role::ListBox => TreeRole::List,
        Role::Frame => TreeRole::Window,
        Role::FileChooser => TreeRole::FileChooser,
        Role::Icon => TreeRole::Image,
        Role::DocumentFrame | Role::DocumentWeb | Role::DocumentText | Role::DocumentSpreadsheet => {
            TreeRole::Document
        }
        Role::Section if states.contains(State::Editable | State::Focusable) => TreeRole::TextBox,
        role if is_layout(role) => TreeRole::Group,
        role => TreeRole::from_name(role.name()),
    }
}

pub(crate) fn is_layout(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        Filler
            | Panel
            | ScrollPane
            | Viewport
            | SplitPane
            | LayeredPane
            | RootPane
            | GlassPane
            | InternalFrame
            | Section
            | Grouping
            | Unknown
            | Invalid
            | RedundantObject
            | Separator
    )
}

/// With no name and no value, it tells an agent nothing.
pub(crate) fn needs_words(role: Role) -> bool {
    use Role::*;
    is_layout(role)
        || matches!(
            role,
            Label | Static | PageTab | Paragraph | Icon | Image | Window | StatusBar | Animation
        )
}

/// With no name and nothing in it, it tells an agent nothing.
pub(crate) fn needs_content(role: Role) -> bool {
    matches!(role, Role::Menu | Role::PopupMenu | Role::ToolBar | Role::Frame)
}

pub(crate) fn may_be_an_icon(role: Role) -> bool {
    matches!(
        role,
        Role::Button
            | Role::PushButtonMenu
            | Role::ToggleButton
            | Role::CheckBox
            | Role::RadioButton
            | Role::ListItem
    )
}

/// Its value matters even when it has a name.
pub(crate) fn holds_value(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        Text | Entry | Terminal | SpinButton | Slider | ProgressBar | ComboBox | TableCell | Editbar
    )
}

pub(crate) fn is_labelled_by_neighbour(role: Role) -> bool {
    role == Role::PasswordText || (holds_value(role) && role != Role::TableCell)
}

/// What lies outside it is scrolled away.
pub(crate) fn clips(role: Role) -> bool {
    matches!(role, Role::ScrollPane | Role::Viewport | Role::DocumentWeb)
}

/// Its children may be drawn in a popup, outside it and outside the window.
pub(crate) fn opens_popup(role: Role) -> bool {
    matches!(role, Role::Menu | Role::PopupMenu | Role::MenuItem | Role::ComboBox)
}

pub(crate) fn states_of(role: Role, states: StateSet) -> States {
    let has = |state| states.contains(state);
    States {
        focused: has(State::Focused),
        disabled: !has(State::Sensitive) && !has(State::Enabled),
        checked: has(State::Checked) || (role == Role::ToggleButton && has(State::Pressed)),
        mixed: has(State::Indeterminate),
        selected: has(State::Selected),
        expanded: has(State::Expanded),
        collapsed: has(State::Expandable) && !has(State::Expanded),
        editable: has(State::Editable),
        multi_line: has(State::MultiLine),
        secure: role == Role::PasswordText,
        opens_menu: role == Role::PushButtonMenu || has(State::HasPopup) || has(State::Expandable),
        default: has(State::IsDefault),
        busy: has(State::Busy),
        must_open: false,
    }
}
