//! A web page's fields for dates and times, which are made of one small field for each part.
//!
//! The parts' names and order depend on the language, so a part is recognised by its range where the browser gives one.

use std::collections::HashMap;

use atspi::{Role, State};
use handrail_desktop::{DatePart, Handle};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::dbus::{ACCESSIBLE, TEXT, VALUE};
use crate::node::{self, Node};

/// The most elements that such a field is made of, with its separators and its button.
const MAX_ELEMENTS: usize = 48;
/// The name of the part for the month, in the languages in which it is recognised.
#[rustfmt::skip]
const MONTH_NAMES: &[&str] = &[
    "month", "monat", "mois", "mes", "mês", "mese", "maand", "månad", "måned", "miesiąc", "měsíc", "месяц", "місяць", "ay",
];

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
            let most = calls.property(&element, VALUE, "MaximumValue").await.unwrap_or(0.0);
            found.push((element, Some(most)));
        } else if role == Role::Entry && node::read_states(calls, &element).await?.contains(State::Focusable)
        {
            found.push((element, None));
        } else {
            to_visit.extend(calls.children(&element).await.into_iter().rev());
        }
    }
    if calls.apps.toolkit(&field.app) == Toolkit::Firefox {
        infer_firefox_maximums(calls, &mut found, node.role == Role::DateEditor).await?;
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
        let Some(number) =
            read_number(calls, &handle).await.filter(|number| *number > 0 || part > DatePart::Day)
        else {
            return Some(String::new());
        };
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

/// Fills in the maximums of the numeric parts, which Firefox does not report. Returns `None` if they cannot be told apart.
///
/// The year has four places, and the date comes before the time. After a year comes the month. Before one, only its
/// name tells the month from the day.
async fn infer_firefox_maximums(
    calls: &CallContext<'_>,
    parts: &mut [(Handle, Option<f64>)],
    has_date: bool,
) -> Option<()> {
    let attributes: HashMap<String, String> =
        calls.call(&parts.first()?.0, ACCESSIBLE, "GetAttributes", &()).await?;
    if !attributes.get("class")?.contains("datetime-edit-field") {
        return None;
    }
    let mut numeric: Vec<_> = parts.iter_mut().filter(|(_, most)| most.is_some()).collect();
    let mut maximums = Vec::new();
    if has_date {
        let [first, second, third, ..] = &numeric[..] else { return None };
        let is_year = async |part| read_text(calls, part).await.is_some_and(|text| text.chars().count() >= 4);
        let is_month = async |part| {
            let name: Option<String> = calls.property(part, ACCESSIBLE, "Name").await;
            name.is_some_and(|name| MONTH_NAMES.contains(&name.to_lowercase().as_str()))
        };
        maximums = match (is_year(&first.0).await, is_year(&third.0).await) {
            (true, false) => vec![9_999.0, 12.0, 31.0],
            (false, true) if is_month(&first.0).await => vec![12.0, 31.0, 9_999.0],
            (false, true) if is_month(&second.0).await => vec![31.0, 12.0, 9_999.0],
            _ => return None,
        };
    }
    maximums.extend([23.0, 59.0, 59.0]);
    for (part, most) in numeric.iter_mut().zip(maximums) {
        part.1 = Some(most);
    }
    Some(())
}

/// Reads a part's number. Returns `None` if it is empty.
async fn read_number(calls: &CallContext<'_>, part: &Handle) -> Option<u32> {
    if calls.apps.toolkit(&part.app) == Toolkit::Firefox {
        return read_text(calls, part).await?.parse().ok();
    }
    Some(calls.property::<f64>(part, VALUE, "CurrentValue").await? as u32)
}

/// Reads what a part shows.
async fn read_text(calls: &CallContext<'_>, part: &Handle) -> Option<String> {
    calls.call(part, TEXT, "GetText", &(0, -1)).await
}

/// Reads whether the part for AM and PM says PM. Returns `None` if it is empty.
async fn read_is_afternoon(calls: &CallContext<'_>, period: &Handle) -> Option<bool> {
    // Chromium numbers the two from 1. Firefox has only their text.
    match calls.property::<f64>(period, VALUE, "CurrentValue").await {
        Some(1.0) => return Some(false),
        Some(2.0) => return Some(true),
        _ => {}
    }
    match read_text(calls, period).await?.chars().next()?.to_ascii_lowercase() {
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
