//! The fault campaign: `handrail-campaign HANDRAIL RUNS SEED JOBS`.
//!
//! Each run injects one fault into a running act. The X server and the probe then show whether Handrail kept its rules.

mod fixture;
mod plan;
mod report;
mod stop_timing;
mod trial;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use crate::fixture::Fixture;
use crate::plan::Trial;
use crate::verdict::Verdict;

/// One Stop is timed for this many runs.
const RUNS_PER_STOP: usize = 5;

/// The most keys that may still arrive after `handrail stop` has returned.
const MAX_KEYS_AFTER_STOP: usize = 16;

/// Runs the trials, times the Stops, prints the tables, and fails if any rule was broken.
fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let numbers: Option<Vec<usize>> = arguments.iter().skip(1).map(|number| number.parse().ok()).collect();
    let Some(&[runs, seed, jobs @ 1..=usize::MAX]) = numbers.as_deref() else {
        eprintln!("usage: handrail-campaign HANDRAIL RUNS SEED JOBS");
        return ExitCode::from(2);
    };
    let binary = PathBuf::from(&arguments[0]).canonicalize().expect("the binary exists");
    println!("{runs} runs with seed {seed}, on {jobs} displays at once");

    let queue = Mutex::new(plan::generate_trials(runs, seed as u64));
    let results = Mutex::new(Vec::new());
    std::thread::scope(|threads| {
        for _ in 0..jobs {
            threads.spawn(|| run_queued_trials(&binary, &queue, &results));
        }
    });

    // Nothing else runs meanwhile, since this part is timed.
    let mut fixture = Fixture::new(&binary);
    let mut stops = Vec::new();
    for trial in plan::generate_trials(runs.div_ceil(RUNS_PER_STOP), seed as u64) {
        stops.push(stop_timing::measure(&mut fixture, trial.keys_before_fault));
    }

    let results = results.into_inner().unwrap();
    report::print_faults(&results);
    report::print_stops(&stops);
    let is_clean = results.iter().all(|(_, verdict)| verdict.violations.is_empty())
        && stops.iter().all(|stop| stop.keys_after_return <= MAX_KEYS_AFTER_STOP);
    if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs trials from the queue on a display of its own, until the queue is empty.
fn run_queued_trials(binary: &Path, queue: &Mutex<Vec<Trial>>, results: &Mutex<Vec<(Trial, Verdict)>>) {
    let mut fixture = Fixture::new(binary);
    loop {
        let next = queue.lock().unwrap().pop();
        let Some(trial) = next else { return };
        let verdict = trial::run(&mut fixture, trial);
        if !verdict.violations.is_empty() {
            println!("FAILED {trial:?}: {:?}", verdict.violations);
            // What a failed trial leaves behind must not fail the next one.
            fixture = Fixture::new(binary);
        }
        results.lock().unwrap().push((trial, verdict));
    }
}
