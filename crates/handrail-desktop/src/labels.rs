//! Names a field that has no name after the label that a person sees beside it.

use crate::{Element, NameSource, Rect, Role};

/// The longest text that is taken for a label.
const LONGEST_LABEL: usize = 60;
/// How many elements before or after its field a label may be listed.
const SEARCHED_ELEMENTS: usize = 40;
/// How far a label may be to the left of its field. The labels of a form often fill a column of their own.
const WIDEST_GAP: i32 = 250;
/// How far a label may be from its field on any other side.
const NARROW_GAP: i32 = 20;
/// What is taller than this is a pane, and the text beside it belongs to another.
const TALLEST_ROW: i32 = 200;
/// By how many pixels a label may overlap its field, for their borders and for rounding.
const BORDER: i32 = 3;

/// Where a label is, as seen from its field. The likelier places come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    /// A check box has its label here.
    Right,
    Left,
    /// The label is a piece of text that the field lies in.
    Around,
    Above,
    Below,
}

/// Whether an element is a field that has no name.
pub fn needs_label(element: &Element) -> bool {
    element.name.is_empty() && is_field(element)
}

/// Names each field that has no name after its label, if one is clearly its own and no other field's.
pub fn name_fields_after_labels(elements: &mut [Element]) {
    for field in 0..elements.len() {
        let label = if is_named_by_holder(elements, field) {
            Some(field - 1)
        } else if needs_label(&elements[field]) {
            find_label(elements, field)
        } else {
            None
        };
        if let Some(label) = label {
            elements[field].name = elements[label].name.clone();
            elements[field].name_source = NameSource::Text;
            elements[label].is_repeated = matches!(elements[label].role, Role::Label | Role::Text);
        }
    }
}

/// Whether the element at this index is a nameless control whose name an application has given to the group around it.
///
/// That group holds only the control, or a field and the nameless arrow that opens its list.
fn is_named_by_holder(elements: &[Element], index: usize) -> bool {
    let [.., holder] = &elements[..index] else { return false };
    let is_holder =
        matches!(holder.role, Role::Group | Role::ToolBar) && !holder.name.is_empty() && !holder.in_page;
    if !is_holder {
        return false;
    }
    let is_button = |element: &Element| {
        element.name.is_empty() && matches!(element.role, Role::Button | Role::ToggleButton)
    };
    let count = elements[index..].iter().take(3).take_while(|inner| inner.depth > holder.depth).count();
    match &elements[index..index + count] {
        [only] => needs_label(only) || is_button(only),
        [field, arrow] => needs_label(field) && is_button(arrow),
        _ => false,
    }
}

/// Returns the index of the label of the field at this index.
fn find_label(elements: &[Element], field: usize) -> Option<usize> {
    let nearby = field.saturating_sub(SEARCHED_ELEMENTS)..elements.len().min(field + SEARCHED_ELEMENTS + 1);
    let mut candidates: Vec<((Side, i32), usize)> = nearby
        .clone()
        .filter(|label| may_be_label(&elements[*label]))
        .filter_map(|label| Some((locate(&elements[label], &elements[field])?, label)))
        .collect();
    candidates.sort();
    let is_its_own = |(place, label): &((Side, i32), usize)| {
        let label = &elements[*label];
        let mut others = nearby.clone().filter(|other| *other != field).map(|other| &elements[other]);
        !others.any(|other| {
            let has_better_claim =
                is_field(other) && locate(label, other).is_some_and(|its| claim(its) <= claim(*place));
            has_better_claim || (place.0 == Side::Left && lies_between(other, label, &elements[field]))
        })
    };
    let ((side, _), label) = candidates.into_iter().find(is_its_own)?;
    // When a page's floats wrap, a field is pushed into the row of the next field's label.
    let may_have_wrapped = side == Side::Left && label > field && follows_unused_label(elements, field);
    (!may_have_wrapped).then_some(label)
}

/// Whether the element at this index is on a page, right after a label that has named no field.
fn follows_unused_label(elements: &[Element], index: usize) -> bool {
    elements[..index].last().is_some_and(|last| last.in_page && last.role == Role::Label && !last.is_repeated)
}

/// Ranks a field's claim to a label, the strongest first. A label between two rows of fields belongs to the nearer one.
fn claim((side, gap): (Side, i32)) -> (Side, i32) {
    match side {
        Side::Below => (Side::Above, gap),
        // A text that is far to the left belongs to a field in its own column, if there is one.
        Side::Left if gap > NARROW_GAP => (Side::Above, gap),
        _ => (side, gap),
    }
}

/// Returns on which side of a field a label is, and how far from it. Returns `None` if no label of it could be there.
fn locate(label: &Element, field: &Element) -> Option<(Side, i32)> {
    if (label.in_page, label.in_popup) != (field.in_page, field.in_popup) || field.position_unknown {
        return None;
    }
    let (text, area) = place_of(label).zip(place_of(field))?;
    let is_level = (text.y..text.bottom()).contains(&area.centre().y)
        || (area.y..area.bottom()).contains(&text.centre().y);
    let is_in_row = is_level && area.height.max(text.height) <= TALLEST_ROW;
    // A single letter is a label only beside its field, as "X:" is.
    let is_in_column = text.x < area.right() && area.x < text.right() && label.name.chars().count() > 1;
    let is_box = matches!(field.role, Role::CheckBox | Role::Radio);
    let is_around = label.depth + 1 == field.depth && text.contains(area.centre());
    let places = [
        (Side::Right, is_in_row && is_box, text.x - area.right(), NARROW_GAP),
        (Side::Left, is_in_row, area.x - text.right(), WIDEST_GAP),
        (Side::Above, is_in_column && !is_box, area.y - text.bottom(), NARROW_GAP),
        (Side::Below, is_in_column && !is_box && field.in_page, text.y - area.bottom(), NARROW_GAP / 2),
        (Side::Around, is_around && label.role == Role::Text, 0, 0),
    ];
    let place = places.into_iter().find(|(_, fits, gap, widest)| *fits && (-BORDER..=*widest).contains(gap));
    place.map(|(side, _, gap, _)| (side, gap))
}

