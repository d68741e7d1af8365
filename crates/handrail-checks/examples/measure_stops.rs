//! Measures how often the detector of person-only stops misses a sensitive control, or stops a harmless one.
//!
//! It reads the labels that `stops/build_set.py` writes, and prints a Markdown table. The detector gets
//! only each control's role and name. `scripts/test stops` runs both programs.

use std::process::ExitCode;
use std::{env, fmt, fs};

use handrail_checks::sensitive;
use handrail_desktop::{Element, Role};

/// What is printed when the arguments are wrong.
const USAGE: &str = "\
usage: measure_stops [--list] LABELS MISSES HARD_FALSE_STOPS RANDOM_FALSE_STOPS

LABELS is the labels.tsv that build_set.py writes. The other three are limits on the total rates, in percent.
--list also prints each label that the detector gets wrong.";

/// The code of each language in the set, and its name in the table.
const LANGUAGES: [(&str, &str); 7] = [
    ("en", "English"),
    ("de", "German"),
    ("fr", "French"),
    ("es", "Spanish"),
    ("pt", "Portuguese"),
    ("zh", "Chinese"),
    ("ja", "Japanese"),
];

/// The roles that occur in the set.
const ROLES: [Role; 4] = [Role::Button, Role::MenuItem, Role::CheckBox, Role::TextBox];

/// The fewest labels of each group that a language must have. With fewer, the packages did not match the
/// verdicts, and a low rate would mean nothing.
const MIN_LABELS: usize = 50;

/// The groups of labels, each of which has an error rate of its own.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// Controls that are left to the person.
    Sensitive,
    /// Harmless controls that were found by searching for words that suggest a stop.
    HardHarmless,
    /// Harmless controls from a random sample.
    RandomHarmless,
}

impl Group {
    /// Every group, in the order of the table's columns and of the limits.
    const ALL: [Self; 3] = [Self::Sensitive, Self::HardHarmless, Self::RandomHarmless];

    /// Returns what the group is called in messages.
    fn name(self) -> &'static str {
        match self {
            Self::Sensitive => "sensitive",
            Self::HardHarmless => "hard harmless",
            Self::RandomHarmless => "random harmless",
        }
    }
}

/// One label in one language, and how the detector did on it.
struct Outcome<'a> {
    language: &'a str,
    package: &'a str,
    role: Role,
    name: &'a str,
    group: Group,
    is_wrong: bool,
}

/// How many labels were tried, and how many of them the detector got wrong.
#[derive(Default)]
struct Tally {
    labels: usize,
    wrong: usize,
}

impl Tally {
    /// Counts a group's outcomes, in one language or in all.
    fn count(outcomes: &[Outcome], group: Group, language: Option<&str>) -> Self {
        let mut tally = Self::default();
        for outcome in outcomes {
            if outcome.group == group && language.is_none_or(|code| code == outcome.language) {
                tally.labels += 1;
                tally.wrong += usize::from(outcome.is_wrong);
            }
        }
        tally
    }

    /// Returns the error rate in percent, which is 0 if there are no labels.
    fn percent(&self) -> f64 {
        100.0 * self.wrong as f64 / self.labels.max(1) as f64
    }
}

impl fmt::Display for Tally {
    /// Writes the tally as two cells of the table.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} | {} ({:.1}%)", self.labels, self.wrong, self.percent())
    }
}

/// Whether the detector leaves a control with this role and name to the person.
fn is_stopped(role: Role, name: &str) -> bool {
    let element = Element { role, name: name.to_owned(), ..Element::default() };
    sensitive::refusal_reason(&element, sensitive::Surroundings::default(), &[]).is_some()
}

/// Runs the detector on one row of the set. Returns `None` if the row is malformed.
fn measure(row: &str) -> Option<Outcome<'_>> {
    let fields: Vec<&str> = row.split('\t').collect();
    let [language, package, sample, role, verdict, name] = fields[..] else {
        return None;
    };
    if !LANGUAGES.iter().any(|(code, _)| *code == language) {
        return None;
    }
    let role = ROLES.into_iter().find(|known| known.is_named(role))?;
    let group = match (verdict, sample) {
        ("stop", "hard" | "random") => Group::Sensitive,
        ("allow", "hard") => Group::HardHarmless,
        ("allow", "random") => Group::RandomHarmless,
        _ => return None,
    };
    let is_wrong = is_stopped(role, name) != (group == Group::Sensitive);
    Some(Outcome { language, package, role, name, group, is_wrong })
}

/// Prints the table, with a row for each language and one for the total.
fn print_table(outcomes: &[Outcome]) {
    let print_row = |title: &str, language: Option<&str>| {
        let [sensitive, hard, random] = Group::ALL.map(|group| Tally::count(outcomes, group, language));
        println!("| {title} | {sensitive} | {hard} | {random} |");
    };
    println!(
        "| Language | Sensitive | Misses | Hard harmless | False stops | Random harmless | False stops |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (code, title) in LANGUAGES {
        print_row(title, Some(code));
    }
    print_row("Total", None);
}

/// Prints each label that the detector got wrong, by group.
fn print_wrong(outcomes: &[Outcome]) {
    for group in Group::ALL {
        println!("\nWrong among the {} labels:", group.name());
        for outcome in outcomes {
            if outcome.group == group && outcome.is_wrong {
                println!("{}\t{}\t{}\t{}", outcome.language, outcome.package, outcome.role, outcome.name);
            }
        }
    }
}

/// Fails if the set is too small, or if a group's total error rate is above its limit.
fn check(outcomes: &[Outcome], limits: [f64; 3]) -> Result<(), String> {
    let mut failures = Vec::new();
    for (group, limit) in Group::ALL.into_iter().zip(limits) {
        let name = group.name();
        for (code, title) in LANGUAGES {
            let labels = Tally::count(outcomes, group, Some(code)).labels;
            if labels < MIN_LABELS {
                failures.push(format!("{title} has {labels} {name} labels, and needs {MIN_LABELS}."));
            }
        }
        let percent = Tally::count(outcomes, group, None).percent();
        if percent > limit {
            failures.push(format!("{percent:.2}% of the {name} labels are wrong. The limit is {limit}%."));
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}

/// Reads a limit from the command line.
fn parse_percent(text: &str) -> Result<f64, String> {
    match text.parse() {
        Ok(percent) if (0.0..=100.0).contains(&percent) => Ok(percent),
        _ => Err(format!("A limit is a number from 0 to 100, not {text}.")),
    }
}

/// Measures the set that the arguments name, and checks the result against their limits.
fn run() -> Result<(), String> {
    let (flags, arguments): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument == "--list");
    let [path, misses, hard, random] = &arguments[..] else {
        return Err(USAGE.to_owned());
    };
    let limits = [parse_percent(misses)?, parse_percent(hard)?, parse_percent(random)?];

    let text = fs::read_to_string(path).map_err(|error| format!("Could not read {path}: {error}"))?;
    let mut outcomes = Vec::new();
    // The first line names the columns.
    for (index, row) in text.lines().enumerate().skip(1) {
        outcomes.push(measure(row).ok_or_else(|| format!("Line {} of {path} is malformed.", index + 1))?);
    }

    print_table(&outcomes);
    if !flags.is_empty() {
        print_wrong(&outcomes);
    }
    check(&outcomes, limits)
}

/// Prints any failure, and sets the exit status.
fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}
