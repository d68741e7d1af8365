//! Naming a web page's element that has no name after whatever identifies it.

use handrail_desktop::{Element, NameSource, Role};

use crate::calls::CallContext;
use crate::describe::read_tooltip;
use crate::node;

/// The most words of markup in a name.
const MOST_WORDS: usize = 3;
/// The longest word that is used. A longer one was made by a program.
const LONGEST_WORD: usize = 32;

/// Names an element after its tooltip, or else its markup. Returns false, and does not, if it is the page's body.
pub(crate) async fn name_after_markup(calls: &CallContext<'_>, element: &mut Element) -> bool {
    let (tooltip, attributes) =
        tokio::join!(read_tooltip(calls, &element.handle), node::read_attributes(calls, &element.handle));
    let attribute = |name: &str| attributes.get(name).map_or("", String::as_str);
    if matches!(attribute("tag"), "body" | "html") {
        return false;
    }
    element.name = match tooltip.filter(|tooltip| !tooltip.is_empty()) {
        Some(tooltip) => tooltip,
        None => choose_words(attribute("id"), attribute("class"), attribute("src")),
    };
    element.name_source = NameSource::Markup;
    true
}

/// Names a control that has no name, which `elements` starts with, after its tooltip, its icon or its own markup.
///
/// A check box or a list item is named only after its tooltip, since the text beside it or in it says more.
pub(crate) async fn name_control(calls: &CallContext<'_>, elements: &mut [Element]) {
    let [control, inside @ ..] = elements else { return };
    control.name = read_tooltip(calls, &control.handle).await.unwrap_or_default();
    if !control.name.is_empty() || !matches!(control.role, Role::Button | Role::Link | Role::ToggleButton) {
        return;
    }
    let is_icon =
        |element: &&Element| element.role == Role::Image && element.name_source == NameSource::Markup;
    if let Some(icon) = inside.iter().find(is_icon) {
        control.name = icon.name.clone();
        control.name_source = NameSource::Markup;
    } else {
        name_after_markup(calls, control).await;
    }
}

/// Makes a name of the words in an id, a list of classes and a picture's address that say the most.
fn choose_words(id: &str, classes: &str, source: &str) -> String {
    let path = source.split(['?', '#']).next().filter(|_| !source.starts_with("data:")).unwrap_or("");
    let file = path.rsplit('/').next().and_then(|file| file.split('.').next()).unwrap_or("");
    let all: Vec<&str> = [id, file].into_iter().chain(classes.split_whitespace()).collect();
    let mut words: Vec<&str> = Vec::new();
    for word in &all {
        let is_generated = word.len() > LONGEST_WORD || word.chars().filter(char::is_ascii_digit).count() > 2;
        // As "icon" is of "icon-trash".
        let is_family =
            all.iter().any(|other| other.strip_prefix(word).is_some_and(|rest| rest.starts_with(['-', '_'])));
        if !(word.is_empty() || is_generated || is_family || words.contains(word)) {
            words.push(word);
        }
    }
    words.truncate(MOST_WORDS);
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_the_words_that_tell_an_element_from_others() {
        assert_eq!(choose_words("", "fa fa-trash", ""), "fa-trash");
        assert_eq!(choose_words("send", "send css-1x93k2a active", ""), "send active");
        assert_eq!(choose_words("", "", "https://example.com/icons/star.min.svg?v=a/b"), "star");
        assert_eq!(choose_words("", "", "data:image/png;base64,AA/BB"), "");
        assert_eq!(choose_words("a", "b c d", ""), "a b c");
    }
}
