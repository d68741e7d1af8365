//! Lists how the lines of one tree differ from those of an earlier one.

use std::collections::HashMap;

use crate::tree_text::Line;

/// The fewest elements that are reported together, when they have only moved, and by the same distance.
const SMALLEST_GROUP: usize = 4;

/// Returns a line for each element that is new, changed or gone, and one for each group that has moved together.
pub(crate) fn list_changes(earlier: &[Line], now: &[Line]) -> Vec<String> {
    let mut gone: HashMap<&str, &Line> = earlier.iter().map(|line| (&*line.id, line)).collect();
    let pairs: Vec<(Option<&Line>, &Line)> = now.iter().map(|line| (gone.remove(&*line.id), line)).collect();
    let mut groups: HashMap<[i32; 2], Vec<&str>> = HashMap::new();
    for (old, line) in &pairs {
        if let Some(shift) = old.and_then(|old| shift_between(old, line)) {
            groups.entry(shift).or_default().push(&line.id);
        }
    }
    groups.retain(|_, ids| ids.len() >= SMALLEST_GROUP);

    let mut changes = Vec::new();
    for (old, line) in pairs {
        let Some(old) = old else {
            changes.push(format!("+ {line}"));
            continue;
        };
        let is_in_group = shift_between(old, line).is_some_and(|shift| groups.contains_key(&shift));
        if !is_in_group && old.to_string() != line.to_string() {
            changes.push(format!("~ {line}"));
        }
    }
    let removed = earlier.iter().filter(|line| gone.contains_key(&*line.id));
    changes.extend(removed.map(|line| format!("- {line}")));
    let mut groups = Vec::from_iter(groups);
    groups.sort();
    changes.extend(
        groups.into_iter().map(|([dx, dy], ids)| format!("[moved by {dx},{dy}: {}]", join_ids(&ids))),
    );
    changes
}

/// Returns how far an element has moved, if that is the only change to its line.
fn shift_between(old: &Line, new: &Line) -> Option<[i32; 2]> {
    let ([old_x, old_y], [x, y]) = old.position.zip(new.position).filter(|(old, new)| old != new)?;
    (old.label == new.label && old.details == new.details).then_some([x - old_x, y - old_y])
}

/// Joins ids with commas, and writes each run of consecutive ones as a range, such as `e3-e9`.
fn join_ids(ids: &[&str]) -> String {
    let number = |id: &str| id.trim_start_matches('e').parse::<u64>().unwrap_or(0);
    let mut ids = ids.to_vec();
    ids.sort_by_key(|id| number(id));
    let runs = ids.chunk_by(|one, next| number(one) + 1 == number(next)).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.concat(),
    });
    runs.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Element, Rect, Role, Viewport};

    /// Returns the line of a button whose top is at this height.
    fn line(id: u32, name: &str, top: i32) -> Line {
        let bounds = Some(Rect::new(0, top, 10, 10));
        let element = Element { role: Role::Button, name: name.into(), bounds, ..Element::default() };
        Line::new(format!("e{id}"), &element, Viewport::fit(Rect::new(0, 0, 500, 500), None))
    }

    #[test]
    fn what_has_moved_together_is_one_line_and_any_other_change_has_its_own() {
        let earlier: Vec<Line> = (1..=9).map(|id| line(id, "Row", 100)).collect();
        let mut now: Vec<Line> = (1..=8).map(|id| line(id, "Row", 97)).collect();
        now[3] = line(4, "Renamed", 97);
        now[5] = line(6, "Row", 150);
        assert_eq!(
            list_changes(&earlier, &now),
            [
                "~ e4 button \"Renamed\" @5,102",
                "~ e6 button \"Row\" @5,155",
                "- e9 button \"Row\" @5,105",
                "[moved by 0,-3: e1-e3, e5, e7-e8]",
            ]
        );
    }
}
