//! Which elements of a tree a target means.

use handrail_contract::{LimitKind, Reason};
use handrail_desktop::{Element, NameSource, Result, Role, Tree, Truncation};

/// Returns the elements that have this name and, if one is given, this role.
///
/// An exact name is preferred. Failing that, case and a closing ellipsis or colon do not count.
pub fn find_named<'e>(
    elements: impl IntoIterator<Item = &'e Element>,
    name: &str,
    role: Option<&str>,
) -> Vec<Element> {
    let wanted = normalise_name(name);
    let mut matches: Vec<&Element> = Vec::new();
    let mut previous: Option<&Element> = None;
    for element in elements {
        let has_name = normalise_name(&element.name) == wanted
            || element.sentence.as_ref().is_some_and(|sentence| normalise_name(sentence) == wanted);
        if has_name && role.is_none_or(|role| element.role.is_named(role)) {
            // A cell or a heading that holds just one control has that control's name.
            matches.pop_if(|last| {
                previous.is_some_and(|previous| std::ptr::eq(previous, *last)) && is_wrapper_of(last, element)
            });
            matches.push(element);
        }
        previous = Some(element);
    }
    prefer(&mut matches, |element| element.name_source != NameSource::Markup);
    // A field has the same name as its label, a link as its text, and a dialog often as its button.
    let labels_a_field =
        matches.iter().any(|element| element.name_source == NameSource::Text && !is_caption(element));
    let is_control = |element: &Element| match element.role {
        Role::Label | Role::Text | Role::Group | Role::Window | Role::Dialog => false,
        Role::Cell | Role::RowHeader | Role::ToolBar => !labels_a_field,
        _ => true,
    };
    // A page's clickable word does not yield to a button of the browser's, such as Forward.
    let page_has_control = matches.iter().any(|element| element.in_page && is_control(element));
    prefer(&mut matches, |element| is_control(element) || (element.states.clickable && !page_has_control));
    // A browser's hidden menu bar has names, such as Edit and Help, that pages use too.
    if matches.iter().any(|element| element.in_page) {
        matches.retain(|element| element.bounds.is_some() || element.in_page);
    }
    prefer(&mut matches, |element| element.states.clickable);
    if labels_a_field {
        prefer(&mut matches, |element| element.in_page);
    }
    prefer(&mut matches, |element| element.name_source == NameSource::Application);
    prefer(&mut matches, |element| element.name == name);
    matches.into_iter().cloned().collect()
}

/// Returns the elements that a name or a role can mean: all but the items of closed menus and the pages of other tabs.
pub fn reachable(elements: &[Element]) -> Vec<&Element> {
    let mut reachable = Vec::new();
    let mut is_page_hidden = false;
    for element in elements {
        if !element.in_page {
            is_page_hidden = element.url.is_some() && element.bounds.is_none();
        }
        if element.bounds.is_some() || !(element.in_popup || is_page_hidden) {
            reachable.push(element);
        }
    }
    reachable
}

/// Returns the elements that have this role.
pub fn find_by_role<'e>(elements: impl IntoIterator<Item = &'e Element>, role: &str) -> Vec<Element> {
    elements.into_iter().filter(|element| element.role.is_named(role)).cloned().collect()
}

/// Whether an element is only a label or a piece of text.
pub fn is_caption(element: &Element) -> bool {
    matches!(element.role, Role::Label | Role::Text)
}

/// Whether an element is one of a browser's own buttons, above the page that is among these elements.
pub fn is_browser_button(element: &Element, on_screen: &[Element]) -> bool {
    let page = on_screen.iter().filter(|page| page.url.is_some()).find_map(|page| page.bounds);
    let is_above_page = element.bounds.zip(page).is_some_and(|(button, page)| button.centre().y < page.y);
    is_above_page && !element.in_page && matches!(element.role, Role::Button | Role::ToggleButton)
}

/// Whether two names are the same, apart from case and a closing ellipsis or colon.
pub fn is_same_name(one: &str, other: &str) -> bool {
    normalise_name(one) == normalise_name(other)
}

/// Returns a tree's elements, and refuses a tree that is incomplete.
pub fn require_complete(tree: Tree) -> Result<Vec<Element>> {
    check_complete(&tree)?;
    Ok(tree.elements)
}

