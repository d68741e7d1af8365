//! Measuring time, memory and CPU use, and printing the head of a table.

use std::time::Instant;

use handrail_testkit::Instance;
use handrail_testkit::processes::Process;

/// The durations of repeated runs of some work, in milliseconds.
#[derive(Default)]
pub struct Timings(Vec<f64>);

impl Timings {
    /// Runs the work this many times, and times each run.
    pub fn repeat<T>(rounds: usize, mut work: impl FnMut() -> T) -> Self {
        let mut timings = Self::default();
        for _ in 0..rounds {
            timings.time(&mut work);
        }
        timings
    }

    /// Runs the work once, records how long it took, and returns its result.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.0.push(start.elapsed().as_secs_f64() * 1e3);
        outcome
    }

    /// Returns a percentile of the durations, by the nearest rank.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }

    /// Returns the median duration.
    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

/// Prints the head of a Markdown table.
pub fn print_heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Returns the `/proc` entries of the service and its guardians.
fn service_and_guardians(service: &Process) -> Vec<procfs::process::Process> {
    let mut pids = Vec::new();
    for process in service.descendants() {
        if process.command_line.get(1).is_some_and(|subcommand| subcommand == "guardian") {
            pids.push(process.pid);
        }
    }
    pids.push(service.pid);
    pids.into_iter().map(|pid| procfs::process::Process::new(pid).unwrap()).collect()
}

/// Returns the memory of the instance's service and guardians, as proportional set size in megabytes.
pub fn memory_megabytes(instance: &Instance) -> f64 {
    let mut bytes = 0;
    for process in service_and_guardians(&instance.service().unwrap()) {
        bytes += process.smaps_rollup().unwrap().memory_map_rollup.0[0].extension.map["Pss"];
    }
    bytes as f64 / 1e6
}

/// Returns the CPU time that the living threads of the service and its guardians have used, in milliseconds.
pub fn cpu_milliseconds(service: &Process) -> f64 {
    let mut nanoseconds = 0;
    for process in service_and_guardians(service) {
        // A thread that ends meanwhile is left out.
        for thread in process.tasks().unwrap().flatten() {
            if let Ok(statistics) = thread.schedstat() {
                nanoseconds += statistics.sum_exec_runtime;
            }
        }
    }
    nanoseconds as f64 / 1e6
}

/// Returns the CPU time that one process has used, in clock ticks.
///
/// It is coarser than [`cpu_milliseconds`], but it counts threads that have ended.
pub fn cpu_ticks(process: &Process) -> u64 {
    let stat = procfs::process::Process::new(process.pid).unwrap().stat().unwrap();
    stat.utime + stat.stime
}
