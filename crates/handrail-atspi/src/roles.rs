//! Converting AT-SPI's roles and states to the tree's, and what each role means for a walk.

use atspi::{Role, State, StateSet};
use handrail_desktop::{Role as TreeRole, States};

/// Converts an AT-SPI role to the tree's. The states tell a text field from plain text.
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
        // A popover of GTK 3.
        Role::Panel if states.contains(State::Modal | State::Showing) => TreeRole::Dialog,
        role if is_layout(role) => TreeRole::Group,
        role => TreeRole::from_name(role.name()),
    }
}

/// Whether a tree can show a role of this name. It never shows one of AT-SPI's that it renames, such as "page tab".
pub(crate) fn is_tree_role(name: &str) -> bool {
    let mut roles = (0_u32..).map_while(|number| Role::try_from(number).ok());
    TreeRole::is_known(name) || roles.any(|role| to_tree_role(role, StateSet::empty()).is_named(name))
}

/// Whether elements of this role only arrange others.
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

/// Whether an element of this role tells an agent nothing unless it has a name or a value.
pub(crate) fn needs_text(role: Role) -> bool {
    use Role::*;
    is_layout(role)
        || matches!(
            role,
            Label | Static | PageTab | Paragraph | Icon | Image | Window | StatusBar | Animation
        )
}

/// Whether an element of this role tells an agent nothing unless it has a name or children.
pub(crate) fn needs_content(role: Role) -> bool {
    matches!(role, Role::Menu | Role::PopupMenu | Role::ToolBar | Role::Frame)
}

/// Whether a control of this role may show only an icon, so that its tooltip is its best name.
pub(crate) fn may_be_icon_only(role: Role) -> bool {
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

/// Whether the value of an element of this role matters even when it has a name.
pub(crate) fn holds_value(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        Text | Entry | Terminal | SpinButton | Slider | ProgressBar | ComboBox | TableCell | Editbar
    )
}

/// Whether an element of this role usually takes its name from a label beside it.
pub(crate) fn is_labelled_by_neighbour(role: Role) -> bool {
    role == Role::PasswordText || (holds_value(role) && role != Role::TableCell)
}

/// Whether whatever lies outside an element of this role is scrolled out of sight.
pub(crate) fn clips_children(role: Role) -> bool {
    matches!(role, Role::ScrollPane | Role::Viewport | Role::DocumentWeb)
}

/// Whether the children of an element of this role may be drawn in a popup, outside it and outside the window.
pub(crate) fn opens_popup(role: Role) -> bool {
    matches!(role, Role::Menu | Role::PopupMenu | Role::MenuItem | Role::ComboBox)
}

/// Converts AT-SPI's states to the tree's. The caller sets those that depend on the toolkit or on a page.
pub(crate) fn to_tree_states(role: Role, states: StateSet) -> States {
    let has = |state| states.contains(state);
    States {
        focused: has(State::Focused),
        // Chromium does not call a read-only field enabled, although it takes the focus and clicks.
        disabled: !states.intersects(State::Sensitive | State::Enabled)
            && !states.contains(State::ReadOnly | State::Focusable),
        checked: has(State::Checked) || (role == Role::ToggleButton && has(State::Pressed)),
        mixed: has(State::Indeterminate),
        selected: has(State::Selected),
        expanded: has(State::Expanded),
        collapsed: has(State::Expandable) && !has(State::Expanded),
        editable: has(State::Editable),
        read_only: has(State::ReadOnly),
        multi_line: has(State::MultiLine),
        secure: role == Role::PasswordText,
        opens_menu: role == Role::PushButtonMenu || has(State::HasPopup) || has(State::Expandable),
        default: has(State::IsDefault),
        busy: has(State::Busy),
        modal: has(State::Modal),
        must_open: false,
        must_click: false,
        clickable: false,
    }
}