/// Whether an element lies in the row of a field, between it and a label to its left.
fn lies_between(element: &Element, label: &Element, field: &Element) -> bool {
    let (Some(own), Some(text), Some(area)) = (place_of(element), place_of(label), place_of(field)) else {
        return false;
    };
    let is_in_row = (area.y..area.bottom()).contains(&own.centre().y);
    is_in_row && own.x >= text.right() && own.right() <= area.x
}

/// Returns an element's whole rectangle, or else its visible part.
fn place_of(element: &Element) -> Option<Rect> {
    element.extents.or(element.bounds)
}

/// Whether an element is one that a person fills in or sets.
fn is_field(element: &Element) -> bool {
    let is_field = matches!(
        element.role,
        Role::CheckBox | Role::ComboBox | Role::Radio | Role::Slider | Role::SpinButton | Role::TextBox
    );
    is_field || element.role.is_named("date editor")
}

/// Whether an element is a short text that does nothing itself, and is no sentence.
fn may_be_label(element: &Element) -> bool {
    matches!(element.role, Role::Cell | Role::Label | Role::RowHeader | Role::Text)
        && element.name_source != NameSource::Markup
        && element.cell.is_none()
        && !(element.states.clickable || element.states.editable || element.is_repeated)
        && element.sentence.is_none()
        && element.name.chars().any(char::is_alphabetic)
        && element.name.chars().count() <= LONGEST_LABEL
        && !element.name.contains('\n')
        && !(element.name.ends_with(['.', '!']) && element.name.split_whitespace().count() > 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds an element of a page that is 80 pixels wide and 20 high.
    fn at(role: Role, name: &str, x: i32, y: i32) -> Element {
        let bounds = Some(Rect::new(x, y, 80, 20));
        Element { role, name: name.into(), bounds, in_page: true, ..Element::default() }
    }

    fn text(name: &str, x: i32, y: i32) -> Element {
        at(Role::Text, name, x, y)
    }

    fn field(x: i32, y: i32) -> Element {
        at(Role::TextBox, "", x, y)
    }

    /// Returns the names that the fields get.
    fn names<const N: usize>(mut elements: [Element; N]) -> Vec<String> {
        name_fields_after_labels(&mut elements);
        elements.into_iter().filter(is_field).map(|field| field.name).collect()
    }

    #[test]
    fn a_label_may_be_beside_above_or_below_its_field() {
        assert_eq!(
            names([text("Town", 0, 0), field(90, 0), text("Year", 0, 22), field(90, 22)]),
            ["Town", "Year"]
        );
        assert_eq!(
            names([text("Town", 0, 0), field(0, 21), text("Year", 0, 48), field(0, 69)]),
            ["Town", "Year"]
        );
        assert_eq!(
            names([field(0, 0), text("Town", 0, 21), field(0, 48), text("Year", 0, 69)]),
            ["Town", "Year"]
        );
        assert_eq!(
            names([
                at(Role::Radio, "", 0, 0),
                text("Yes", 82, 0),
                at(Role::Radio, "", 170, 0),
                text("No", 252, 0)
            ]),
            ["Yes", "No"]
        );
    }

    #[test]
    fn a_field_takes_the_name_of_a_group_that_holds_no_other() {
        let group = Element { role: Role::Group, name: "Font".into(), ..Element::default() };
        let inside = |role| Element { role, depth: 1, ..Element::default() };
        assert_eq!(names([group.clone(), inside(Role::TextBox), inside(Role::ToggleButton)]), ["Font"]);
        assert_eq!(names([group, inside(Role::TextBox), inside(Role::TextBox)]), ["", ""]);
    }

    #[test]
    fn a_field_gets_no_name_that_is_or_may_be_another_s() {
        assert_eq!(names([text("Phone", 0, 0), field(90, 0), field(180, 0)]), ["Phone", ""]);
        assert_eq!(names([field(0, 0), text("Town", 0, 24), field(0, 48)]), ["", ""]);
        assert_eq!(
            names([at(Role::TextBox, "Pin", 0, 0), text("Four digits", 0, 21), field(0, 50)]),
            ["Pin", ""]
        );
        assert_eq!(names([text("Ready", 0, 0), at(Role::Button, "Go", 85, 0), field(170, 0)]), [""]);
        let label = |name, y| at(Role::Label, name, 0, y);
        assert_eq!(names([label("Year", 0), field(90, 20), label("Town", 20), field(90, 40)]), ["", ""]);
        let columns = [text("Hint", 0, 20), field(0, 41), text("Account", 200, 0), field(200, 21)];
        assert_eq!(names(columns), ["Hint", "Account"]);
        let editor = Element { bounds: Some(Rect::new(90, 0, 500, 500)), ..field(0, 0) };
        assert_eq!(names([text("No symbols", 0, 240), editor]), [""]);
        assert_eq!(names([text("Thank you for your order.", 0, 0), field(0, 21)]), [""]);
    }
}
