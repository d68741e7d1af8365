//! A web page's fields for dates and times, which are made of one small field for each part.
//!
//! The parts' names and order depend on the language, so a part is recognised by its range.

use atspi::{Role, State};
use handrail_desktop::{DatePart, Handle};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::dbus::{TEXT, VALUE};
use crate::node::{self, Node};

/// The most elements that such a field is made of, with its separators and its button.
const MAX_ELEMENTS: usize = 48;

/// Lists the parts of a field, in the order in which it shows them. Returns `None` if it is not such a field.
pub(crate) async fn list_parts(
    calls: &CallContext<'_>,
    field: &Handle,
    node: &Node,
) -> Option<Vec<(DatePart, Handle)>> {
    // Firefox has no role of its own for a time field.
    let is_firefox_group = node.role == Role::Panel && calls.apps.toolkit(&field.app) == Toolkit::Firefox;
    if node.role != Role::DateEditor && !is_firefox_group {
        return None;
    }
    let mut found: Vec<(Handle, Option<f64>)> = Vec::new();
    let mut to_visit: Vec<Handle> = calls.children(field).await.into_iter().rev().collect();
    for _ in 0..MAX_ELEMENTS {
        let Some(element) = to_visit.pop() else { break };
        let role = node::read_role(calls, &element).await;
        if role == Role::SpinButton {
            let most = calls.property(&element, VALUE, "MaximumValue").await;
            found.push((element, most));
        } else if role == Role::Entry && node::read_states(calls, &element).await?.contains(State::Focusable)
        {
            found.push((element, None));
        } else {
            to_visit.extend(calls.children(&element).await.into_iter().rev());
        }
    }
    let parts = classify(&found.iter().map(|(_, most)| *most).collect::<Vec<_>>())?;
    Some(parts.into_iter().zip(found).map(|(part, (handle, _))| (part, handle)).collect())
}

/// Reads a field's value in the form of ISO 8601, which is empty while a part is. Returns `None` if it is not such a field.
pub(crate) async fn read_value(calls: &CallContext<'_>, field: &Handle, node: &Node) -> Option<String> {
    let mut parts = list_parts(calls, field, node).await?;
    parts.sort_by_key(|(part, _)| *part);
    let mut is_afternoon = None;
    if let Some((_, period)) = parts.pop_if(|(part, _)| *part == DatePart::DayPeriod) {
        is_afternoon = read_is_afternoon(calls, &period).await;
        if is_afternoon.is_none() {
            return Some(String::new());
        }
    }
    let mut text = String::new();
    for (part, handle) in parts {
        let number = calls.property::<f64>(&handle, VALUE, "CurrentValue").await?;
        if number.is_nan() || (number < 1.0 && part <= DatePart::Day) {
            return Some(String::new());
        }
        let number = number as u32;
        let hour = is_afternoon.map_or(number, |is_afternoon| number % 12 + 12 * u32::from(is_afternoon));
        text += &match part {
            DatePart::Year => format!("{number:04}"),
            DatePart::Month | DatePart::Day => format!("-{number:02}"),
            DatePart::Hour if text.is_empty() => format!("{hour:02}"),
            DatePart::Hour => format!("T{hour:02}"),
            _ => format!(":{number:02}"),
        };
    }
    Some(text)
}

/// Reads whether the part for AM and PM says PM. Returns `None` if it is empty.
async fn read_is_afternoon(calls: &CallContext<'_>, period: &Handle) -> Option<bool> {
    // Chromium numbers the two from 1. Firefox has only their text.
    match calls.property::<f64>(period, VALUE, "CurrentValue").await {
        Some(1.0) => return Some(false),
        Some(2.0) => return Some(true),
        _ => {}
    }
    let text: String = calls.call(period, TEXT, "GetText", &(0, -1)).await?;
    match text.chars().next()?.to_ascii_lowercase() {
        'a' => Some(false),
        'p' => Some(true),
        _ => None,
    }
}

/// Names the parts that have these maximums. Returns `None` unless they make a month, a date, a time, or a date and time.
fn classify(maximums: &[Option<f64>]) -> Option<Vec<DatePart>> {
    use DatePart::*;
    let has_year = maximums.iter().flatten().any(|most| *most >= 1_000.0);
    let mut parts = Vec::new();
    for most in maximums {
        parts.push(match most.map_or(0, |most| most as u32) {
            0..=2 => DayPeriod,
            12 if has_year && !parts.contains(&Month) => Month,
            11 | 12 | 23 | 24 => Hour,
            28..=31 => Day,
            59 if parts.contains(&Minute) => Second,
            59 => Minute,
            1_000.. => Year,
            _ => return None,
        });
    }
    let mut numbers: Vec<DatePart> = parts.iter().copied().filter(|part| *part != DayPeriod).collect();
    numbers.sort();
    let is_whole = numbers.len() >= 2
        && ([Year, Month, Day, Hour, Minute, Second].starts_with(&numbers)
            || [Hour, Minute, Second].starts_with(&numbers));
    is_whole.then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::DatePart::*;
    use super::*;

    #[test]
    fn parts_are_known_by_their_ranges_in_any_order() {
        let classified = |maximums: &[u32]| {
            classify(&maximums.iter().map(|most| Some(f64::from(*most))).collect::<Vec<_>>())
        };
        assert_eq!(classified(&[31, 12, 275_760]), Some(vec![Day, Month, Year]));
        assert_eq!(classified(&[12, 59, 2]), Some(vec![Hour, Minute, DayPeriod]));
        assert_eq!(
            classified(&[12, 31, 9_999, 12, 59, 2]),
            Some(vec![Month, Day, Year, Hour, Minute, DayPeriod])
        );
        assert_eq!(classified(&[53, 9_999]), None);
        assert_eq!(classified(&[31, 31]), None);
    }
}
