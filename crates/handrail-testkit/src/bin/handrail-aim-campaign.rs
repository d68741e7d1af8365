//! The aim campaign: `handrail-aim-campaign HANDRAIL STEPS SEED idle|busy [TOOLKIT...]`.
//!
//! It runs STEPS steps in each toolkit. With `idle` it runs one toolkit at a time. With `busy` it runs all at once, and
//! beside a thread that spins.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use handrail_testkit::aim::{self, Tally, Toolkit};

/// Runs the campaign, prints its faults and its table, and fails unless it passes.
fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [binary, steps, seed, load, names @ ..] = &arguments[..] else { return usage() };
    let is_named =
        |toolkit: &Toolkit| names.iter().any(|name| name.eq_ignore_ascii_case(&format!("{toolkit:?}")));
    let toolkits: Vec<Toolkit> =
        Toolkit::ALL.into_iter().filter(|toolkit| names.is_empty() || is_named(toolkit)).collect();
    let (Ok(steps), Ok(seed)) = (steps.parse(), seed.parse()) else { return usage() };
    if !["idle", "busy"].contains(&load.as_str()) || toolkits.len() < names.len() {
        return usage();
    }
    let binary = PathBuf::from(binary).canonicalize().expect("the binary exists");
    let tallies: Vec<Tally> = if load == "busy" {
        run_at_once(&binary, &toolkits, steps, seed)
    } else {
        toolkits.iter().map(|toolkit| aim::run(&binary, *toolkit, steps, seed)).collect()
    };

    let mut total = Tally::default();
    let mut table = String::from(
        "| Toolkit | Steps | Wrong | False `verified` | False `settled` | Reached |\n|---|---|---|---|---|---|\n",
    );
    for (toolkit, tally) in toolkits.iter().zip(tallies) {
        table += &table_row(&format!("{toolkit:?}"), &tally);
        total.add(tally);
    }
    print!("\n{table}{}", table_row("All", &total));
    if total.passes() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints how to run the campaign.
fn usage() -> ExitCode {
    eprintln!(
        "usage: handrail-aim-campaign HANDRAIL STEPS SEED idle|busy [chromium|firefox|gtk3|gtk4|qt|office]..."
    );
    ExitCode::from(2)
}

/// Runs every toolkit at the same time, beside a thread that keeps a processor busy until the program ends.
fn run_at_once(binary: &Path, toolkits: &[Toolkit], steps: usize, seed: u64) -> Vec<Tally> {
    std::thread::spawn(|| {
        loop {
            std::hint::spin_loop();
        }
    });
    std::thread::scope(|threads| {
        let runs: Vec<_> = toolkits
            .iter()
            .map(|toolkit| threads.spawn(|| aim::run(binary, *toolkit, steps, seed)))
            .collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    })
}

/// Formats a run's figures as a row of the table.
fn table_row(name: &str, tally: &Tally) -> String {
    let Tally { steps, possible, settled, wrong, false_verified, false_settled, missed } = tally;
    let reached = possible - missed;
    format!(
        "| {name} | {steps} | {wrong} | {false_verified} | {false_settled} of {settled} | {reached} of {possible} |\n"
    )
}
