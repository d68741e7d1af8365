//! What to type into each part of a field for a date or a time.

use handrail_contract::Reason;
use handrail_desktop::{DatePart, Result};
use jiff::civil::{Date, DateTime, Time};

/// A date or a time, as it is entered into one field.
#[derive(Debug, PartialEq, Eq)]
pub struct DateEntry {
    /// What to type into each of the field's parts.
    pub keys: Vec<String>,
    /// The value that the field must then have.
    pub value: String,
}

/// Parses a text in the form of ISO 8601 for a field that has these parts. Refuses one that the field cannot hold.
pub fn plan_entry(parts: &[DatePart], text: &str) -> Result<DateEntry> {
    let has = |part| parts.contains(&part);
    let example = format_value(parts, DateTime::constant(2024, 12, 31, 23, 59, 0, 0));
    let invalid = || Reason::InvalidRequest.because(format!("this field takes text such as {example}"));
    let text = text.trim();
    let parsed = if !has(DatePart::Year) {
        text.parse::<Time>().map(|time| Date::ZERO.to_datetime(time))
    } else if has(DatePart::Day) {
        text.parse()
    } else {
        format!("{text}-01").parse()
    };
    // The parser's error would quote the text, which may not reach the log.
    let Ok(moment) = parsed else { return Err(invalid()) };
    let value = format_value(parts, moment);
    // Anything that the field has no part for would be lost.
    let given = text.replace(' ', "T");
    if given != value && format!("{given}:00") != value && given != format!("{value}:00") {
        return Err(invalid());
    }

    let keys_for = |part: &DatePart| match part {
        DatePart::Year => format!("{:04}", moment.year()),
        DatePart::Month => format!("{:02}", moment.month()),
        DatePart::Day => format!("{:02}", moment.day()),
        DatePart::Hour if has(DatePart::DayPeriod) => format!("{:02}", (moment.hour() + 11) % 12 + 1),
        DatePart::Hour => format!("{:02}", moment.hour()),
        DatePart::Minute => format!("{:02}", moment.minute()),
        DatePart::Second => format!("{:02}", moment.second()),
        DatePart::DayPeriod if moment.hour() < 12 => "a".into(),
        DatePart::DayPeriod => "p".into(),
    };
    Ok(DateEntry { keys: parts.iter().map(keys_for).collect(), value })
}

/// Formats as much of a moment as a field with these parts holds.
fn format_value(parts: &[DatePart], moment: DateTime) -> String {
    let has = |part| parts.contains(&part);
    let date = match (has(DatePart::Year), has(DatePart::Day)) {
        (false, _) => "",
        (true, false) => "%Y-%m",
        (true, true) => "%Y-%m-%d",
    };
    let time = match (has(DatePart::Hour), has(DatePart::Second)) {
        (false, _) => "",
        (true, false) => "%H:%M",
        (true, true) => "%H:%M:%S",
    };
    let separator = if date.is_empty() || time.is_empty() { "" } else { "T" };
    moment.strftime(&format!("{date}{separator}{time}")).to_string()
}

#[cfg(test)]
mod tests {
    use super::DatePart::*;
    use super::*;

    #[test]
    fn each_part_gets_its_own_digits_in_the_fields_order() {
        assert_eq!(plan_entry(&[Day, Month, Year], "2024-03-09").unwrap().keys, ["09", "03", "2024"]);
        assert_eq!(plan_entry(&[Hour, Minute, DayPeriod], "00:05").unwrap().keys, ["12", "05", "a"]);
        let entry = plan_entry(&[Month, Day, Year, Hour, Minute], "2024-03-09 17:30").unwrap();
        assert_eq!(entry.value, "2024-03-09T17:30");
    }

    #[test]
    fn what_the_field_cannot_hold_is_refused_with_an_example() {
        for text in ["2023-02-29", "03/09/2024", "2024-03-09T10:00", "tomorrow"] {
            let refusal = plan_entry(&[Month, Day, Year], text).unwrap_err();
            assert_eq!(refusal.detail.as_deref(), Some("this field takes text such as 2024-12-31"), "{text}");
        }
    }
}
