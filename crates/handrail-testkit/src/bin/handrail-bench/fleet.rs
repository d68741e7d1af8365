//! The `fleet` part: one hub with a pool of 1,000 simulated workers, and 2,000 sessions on fake desktops.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, TryRecvError};
use std::time::{Duration, Instant};

use handrail_testkit::processes::Process;
use handrail_testkit::{HttpAgent, HttpClient, Instance, wait_until};
use serde_json::{Value, json};

use crate::measure::{Timings, cpu_ticks, print_heading};

const WORKERS: usize = 1_000;
const SESSIONS: usize = 2_000;
/// The workers are spread over processes, since each needs about 20 descriptors and 15 threads.
const WORKERS_PER_PROCESS: usize = 100;
/// How many sessions are stopped one at a time, each of which is then replaced.
const SINGLE_STOPS: usize = 500;
/// How many agents observe without a break while that is measured for the second time.
const BUSY_AGENTS: usize = 2;

/// Prints the table of times, and then the hub's use of memory and CPU.
pub fn run(binary: &Path) {
    let hub = Instance::new(binary).serving_http(&[]);
    let admin = hub.http_client("admin", &["admin", "--machine", "farm"]);
    let api = hub.http_client("agent", &["agent", "--machine", "farm"]);
    // The workers' own disks would not be the hub's.
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let invite = hub.invite("farm", &["--pool"]);
    let mut simulators = Vec::new();
    for number in 1..=WORKERS / WORKERS_PER_PROCESS {
        simulators.push(start_simulator(&invite, &folder.path().join(number.to_string())));
        wait_until("they have joined", || counts(&admin)["workers"] == number * WORKERS_PER_PROCESS);
    }

    print_heading(&["Work", "Times", "Median, ms", "99th percentile, ms"]);
    let mut starts = Timings::default();
    let mut agents: Vec<_> = (0..SESSIONS).map(|_| starts.time(|| start(&api))).collect();
    print_row("A whole start, up to the first observation", SESSIONS, &starts);
    assert_eq!(counts(&admin), json!({"workers": WORKERS, "busy": SESSIONS, "free": 0, "queued": 0}));
    let service = hub.service().unwrap();
    let worker_ticks = || simulators.iter().map(|child| cpu_ticks(&Process::from_child(child))).sum::<u64>();
    let ticks_before = [cpu_ticks(&service), worker_ticks()];
    std::thread::sleep(Duration::from_secs(10));
    let [hub_percent, workers_percent] =
        [cpu_ticks(&service) - ticks_before[0], worker_ticks() - ticks_before[1]]
            .map(|ticks| ticks * 10 / procfs::ticks_per_second());

    time_single_stops(&admin, &api, &mut agents, 0);
    time_single_stops(&admin, &api, &mut agents, BUSY_AGENTS);
    print_placement_times(&admin);
    let ticks_before = cpu_ticks(&service);
    let began = Instant::now();
    let stopped = admin.post("stop", json!({})).ok();
    let seconds = began.elapsed().as_secs_f64();
    assert_eq!(stopped["sessions"].as_array().unwrap().len(), SESSIONS);
    let is_proven = |session: &&Value| session["cleanup"]["complete"] == true;
    let unproven =
        stopped["sessions"].as_array().unwrap().iter().filter(|session| !is_proven(session)).count();
    println!(
        "\nOne Stop of all {SESSIONS} was answered after {seconds:.1} s, with {unproven} not yet proven clean"
    );
    wait_until("all have closed", || counts(&admin)["free"] == SESSIONS);
    let hub_seconds = (cpu_ticks(&service) - ticks_before) as f64 / procfs::ticks_per_second() as f64;
    println!(
        "All were closed after {:.1} s, for {hub_seconds:.1} s of the hub's CPU time",
        began.elapsed().as_secs_f64()
    );

    let peak_kibibytes = procfs::process::Process::new(service.pid).unwrap().status().unwrap().vmhwm.unwrap();
    println!(
        "The hub's peak was {:.0} MB resident. Idle, it used {hub_percent}% of a core, and the workers {workers_percent}%",
        peak_kibibytes as f64 * 1024.0 / 1e6
    );
    for mut simulator in simulators {
        drop(simulator.stdin.take());
        simulator.wait().unwrap();
    }
}

/// Stops sessions one at a time while this many other agents work, and starts a new one in the place of each.
fn time_single_stops(admin: &HttpClient, api: &HttpClient, agents: &mut [HttpAgent], busy_count: usize) {
    let (busy, others) = agents.split_at_mut(busy_count);
    let (mut stops, mut starts) = (Timings::default(), Timings::default());
    std::thread::scope(|scope| {
        // Each busy agent ends when its sender is dropped.
        let mut senders = Vec::new();
        for agent in busy {
            let (sender, receiver) = mpsc::channel::<()>();
            senders.push(sender);
            scope.spawn(move || {
                while receiver.try_recv() == Err(TryRecvError::Empty) {
                    agent.post("observe", json!({})).ok();
                }
            });
        }
        for agent in others.iter_mut().take(SINGLE_STOPS) {
            let stopped = stops.time(|| admin.post("stop", json!({"session_id": agent.session}))).ok();
            assert_eq!(stopped["sessions"][0]["cleanup"]["complete"], true);
            *agent = starts.time(|| start(api));
        }
    });
    print_row(
        &format!("A Stop, up to the proof of cleanup, with {busy_count} busy agents"),
        SINGLE_STOPS,
        &stops,
    );
    print_row(
        &format!("A whole start in the one free place, with {busy_count} busy agents"),
        SINGLE_STOPS,
        &starts,
    );
}

/// Prints the hub's own count of how long its placements have taken.
fn print_placement_times(admin: &HttpClient) {
    print_heading(&["Placed within, s", "Starts"]);
    for line in admin.lines("/metrics") {
        if let Some(bucket) = line.strip_prefix("handrail_pool_placement_seconds_bucket{le=\"") {
            println!("| {} |", bucket.replace("\"}", " |"));
        }
    }
}

/// Starts a process of simulated workers.
fn start_simulator(invite: &str, folder: &Path) -> Child {
    let program = std::env::current_exe().unwrap().with_file_name("handrail-simulator");
    let mut command = Command::new(program);
    command
        .arg(invite)
        .arg(WORKERS_PER_PROCESS.to_string())
        .arg(folder)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Starts a session in a turn of its own, so that its Stop bars no other.
fn start(api: &HttpClient) -> HttpAgent {
    api.with_header("Handrail-Turn", &fastrand::u64(..).to_string()).start(json!({"machine": "farm"}))
}

/// Returns the pool's counts.
fn counts(admin: &HttpClient) -> Value {
    admin.get("").ok()["machines"][0]["pool"].take()
}

/// Prints one row of the table.
fn print_row(name: &str, count: usize, timings: &Timings) {
    println!("| {name} | {count} | {:.1} | {:.1} |", timings.median(), timings.percentile(99));
}
