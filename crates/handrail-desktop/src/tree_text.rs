//! A tree as the text that an agent reads: one element a line.

use std::collections::HashMap;
use std::fmt::Write as _;

use crate::{Element, Role, Truncation, Viewport};

/// The most of a name or a value that a line shows.
pub const SHOWN_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub id: String,
    pub depth: usize,
    /// Everything after the id.
    pub text: String,
    /// One of many alike, and so the first to go when a tree is too long.
    pub bulk: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TreeText {
    pub lines: Vec<Line>,
    /// Lines in brackets, in Handrail's own words.
    pub notes: Vec<String>,
}

/// JSON-quotes text from a screen, so that it can pass neither for a line nor for a terminal's command.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    for character in serde_json::Value::from(text).to_string().chars() {
        let reorders_or_breaks = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_or_breaks {
            let _ = write!(quoted, "\\u{:04x}", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted
}

/// The start of `text`, as long as a line shows.
pub fn shown(text: &str) -> &str {
    text.char_indices().nth(SHOWN_CHARS).map_or(text, |(end, _)| &text[..end])
}

impl Line {
    pub fn new(id: String, element: &Element, view: Viewport) -> Self {
        let mut text = element.role.to_string();
        if !element.name.is_empty() {
            let _ = write!(text, " {}", quote(shown(&element.name)));
        }
        match element.bounds.and_then(|bounds| bounds.intersection(view.area)) {
            _ if element.position_unknown && element.bounds.is_some() => {}
            Some(bounds) => {
                let [x, y] = view.to_picture(bounds.centre());
                let _ = write!(text, " @{x},{y}");
            }
            None => text.push_str(" offscreen"),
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
            (element.role == Role::TextBox && !states.editable, " readonly"),
        ];
        text.extend(words.into_iter().filter_map(|(set, word)| set.then_some(word)));
        if let Some(value) = element.value.as_deref().filter(|value| !value.is_empty()) {
            let _ = write!(text, " value={}", quote(shown(value)));
            let chars = element.total_chars.unwrap_or_else(|| value.chars().count());
            if chars > SHOWN_CHARS {
                let _ = write!(text, " chars={chars}");
            }
        }
        let bulk = matches!(
            element.role,
            Role::Cell | Role::Row | Role::ListItem | Role::TreeItem | Role::Text | Role::Label | Role::Link
        );
        Self { id, depth: element.depth, text, bulk: bulk && !states.focused }
    }
}

impl TreeText {
    pub fn note_truncation(&mut self, truncation: Truncation) {
        self.notes.push(
            match truncation {
                Truncation::OutOfTime => {
                    "partial tree: the application did not answer in time. Observe again"
                }
                Truncation::TooManyElements => {
                    "partial tree: too many elements. Scroll, and use tree visible"
                }
                Truncation::NoTree => {
                    "this window has no accessibility tree. Use the picture, points and keys"
                }
            }
            .into(),
        );
    }

    /// Keeps controls such as Save and Cancel, wherever they stand, before rows and running text.
    pub fn cut_to(&mut self, most_lines: usize) {
        if self.lines.len() + self.notes.len() <= most_lines {
            return;
        }
        let (before, room) = (self.lines.len(), most_lines.saturating_sub(self.notes.len() + 1));
        let mut room_for_bulk = room.saturating_sub(self.lines.iter().filter(|line| !line.bulk).count());
        self.lines.retain(|line| {
            let fits = room_for_bulk > 0;
            room_for_bulk -= usize::from(line.bulk && fits);
            fits || !line.bulk
        });
        self.lines.truncate(room);
        let left_out = before - self.lines.len();
        self.notes.push(format!("partial tree: {left_out} more elements. Reach them with find, or tree all"));
    }

    pub fn whole(&self) -> String {
        self.join(
            self.lines.iter().map(|line| format!("{}{} {}", "  ".repeat(line.depth), line.id, line.text)),
        )
    }

    /// The difference from `earlier` where that is shorter, and otherwise the whole tree.
    pub fn shortest(&self, earlier: &Self, earlier_id: &str) -> String {
        let mut gone: HashMap<&str, &Line> = earlier.lines.iter().map(|line| (&*line.id, line)).collect();
        let mut changes = Vec::new();
        for line in &self.lines {
            match gone.remove(&*line.id) {
                None => changes.push(format!("+ {} {}", line.id, line.text)),
                Some(old) if old.text != line.text => changes.push(format!("~ {} {}", line.id, line.text)),
                Some(_) => {}
            }
        }
        let removed = earlier.lines.iter().filter(|line| gone.contains_key(&*line.id));
        changes.extend(removed.map(|line| format!("- {} {}", line.id, line.text)));
        let heading =
            format!("[{} since {earlier_id}]", if changes.is_empty() { "no change" } else { "changes" });
        let (difference, whole) = (self.join([heading].into_iter().chain(changes)), self.whole());
        if difference.len() < whole.len() { difference } else { whole }
    }

    fn join(&self, lines: impl Iterator<Item = String>) -> String {
        lines.chain(self.notes.iter().map(|note| format!("[{note}]"))).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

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
        TreeText { lines: elements.iter().map(line).collect(), notes: Vec::new() }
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
        tree.cut_to(3);
        assert_eq!(
            tree.whole(),
            "e1 cell \"row\" @50,50\ne21 button \"Save\" @50,50\n\
             [partial tree: 19 more elements. Reach them with find, or tree all]"
        );
    }

    #[test]
    fn a_difference_is_given_only_where_it_is_shorter() {
        let long = "a label long enough to be worth leaving out";
        let before = tree(&[(1, "label", long), (2, "button", "Play"), (3, "button", "Old")]);
        let after = tree(&[(1, "label", long), (2, "button", "Pause"), (4, "button", "New")]);
        assert_eq!(
            after.shortest(&before, "o_1"),
            "[changes since o_1]\n~ e2 button \"Pause\" @50,50\n+ e4 button \"New\" @50,50\n- e3 button \"Old\" @50,50"
        );
        let other = tree(&[(9, "button", "OK")]);
        assert_eq!(other.shortest(&before, "o_1"), other.whole());
    }
}