/// Refuses a tree that is incomplete. Part of one can show neither that a match is the only one, nor that there is none.
pub fn check_complete(tree: &Tree) -> Result<()> {
    match tree.truncation {
        None => Ok(()),
        Some(Truncation::OutOfTime) => {
            Err(Reason::AppUnresponsive.because("its tree could not be read in time"))
        }
        Some(Truncation::TooManyElements) => {
            Err(LimitKind::Value.exceeded("too many elements to search; scroll to it"))
        }
        Some(Truncation::NoTree) => {
            Err(Reason::UnsupportedOperation.because("the window has no tree; use points and keys"))
        }
    }
}

/// Refuses an element that is disabled.
pub fn require_enabled(element: &Element) -> Result<()> {
    if element.states.disabled {
        return Err(Reason::UnsupportedOperation
            .because("the target is disabled or read-only; first do what enables it"));
    }
    Ok(())
}

/// Whether `outer`, which comes right before `inner` in a tree, only holds it, and `inner` takes the clicks.
fn is_wrapper_of(outer: &Element, inner: &Element) -> bool {
    let is_around_control =
        matches!(outer.role, Role::Cell | Role::Heading) && matches!(inner.role, Role::Button | Role::Link);
    let is_around_clickable =
        matches!(outer.role, Role::Cell | Role::Heading | Role::ListItem) && inner.states.clickable;
    inner.depth > outer.depth && (is_around_control || is_around_clickable)
}

/// Returns a name in lower case, without surrounding spaces, an opening bullet, or a closing ellipsis or colon.
fn normalise_name(name: &str) -> String {
    name.trim().trim_start_matches("• ").trim_end_matches(['…', '.', ':', ' ']).to_lowercase()
}

/// Keeps only the better matches, if there are any.
fn prefer(matches: &mut Vec<&Element>, is_better: impl Fn(&Element) -> bool) {
    if matches.iter().any(|element| is_better(element)) {
        matches.retain(|element| is_better(element));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::element;

    #[test]
    fn an_off_screen_name_means_the_page_that_shows_and_not_another_tab_or_a_hidden_menu() {
        let off_screen = |role, in_page| Element { bounds: None, in_page, ..element(role, "Edit") };
        let page = Element { url: Some("about:blank".into()), ..element(Role::Document, "Page") };
        let elements = [
            off_screen(Role::Menu, false),
            page.clone(),
            off_screen(Role::Button, true),
            Element { bounds: None, ..page },
            off_screen(Role::Link, true),
        ];
        assert_eq!(find_named(reachable(&elements), "Edit", None), &elements[2..3]);
    }

    #[test]
    fn a_name_that_handrail_worked_out_yields_to_one_that_the_application_gave() {
        let named = |role, name, name_source| Element { name_source, ..element(role, name) };
        let elements = [
            named(Role::Image, "search", NameSource::Markup),
            element(Role::RowHeader, "Search"),
            named(Role::TextBox, "Search", NameSource::Text),
            element(Role::Button, "Search"),
        ];
        assert_eq!(find_named(&elements, "search", None), &elements[3..4]);
        assert_eq!(find_named(&elements[..3], "search", None), &elements[2..3]);
        assert_eq!(find_named(&elements[..2], "search", None), &elements[1..2]);
        assert_eq!(find_named(&elements, "search", Some("image")), &elements[0..1]);
    }

    #[test]
    fn a_page_s_clickable_word_yields_to_the_page_s_button_and_not_to_the_browser_s() {
        let in_page = |role| Element { in_page: true, ..element(role, "Back") };
        let mut elements = [element(Role::Button, "Back"), in_page(Role::Text), in_page(Role::Button)];
        elements[1].states.clickable = true;
        assert_eq!(find_named(&elements[..2], "Back", None), &elements[1..2]);
        assert_eq!(find_named(&elements[1..], "Back", None), &elements[2..]);
        elements[1] = Element { name_source: NameSource::Text, ..in_page(Role::TextBox) };
        assert_eq!(find_named(&elements[..2], "Back", None), &elements[1..2]);
    }

    #[test]
    fn a_control_is_preferred_to_its_label_and_an_exact_name_to_a_near_one() {
        let elements = [
            element(Role::Label, "Name"),
            element(Role::TextBox, "Name:"),
            element(Role::Button, "Save…"),
            element(Role::MenuItem, "save"),
        ];
        assert_eq!(find_named(&elements, "Name", None), &elements[1..2]);
        assert_eq!(find_named(&elements, "Name", Some("label")), &elements[0..1]);
        assert_eq!(find_named(&elements, "save", None), &elements[3..4]);
        assert_eq!(find_named(&elements, "SAVE", None), &elements[2..4]);
        assert_eq!(find_named(&elements, "Save", Some("menu item")), &elements[3..4]);
        assert_eq!(find_named(&elements, "Sav", None), []);
    }
}
