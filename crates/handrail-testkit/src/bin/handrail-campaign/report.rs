//! The campaign's results, as tables in Markdown.

use std::collections::BTreeMap;

use crate::plan::{Fault, Trial};
use crate::stop_timing::StopTiming;
use crate::verdict::{Verdict, Violation};

/// The columns that count violations, with their headings.
const COLUMNS: [(&str, Violation); 9] = [
    ("False release", Violation::FalseRelease),
    ("Held after 3 s", Violation::HeldTooLong),
    ("Ran twice", Violation::RanTwice),
    ("Wrong window", Violation::WrongWindow),
    ("Receipt lost", Violation::LostReceipt),
    ("Keymap or devices", Violation::KeymapOrDevices),
    ("Recovery", Violation::Recovery),
    ("Stop", Violation::FailedStop),
    ("Policy", Violation::PolicyLifted),
];

/// Prints the table of violations, with a row for each fault and one for all of them.
pub fn print_faults(results: &[(Trial, Verdict)]) {
    let mut by_fault: BTreeMap<Fault, Vec<&Verdict>> = BTreeMap::new();
    for (trial, verdict) in results {
        by_fault.entry(trial.fault).or_default().push(verdict);
    }
    let headings = COLUMNS.map(|(heading, _)| heading).join(" | ");
    println!("\n| Fault                 | Runs | Quarantined | Slowest release | {headings} |");
    println!("|{}", "---|".repeat(4 + COLUMNS.len()));
    for (fault, verdicts) in by_fault {
        print_row(&fault_label(fault), &verdicts);
    }
    let all: Vec<&Verdict> = results.iter().map(|(_, verdict)| verdict).collect();
    print_row("All", &all);
}

/// Prints the table of how soon a Stop ended the typing.
pub fn print_stops(stops: &[StopTiming]) {
    if stops.is_empty() {
        return;
    }
    println!(
        "\n| Machine | Stops | To the last input event: median | 99th percentile | Most | Most keys after `stop` returned |"
    );
    println!("|---|---|---|---|---|---|");
    let mut by_ailment: BTreeMap<_, Vec<&StopTiming>> = BTreeMap::new();
    for stop in stops {
        by_ailment.entry(stop.ailment).or_default().push(stop);
    }
    for (ailment, stops) in by_ailment {
        print_stop_row(&ailment.map_or("Well".into(), |ailment| format!("{ailment:?}")), &stops);
    }
    print_stop_row("All", &Vec::from_iter(stops));
}

/// Prints one row of the table of Stops.
fn print_stop_row(label: &str, stops: &[&StopTiming]) {
    let mut times: Vec<u32> = stops.iter().map(|stop| stop.milliseconds).collect();
    times.sort_unstable();
    let [median, late, most] = [50, 99, 100].map(|percent| percentile(&times, percent));
    let most_keys = stops.iter().map(|stop| stop.keys_after_return).max().unwrap_or(0);
    println!("| {label} | {} | {median} ms | {late} ms | {most} ms | {most_keys} |", stops.len());
}

/// Returns a percentile of sorted values, by the nearest rank. It is 0 if there are none.
fn percentile(sorted: &[u32], percent: usize) -> u32 {
    let rank = (sorted.len() * percent).div_ceil(100);
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0)
}

/// Prints one row of the table of violations.
fn print_row(label: &str, verdicts: &[&Verdict]) {
    let runs = verdicts.len();
    let quarantined = verdicts.iter().filter(|verdict| verdict.was_quarantined).count();
    let slowest = verdicts.iter().map(|verdict| verdict.release_time).max().unwrap_or_default().as_secs_f64();
    let mut counts = Vec::new();
    for (heading, violation) in COLUMNS {
        let count = verdicts.iter().filter(|verdict| verdict.violations.contains(&violation)).count();
        counts.push(format!("{count:>width$}", width = heading.len()));
    }
    println!("| {label:<21} | {runs:>4} | {quarantined:>11} | {slowest:>13.2} s | {} |", counts.join(" | "));
}

/// Returns a fault's name in the table.
fn fault_label(fault: Fault) -> String {
    match fault {
        Fault::Signal(target, signal) => {
            let signal = format!("{signal:?}").to_uppercase();
            let target = format!("{target:?}").to_lowercase();
            format!("SIG{signal} {target}")
        }
        Fault::FrozenServer => "Frozen X server".into(),
        Fault::FrozenApp => "Frozen app".into(),
        Fault::FocusStolen => "Focus thief".into(),
        Fault::Stop => "Stop".into(),
        Fault::PersonInput => "Person's input".into(),
        Fault::Unwell(ailment) => format!("{ailment:?}"),
        Fault::StopWhileUnwell(ailment) => format!("{ailment:?}, Stop"),
        Fault::Panic => "Panic".into(),
    }
}
