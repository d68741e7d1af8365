//! Leaves out of a tree's text what an agent seldom needs, with a note that says so.
//!
//! Only the text is folded. A folded element is still found by its name, and checked when a point is on it.

use handrail_checks::blocked_urls::is_browser;
use handrail_desktop::{Element, Rect, Role, States, Window};

/// The fewest nameless elements in a row that are folded.
const SHORTEST_RUN: usize = 12;
/// How far below its address field a browser's toolbar may end.
const TOOLBAR_PADDING: i32 = 16;

/// Which of a tree's elements are left out of its text.
pub(super) struct Folding {
    /// One flag for each element.
    is_folded: Vec<bool>,
    pub notes: Vec<String>,
}

impl Folding {
    /// Folds none of these elements.
    pub fn none(elements: &[Element]) -> Self {
        Self { is_folded: vec![false; elements.len()], notes: Vec::new() }
    }

    /// Folds the elements whose text another line shows. That hides nothing, and so needs no note.
    pub fn of_repeats(elements: &[Element]) -> Self {
        Self { is_folded: elements.iter().map(|element| element.is_repeated).collect(), notes: Vec::new() }
    }

    /// Folds a window's noise. `ids` has the id of each element.
    pub fn of(window: &Window, elements: &[Element], ids: &[String]) -> Self {
        let mut folding = Self::of_repeats(elements);
        if is_browser(window) {
            folding.fold_browser_controls(elements);
        }
        folding.fold_wrappers(elements);
        folding.fold_nameless_runs(elements, ids);
        folding
    }

    /// Returns each element's depth among those that stay, or `None` if it is folded.
    pub fn depths(&self, elements: &[Element]) -> Vec<Option<usize>> {
        // The depths of the folded elements that the current one is in.
        let mut folded_ancestors: Vec<usize> = Vec::new();
        let mut depths = Vec::new();
        for (element, is_folded) in elements.iter().zip(&self.is_folded) {
            folded_ancestors.retain(|depth| *depth < element.depth);
            if *is_folded {
                folded_ancestors.push(element.depth);
                depths.push(None);
            } else {
                depths.push(Some(element.depth - folded_ancestors.len()));
            }
        }
        depths
    }

    /// Folds what is in the rows of a browser's tabs and its address, except for those. Bars and prompts lie lower.
    fn fold_browser_controls(&mut self, elements: &[Element]) {
        let is_field = |element: &Element| matches!(element.role, Role::TextBox | Role::ComboBox);
        let page = elements.iter().filter(|element| element.url.is_some()).find_map(|element| element.bounds);
        let address = elements
            .iter()
            .filter(|element| is_field(element) && !element.in_page)
            .find_map(|element| element.bounds);
        let Some((page, address)) = page.zip(address).filter(|(page, address)| address.bottom() <= page.y)
        else {
            return;
        };
        let lowest = page.y.min(address.bottom() + TOOLBAR_PADDING);
        let mut has_folded = false;
        for (element, is_folded) in elements.iter().zip(&mut self.is_folded) {
            let is_needed = is_field(element) || element.role == Role::Tab || element.states.focused;
            let is_in_bars = element.bounds.is_some_and(|bounds| bounds.centre().y < lowest);
            if is_in_bars && !is_needed && !element.in_page && !element.in_popup && element.depth > 0 {
                *is_folded = true;
                has_folded = true;
            }
        }
        if has_folded {
            self.notes.push("folded: the browser's buttons; tree all lists them".into());
        }
    }

    /// Folds each blank item of an application's list that holds one element and nothing else. That needs no note.
    fn fold_wrappers(&mut self, elements: &[Element]) {
        for (index, pair) in elements.windows(2).enumerate() {
            let [item, inner] = pair else { continue };
            let holds_one = inner.depth > item.depth
                && elements.get(index + 2).is_none_or(|next| next.depth <= item.depth);
            let is_same_place = item.bounds.map(Rect::centre) == inner.bounds.map(Rect::centre);
            let says_nothing = is_blank(item) && item.states == States::default();
            self.is_folded[index] |=
                item.role == Role::ListItem && !item.in_page && says_nothing && holds_one && is_same_place;
        }
    }

