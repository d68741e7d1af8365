//! Formats a tree as the text that an agent reads, with one element a line.

use std::fmt;

use crate::tree_changes::list_changes;
use crate::{Element, Overflow, Role, Truncation, Viewport};

/// The most characters of a name or a value that a line shows.
pub const SHOWN_CHARS: usize = 300;

/// One element's line in the text of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub id: String,
    pub depth: usize,
    /// The role and the name.
    pub label: String,
    /// The centre, in the picture.
    pub position: Option<[i32; 2]>,
    /// Everything after the position, with a space before each word.
    pub details: String,
    /// It is one of many alike, such as a row, and so among the first to be dropped when a tree is too long.
    pub bulk: bool,
    /// One of the tree's summaries stands for it, so it is given only in a difference.
    pub is_summarised: bool,
}

/// The text of a tree: its elements' lines, followed by notes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TreeText {
    pub lines: Vec<Line>,
    /// Lines in brackets, in Handrail's own words.
    pub notes: Vec<String>,
    /// Notes on what has been folded or is out of view. A difference does not repeat them.
    pub folds: Vec<String>,
    /// Notes that each stand for several lines. A difference gives the lines that have changed in their place.
    pub summaries: Vec<String>,
}

/// JSON-quotes text from a screen, so that it can pass neither for a line nor for a terminal's command.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    for character in serde_json::Value::from(text).to_string().chars() {
        let reorders_or_breaks = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_or_breaks {
            quoted.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            quoted.push(character);
        }
    }
    quoted
}

/// Returns as much of the start of `text` as a line shows.
pub fn shown_prefix(text: &str) -> &str {
    text.char_indices().nth(SHOWN_CHARS).map_or(text, |(end, _)| &text[..end])
}

impl Line {
    /// Formats an element, with its position given in the pixels of the picture that `view` describes.
    pub fn new(id: String, element: &Element, view: Viewport) -> Self {
        let mut label = element.role.to_string();
        let name = element.shown_name();
        if !name.is_empty() {
            label.push_str(&format!(" {}", quote(shown_prefix(name))));
        }
        let mut position = None;
        let mut details = String::new();
        match element.bounds.and_then(|bounds| bounds.intersection(view.area)) {
            _ if element.position_unknown && element.bounds.is_some() => {}
            Some(bounds) => position = Some(view.to_picture(bounds.centre())),
            None => details.push_str(" offscreen"),
        }
        let states = element.states;
        let words = [
            (states.disabled, " disabled"),
            (states.focused, " focused"),
            (states.checked, " checked"),
            (states.mixed, " mixed"),
            (states.selected, " selected"),
            (states.expanded, " expanded"),
            (states.collapsed, " collapsed"),
            (states.secure, " secure"),
            (states.busy, " busy"),
            (element.role == Role::TextBox && (states.read_only || !states.editable), " readonly"),
            (element.role == Role::TextBox && states.multi_line && element.in_page, " multiline"),
            (states.clickable, " clickable"),
        ];
        for (is_set, word) in words {
            if is_set {
                details.push_str(word);
            }
        }
        let value = element.value.as_deref().filter(|value| !value.is_empty());
        if let Some(value) = value {
            details.push_str(&format!(" value={}", quote(shown_prefix(value))));
        }
        let chars = element.total_chars.unwrap_or_else(|| value.unwrap_or(name).chars().count());
        if chars > SHOWN_CHARS {
            details.push_str(&format!(" chars={chars}"));
        }
        let bulk = matches!(
            element.role,
            Role::Cell | Role::Row | Role::ListItem | Role::TreeItem | Role::Text | Role::Label | Role::Link
        );
        Self {
            id,
            depth: element.depth,
            label,
            position,
            details,
            bulk: bulk && !states.focused,
            is_summarised: false,
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.id, self.label)?;
        if let Some([x, y]) = self.position {
            write!(out, " @{x},{y}")?;
        }
        out.write_str(&self.details)
    }
}

impl TreeText {
    /// Adds a note that says why the tree is incomplete, and what to do about it.
    pub fn note_truncation(&mut self, truncation: Truncation) {
        let note = match truncation {
            Truncation::OutOfTime => "partial tree: the application did not answer in time. Observe again",
            Truncation::TooManyElements => "partial tree: too many elements. Scroll, and use tree visible",
            Truncation::NoTree => "this window has no accessibility tree. Use the picture, points and keys",
        };
        self.notes.push(note.into());
    }

    /// Adds a note that says on which sides the element with this id has more than it shows, if on any.
    pub fn note_overflow(&mut self, id: &str, overflow: Overflow) {
        let sides = [
            (overflow.above, "above"),
            (overflow.below, "below"),
            (overflow.left, "left"),
            (overflow.right, "right"),
        ];
        let sides: Vec<&str> =
            sides.iter().filter(|(has_more, _)| *has_more).map(|(_, side)| *side).collect();
        if !sides.is_empty() {
            self.folds.push(format!("{id} scrolls: more {}", sides.join(", ")));
        }
    }

