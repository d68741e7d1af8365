//! The roles of elements, such as button and text box.

use std::fmt;

/// Declares [`Role`] and the list of its variants.
macro_rules! roles {
    ($($role:ident),* $(,)?) => {
        /// What kind of thing an element is. The names follow ARIA's, where it has one.
        ///
        /// The tree shows a role as its name in lower case, such as `textbox`.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Role {
            /// A container with no meaning of its own.
            #[default]
            Group,
            $($role,)*
            /// Any other role, by the platform's name for it. [`Role::from_name`] makes these.
            Other(&'static str),
        }

        /// Every role but [`Role::Other`].
        const KNOWN: &[Role] = &[Role::Group, $(Role::$role),*];

        impl Role {
            /// Returns the name, before its case and spaces are normalised.
            fn raw_name(self) -> &'static str {
                match self {
                    Self::Group => "Group",
                    $(Self::$role => stringify!($role),)*
                    Self::Other(name) => name,
                }
            }
        }
    };
}

roles!(
    Alert,
    Button,
    Calendar,
    Cell,
    CheckBox,
    ColumnHeader,
    ComboBox,
    Dialog,
    Document,
    FileChooser,
    Heading,
    Image,
    Label,
    Link,
    List,
    ListItem,
    Menu,
    MenuBar,
    MenuItem,
    ProgressBar,
    Radio,
    Row,
    RowHeader,
    ScrollBar,
    Separator,
    Slider,
    SpinButton,
    StatusBar,
    Tab,
    Table,
    Terminal,
    TabList,
    Text,
    TextBox,
    TitleBar,
    ToggleButton,
    ToolBar,
    ToolTip,
    Tree,
    TreeItem,
    Window,
);

impl Role {
    /// Returns the role that a platform calls `name`, such as "tool bar".
    pub fn from_name(name: &'static str) -> Self {
        KNOWN.iter().copied().find(|role| role.is_named(name)).unwrap_or(Self::Other(name))
    }

    /// Whether `name` is that of a role other than [`Role::Other`].
    pub fn is_known(name: &str) -> bool {
        KNOWN.iter().any(|role| role.is_named(name))
    }

    /// Whether `name` is this role's name. Case, spaces and underscores do not count.
    pub fn is_named(self, name: &str) -> bool {
        normalise(self.raw_name()).eq(normalise(name))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&normalise(self.raw_name()).collect::<String>())
    }
}

/// Returns a name's letters in lower case, without spaces or underscores.
fn normalise(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|letter| !matches!(letter, ' ' | '_')).map(|letter| letter.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_platform_s_name_gives_a_known_role_or_is_kept() {
        assert_eq!(Role::from_name("tool bar"), Role::ToolBar);
        assert_eq!(Role::from_name("color chooser").to_string(), "colorchooser");
        assert_eq!(Role::TextBox.to_string(), "textbox");
        assert!(Role::MenuItem.is_named("Menu_Item"));
    }
}