    /// Folds all but the ends of each long run of like elements that have nothing to tell them apart, such as swatches.
    fn fold_nameless_runs(&mut self, elements: &[Element], ids: &[String]) {
        let are_alike = |one: &usize, next: &usize| {
            let (one, next) = (&elements[*one], &elements[*next]);
            is_blank(one)
                && is_blank(next)
                && (one.role, one.depth, one.states) == (next.role, next.depth, next.states)
        };
        let listed: Vec<usize> = (0..elements.len()).filter(|index| !self.is_folded[*index]).collect();
        for run in listed.chunk_by(are_alike).filter(|run| run.len() >= SHORTEST_RUN) {
            let [first, between @ .., last] = run else { continue };
            self.is_folded[first + 1..*last].fill(true);
            self.notes.push(format!(
                "folded: {} more between {} and {}. A region lists them",
                between.len(),
                ids[*first],
                ids[*last]
            ));
        }
    }
}

/// Whether an element has no text, and is not there to be typed into.
fn is_blank(element: &Element) -> bool {
    element.name.is_empty() && element.value.is_none() && !element.states.editable && !element.states.focused
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds an element whose top is at this height.
    fn element(depth: usize, role: Role, name: &str, top: i32) -> Element {
        Element {
            depth,
            role,
            name: name.into(),
            bounds: Some(Rect::new(0, top, 100, 20)),
            ..Element::default()
        }
    }

    #[test]
    fn a_browser_keeps_its_tabs_its_address_its_prompts_and_its_page() {
        let elements = [
            element(0, Role::Window, "Shop", 0),
            element(1, Role::TabList, "", 0),
            element(2, Role::Tab, "Shop", 0),
            element(3, Role::Button, "Close", 0),
            element(1, Role::ToolBar, "", 30),
            element(2, Role::Button, "Back", 30),
            element(2, Role::TextBox, "Address", 30),
            element(1, Role::Button, "Allow", 70),
            Element { url: Some("about:blank".into()), ..element(1, Role::Document, "Shop", 100) },
            Element { in_page: true, ..element(2, Role::Button, "Buy", 100) },
        ];
        let mut folding = Folding::none(&elements);
        folding.fold_browser_controls(&elements);
        let kept = [Some(0), None, Some(1), None, None, None, Some(1), Some(1), Some(1), Some(2)];
        assert_eq!(folding.depths(&elements), kept);
    }

    #[test]
    fn a_long_run_keeps_its_ends_and_whatever_differs() {
        let mut elements = vec![element(0, Role::Button, "", 0); 20];
        elements[14].states.checked = true;
        let ids: Vec<String> = (0..20).map(|index| format!("e{index}")).collect();
        let mut folding = Folding::none(&elements);
        folding.fold_nameless_runs(&elements, &ids);
        assert_eq!(folding.depths(&elements).iter().flatten().count(), 8);
        assert_eq!(folding.notes, ["folded: 12 more between e0 and e13. A region lists them"]);
    }

    #[test]
    fn swatches_in_items_of_their_own_are_one_run() {
        let swatch = [element(0, Role::ListItem, "", 0), element(1, Role::Image, "", 0)];
        let elements: Vec<Element> = swatch.iter().cycle().take(30).cloned().collect();
        let ids: Vec<String> = (0..30).map(|index| format!("e{index}")).collect();
        let mut folding = Folding::none(&elements);
        folding.fold_wrappers(&elements);
        folding.fold_nameless_runs(&elements, &ids);
        assert_eq!(folding.depths(&elements).iter().flatten().collect::<Vec<_>>(), [&0, &0]);
        assert_eq!(folding.notes, ["folded: 13 more between e1 and e29. A region lists them"]);
    }
}