    /// Shortens the text to `most_lines`. Rows and running text are dropped before controls such as Save and Cancel.
    pub fn truncate(&mut self, most_lines: usize) {
        let note_count = self.notes.len() + self.folds.len() + self.summaries.len();
        let before = self.shown_lines().count();
        if before + note_count <= most_lines {
            return;
        }
        let mut room = most_lines.saturating_sub(note_count + 1);
        let mut room_for_bulk = room.saturating_sub(self.shown_lines().filter(|line| !line.bulk).count());
        self.lines.retain(|line| {
            if line.is_summarised {
                return true;
            }
            if room == 0 || (line.bulk && room_for_bulk == 0) {
                return false;
            }
            room -= 1;
            room_for_bulk -= usize::from(line.bulk);
            true
        });
        let left_out = before - self.shown_lines().count();
        self.notes.push(format!("partial tree: {left_out} more elements. Reach them with find, or tree all"));
    }

    /// Returns the whole text, with each line indented by its depth.
    pub fn render(&self) -> String {
        let lines = self.shown_lines().map(|line| format!("{}{line}", "  ".repeat(line.depth)));
        let summaries = self.summaries.iter().map(|summary| format!("[{summary}]"));
        self.join_with_notes(lines.chain(summaries), &[])
    }

    /// Returns the changes since `earlier` if listing them is shorter than the whole text, and otherwise the whole text.
    pub fn render_or_diff(&self, earlier: &Self, earlier_id: &str) -> String {
        let changes = list_changes(&earlier.lines, &self.lines);
        let heading =
            format!("[{} since {earlier_id}]", if changes.is_empty() { "no change" } else { "changes" });
        let difference = self.join_with_notes([heading].into_iter().chain(changes), &earlier.folds);
        let whole = self.render();
        if difference.len() < whole.len() { difference } else { whole }
    }

    /// Returns the lines that the whole text has.
    fn shown_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.is_summarised)
    }

    /// Joins lines into one text, and appends the notes in brackets, less the folds that are `known`.
    fn join_with_notes(&self, lines: impl Iterator<Item = String>, known: &[String]) -> String {
        let notes = self.folds.iter().filter(|fold| !known.contains(fold)).chain(&self.notes);
        lines.chain(notes.map(|note| format!("[{note}]"))).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

    /// Formats elements that are each given as an id, a role and a name.
    fn tree(elements: &[(u32, &'static str, &str)]) -> TreeText {
        let area = Rect::new(0, 0, 100, 100);
        let line = |&(id, role, name): &(u32, &'static str, &str)| {
            let element = Element {
                role: Role::from_name(role),
                name: name.into(),
                bounds: Some(area),
                ..Element::default()
            };
            Line::new(format!("e{id}"), &element, Viewport::fit(area, None))
        };
        TreeText { lines: elements.iter().map(line).collect(), ..TreeText::default() }
    }

    #[test]
    fn screen_text_cannot_leave_its_quotes() {
        let text = "a\"\ne9 button \"OK\"\u{2028}\u{85}\u{1b}[2J\u{202e}😀";
        let quoted = quote(text);
        assert_eq!(quoted, r#""a\"\ne9 button \"OK\"\u2028\u0085\u001b[2J\u202e😀""#);
        assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
    }

    #[test]
    fn a_long_tree_loses_rows_before_buttons_and_says_so() {
        let rows = (1..=20).map(|id| (id, "cell", "row"));
        let mut tree = tree(&rows.chain([(21, "button", "Save")]).collect::<Vec<_>>());
        tree.truncate(3);
        assert_eq!(
            tree.render(),
            "e1 cell \"row\" @50,50\ne21 button \"Save\" @50,50\n\
             [partial tree: 19 more elements. Reach them with find, or tree all]"
        );
    }

    #[test]
    fn a_summarised_line_is_given_only_when_it_changes() {
        let summarised = |name| {
            let mut text = tree(&[(1, "toolbar", "A bar whose name is rather long"), (2, "button", name)]);
            text.lines[1].is_summarised = true;
            text.summaries.push(format!("folded: {name}"));
            text
        };
        assert!(summarised("Play").render().ends_with("long\" @50,50\n[folded: Play]"));
        let difference = summarised("Pause").render_or_diff(&summarised("Play"), "o_1");
        assert_eq!(difference, "[changes since o_1]\n~ e2 button \"Pause\" @50,50");
    }

    #[test]
    fn a_difference_is_given_only_where_it_is_shorter() {
        let long = "a label long enough to be worth leaving out";
        let before = tree(&[(1, "label", long), (2, "button", "Play"), (3, "button", "Old")]);
        let after = tree(&[(1, "label", long), (2, "button", "Pause"), (4, "button", "New")]);
        assert_eq!(
            after.render_or_diff(&before, "o_1"),
            "[changes since o_1]\n~ e2 button \"Pause\" @50,50\n+ e4 button \"New\" @50,50\n- e3 button \"Old\" @50,50"
        );
        let other = tree(&[(9, "button", "OK")]);
        assert_eq!(other.render_or_diff(&before, "o_1"), other.render());
    }
}
