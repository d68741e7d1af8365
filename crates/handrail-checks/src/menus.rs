//! Which elements a path of menu items can go through.

use handrail_desktop::{Element, Role};

use crate::matching::find_named;

/// Whether an element is a menu or a menu item that a path can name.
pub fn is_item(element: &Element) -> bool {
    matches!(element.role, Role::Menu | Role::MenuItem) && !element.name.is_empty()
}

/// Returns the elements at which a path can start.
///
/// Those are the items of a menu bar or an open menu or, if none has the path's first name, the buttons that open one.
pub fn first_choices(on_screen: Vec<Element>, path: &[String]) -> Vec<Element> {
    let (items, mut others): (Vec<_>, Vec<_>) = on_screen.into_iter().partition(is_item);
    if !find_named(&items, &path[0], None).is_empty() {
        return items;
    }
    // An application need not say that a button has a menu until the menu has been opened.
    others.retain(|element| {
        element.states.opens_menu
            || element.role == Role::ToggleButton
            || (element.role == Role::Button && path.len() > 1)
    });
    others
}

/// Returns a menu's own items from among its descendants, without those of its submenus.
pub fn direct_items(mut descendants: Vec<Element>) -> Vec<Element> {
    descendants.retain(is_item);
    let least_depth = descendants.iter().map(|item| item.depth).min();
    descendants.retain(|item| Some(item.depth) == least_depth);
    descendants
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::element;

    #[test]
    fn a_path_starts_at_a_button_only_if_no_menu_has_the_name_and_more_follows() {
        let on_screen = vec![element(Role::Menu, "File"), element(Role::Button, "Options")];
        let start = |path: &[&str]| {
            let path: Vec<String> = path.iter().map(|name| name.to_string()).collect();
            first_choices(on_screen.clone(), &path)
        };
        assert_eq!(start(&["File", "Save"]), &on_screen[0..1]);
        assert_eq!(start(&["Options", "About"]), &on_screen[1..2]);
        assert_eq!(start(&["Options"]), []);
    }
}
