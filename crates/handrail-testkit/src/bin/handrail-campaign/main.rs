//! The fault campaign: `handrail-campaign HANDRAIL RUNS SEED JOBS x11|sway|gnome|hub|panics`.
//!
//! Each run injects one fault into a running act. The display server and the probe then show whether Handrail kept its rules.

mod ailment;
mod fixture;
mod plan;
mod report;
mod stop_timing;
mod trial;
mod verdict;

use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;

use crate::ailment::Ailment;
use crate::fixture::Fixture;
use crate::plan::{Setting, Trial};
use crate::verdict::Verdict;

/// One Stop is timed for this many runs.
const RUNS_PER_STOP: usize = 14;

/// The most keys that may still arrive after `handrail stop` has returned.
const MAX_KEYS_AFTER_STOP: usize = 16;

/// Set once the campaign runs in user and mount namespaces of its own, in which it may mount disks and trace services.
const IN_NAMESPACES: &str = "HANDRAIL_CAMPAIGN_IN_NAMESPACES";

/// Runs the trials, times the Stops, prints the tables, and fails if any rule was broken.
fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [binary, runs, seed, jobs, setting] = &arguments[..] else { return usage() };
    let (Ok(runs), Ok(seed), Ok(jobs @ 1..=usize::MAX)) = (runs.parse(), seed.parse(), jobs.parse()) else {
        return usage();
    };
    let setting = match setting.as_str() {
        "x11" => Setting::X11,
        "sway" => Setting::Sway,
        "gnome" => Setting::Gnome,
        "hub" => Setting::Hub,
        "panics" => Setting::Panics,
        _ => return usage(),
    };
    if std::env::var_os(IN_NAMESPACES).is_none() {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount"]).arg(std::env::current_exe().unwrap()).args(&arguments);
        panic!("unshare cannot be run: {}", unshare.env(IN_NAMESPACES, "1").exec());
    }
    let binary = PathBuf::from(binary).canonicalize().expect("the binary exists");
    println!("\n{setting:?}: {runs} runs with seed {seed}, on {jobs} displays at once");

    let queue = Mutex::new(plan::generate_trials(setting, runs, seed));
    let results = Mutex::new(Vec::new());
    std::thread::scope(|threads| {
        for _ in 0..jobs {
            threads.spawn(|| run_queued_trials(&binary, setting, &queue, &results));
        }
    });

    // Nothing else runs meanwhile, since this part is timed.
    let mut stops = Vec::new();
    if !matches!(setting, Setting::Panics | Setting::Gnome) {
        let mut fixture = Fixture::new(&binary, setting);
        let conditions = std::iter::once(None).chain(Ailment::ALL.map(Some)).cycle();
        for (trial, ailment) in
            plan::generate_trials(setting, runs.div_ceil(RUNS_PER_STOP), seed).iter().zip(conditions)
        {
            stops.push(stop_timing::measure(&mut fixture, trial.keys_before_fault, ailment));
        }
    }

    let results = results.into_inner().unwrap();
    report::print_faults(&results);
    report::print_stops(&stops);
    let is_clean = results.iter().all(|(_, verdict)| verdict.violations.is_empty())
        && stops.iter().all(|stop| stop.keys_after_return <= MAX_KEYS_AFTER_STOP);
    if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints how to run the campaign.
fn usage() -> ExitCode {
    eprintln!("usage: handrail-campaign HANDRAIL RUNS SEED JOBS x11|sway|gnome|hub|panics");
    ExitCode::from(2)
}

/// Runs trials from the queue on a display of its own, until the queue is empty.
fn run_queued_trials(
    binary: &Path,
    setting: Setting,
    queue: &Mutex<Vec<Trial>>,
    results: &Mutex<Vec<(Trial, Verdict)>>,
) {
    let mut fixture = Fixture::new(binary, setting);
    loop {
        let next = queue.lock().unwrap().pop();
        let Some(trial) = next else { return };
        let verdict = trial::run(&mut fixture, trial);
        if !verdict.violations.is_empty() {
            println!("FAILED {trial:?}: {:?}", verdict.violations);
            // What a failed trial leaves behind must not fail the next one.
            fixture = Fixture::new(binary, setting);
        }
        if !verdict.was_spared || !verdict.violations.is_empty() {
            results.lock().unwrap().push((trial, verdict));
        }
    }
}
