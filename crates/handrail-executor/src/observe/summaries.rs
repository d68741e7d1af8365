//! Gives many like elements one note in place of a line each: a long toolbar's buttons, and a full spreadsheet's rows.
//!
//! A summary keeps what an agent needs to act by name. It leaves out the ids and the positions.

use handrail_desktop::tree_text::{SHOWN_CHARS, quote, shown_prefix};
use handrail_desktop::{Element, Role, States};

use super::cells::is_spreadsheet_cell;

/// The fewest buttons of one toolbar that are summarised.
const FEWEST_BUTTONS: usize = 12;
/// The fewest filled cells of a spreadsheet that are summarised, not counting its first row and column on screen.
const FEWEST_CELLS: usize = 40;

/// The notes that stand for some of a tree's elements.
pub(super) struct Summaries {
    /// One flag for each element.
    pub is_summarised: Vec<bool>,
    pub notes: Vec<String>,
}

impl Summaries {
    /// Summarises none of these elements.
    pub fn none(elements: &[Element]) -> Self {
        Self { is_summarised: vec![false; elements.len()], notes: Vec::new() }
    }

    /// Summarises what is worth it. `ids` has the id of each element.
    pub fn of(elements: &[Element], ids: &[String]) -> Self {
        let mut summaries = Self::none(elements);
        for (index, element) in elements.iter().enumerate() {
            if element.role == Role::ToolBar && !element.in_page {
                summaries.add_toolbar(elements, index, &ids[index]);
            }
        }
        summaries.add_spreadsheet(elements);
        summaries
    }

    /// Summarises the buttons of the toolbar at this index that their names tell apart from all else.
    fn add_toolbar(&mut self, elements: &[Element], toolbar: usize, id: &str) {
        let depth = elements[toolbar].depth;
        let is_only_one = |name: &str| elements.iter().filter(|other| other.name == name).count() == 1;
        let buttons: Vec<usize> = (toolbar + 1..elements.len())
            .take_while(|index| elements[*index].depth > depth)
            .filter(|index| elements[*index].depth == depth + 1 && is_plain_button(elements, *index))
            .filter(|index| is_only_one(&elements[*index].name))
            .collect();
        if buttons.len() < FEWEST_BUTTONS {
            return;
        }
        let mut enabled = Vec::new();
        let mut disabled = Vec::new();
        for index in buttons {
            self.is_summarised[index] = true;
            let names = if elements[index].states.disabled { &mut disabled } else { &mut enabled };
            names.push(quote(shown_prefix(&elements[index].name)));
        }
        let mut note = format!("folded: {id} has buttons to use by name: {}", enabled.join(" "));
        if !disabled.is_empty() {
            note.push_str(&format!("; disabled: {}", disabled.join(" ")));
        }
        self.notes.push(note);
    }

    /// Summarises each row of a spreadsheet that has many filled cells, but for the first row and column on screen.
    fn add_spreadsheet(&mut self, elements: &[Element]) {
        let cells = elements.iter().enumerate().filter(|(_, element)| is_spreadsheet_cell(element));
        let cells: Vec<(usize, &Element)> = cells.collect();
        let row_of = |cell: &Element| cell.cell.map(|[row, _]| row);
        let mut filled_parts = Vec::new();
        for row in cells.chunk_by(|(_, one), (_, next)| row_of(one) == row_of(next)).skip(1) {
            if let Some(last) =
                row.iter().rposition(|(_, cell)| cell.value.is_some()).filter(|last| *last > 0)
            {
                filled_parts.push(&row[1..=last]);
            }
        }
        let filled = filled_parts.iter().flat_map(|part| *part).filter(|(_, cell)| cell.value.is_some());
        if filled.count() < FEWEST_CELLS {
            return;
        }
        self.notes.push("folded: these cells, to use by name; tree all lists them".into());
        for part in filled_parts {
            let mut texts = Vec::new();
            for (place, (index, cell)) in part.iter().enumerate() {
                let value = cell.value.as_deref().unwrap_or_default();
                let is_cut = cell.total_chars.unwrap_or_else(|| value.chars().count()) > SHOWN_CHARS;
                self.is_summarised[*index] = !(is_cut || cell.states.focused || cell.states.selected);
                // A cell is named again after a hidden column.
                if place == 0 || cell.cell.map(|[row, column]| [row, column - 1]) != part[place - 1].1.cell {
                    texts.push(format!("from {}:", cell.name));
                }
                texts.push(quote(shown_prefix(value)));
            }
            self.notes.push(texts.join(" "));
        }
    }
}

/// Whether the element at this index is a button on screen whose line would give only its name, and whether it is disabled.
fn is_plain_button(elements: &[Element], index: usize) -> bool {
    let button = &elements[index];
    let States { focused, checked, mixed, selected, expanded, .. } = button.states;
    matches!(button.role, Role::Button | Role::ToggleButton)
        && !button.name.is_empty()
        && button.value.is_none()
        && button.bounds.is_some()
        && !(focused || checked || mixed || selected || expanded)
        && elements.get(index + 1).is_none_or(|next| next.depth <= button.depth)
}

#[cfg(test)]
mod tests {
    use handrail_desktop::Rect;

    use super::*;

    fn element(depth: usize, role: Role, name: String) -> Element {
        Element { depth, role, name, bounds: Some(Rect::new(0, 0, 9, 9)), ..Element::default() }
    }

    #[test]
    fn a_long_toolbar_keeps_the_lines_that_say_more_than_a_name() {
        let mut elements = vec![element(0, Role::ToolBar, String::new())];
        elements.extend(('a'..='p').map(|name| element(1, Role::Button, name.into())));
        elements[1].states.checked = true;
        elements[2].states.disabled = true;
        elements[3].name = "d".into();
        let summaries = Summaries::of(&elements, &["e1".into()]);
        assert_eq!(summaries.is_summarised[..6], [false, false, true, false, false, true]);
        let names = r#""e" "f" "g" "h" "i" "j" "k" "l" "m" "n" "o" "p"; disabled: "b""#;
        assert_eq!(summaries.notes, [format!("folded: e1 has buttons to use by name: {names}")]);
        assert!(Summaries::of(&elements[..12], &["e1".into()]).notes.is_empty());
    }

    #[test]
    fn a_full_spreadsheet_has_a_note_for_each_row_which_shows_gaps() {
        let mut cells = Vec::new();
        for row in 0..20 {
            for (column, letter) in [(0, 'A'), (1, 'B'), (2, 'C'), (4, 'E'), (5, 'F')] {
                let value = (letter != 'F').then(|| format!("{letter}{row}"));
                let name = format!("{letter}{}", row + 1);
                cells.push(Element { cell: Some([row, column]), value, ..element(0, Role::Cell, name) });
            }
        }
        cells[6].value = None;
        let summaries = Summaries::of(&cells, &[]);
        assert_eq!(summaries.notes[1], r#"from B2: "" "C1" from E2: "E1""#);
        assert_eq!(summaries.is_summarised[4..10], [false, false, true, true, true, false]);
        assert!(Summaries::of(&cells[..50], &[]).notes.is_empty());
    }
}
