//! The `fleet` part: one hub with a pool of 1,000 simulated workers, and 2,000 sessions on fake desktops.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use handrail_testkit::{HttpAgent, HttpClient, Instance, wait_until};
use serde_json::{Value, json};

use crate::measure::{Timings, cpu_ticks, print_heading};

const WORKERS: usize = 1_000;
const SESSIONS: usize = 2_000;
/// The workers are spread over processes, since each needs about 20 descriptors and 15 threads.
const WORKERS_PER_PROCESS: usize = 100;
/// How many sessions are stopped one at a time, each of which is then replaced.
const SINGLE_STOPS: usize = 500;
/// How many agents observe without a break while that is measured.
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
    let mut agents: Vec<_> = (0..SESSIONS).map(|number| starts.time(|| start(&api, number))).collect();
    print_row("A whole start, up to the first observation", SESSIONS, &starts);
    assert_eq!(counts(&admin), json!({"workers": WORKERS, "busy": SESSIONS, "free": 0, "queued": 0}));
    let service = hub.service().unwrap();
    let ticks_before = cpu_ticks(&service);
    std::thread::sleep(Duration::from_secs(10));
    let idle_percent = (cpu_ticks(&service) - ticks_before) * 10 / procfs::ticks_per_second();

    time_single_stops(&admin, &api, &mut agents);
    let began = Instant::now();
    let stopped = admin.post("stop", json!({})).ok();
    let seconds = began.elapsed().as_secs_f64();
    let is_proven = |session: &&Value| session["cleanup"]["complete"] == true;
    let unproven =
        stopped["sessions"].as_array().unwrap().iter().filter(|session| !is_proven(session)).count();
    println!(
        "\nOne Stop of all {SESSIONS} was answered after {seconds:.1} s, with {unproven} not yet proven clean"
    );
    wait_until("all have closed", || counts(&admin)["free"] == SESSIONS);
    println!("All were closed after {:.1} s", began.elapsed().as_secs_f64());

    let peak_kibibytes = procfs::process::Process::new(service.pid).unwrap().status().unwrap().vmhwm.unwrap();
    println!(
        "The hub's peak was {:.0} MB resident. Idle, it used {idle_percent}% of a core",
        peak_kibibytes as f64 * 1024.0 / 1e6
    );
    for mut simulator in simulators {
        drop(simulator.stdin.take());
        simulator.wait().unwrap();
    }
}

/// Stops sessions one at a time while other agents work, and starts a new one in the place of each.
fn time_single_stops(admin: &HttpClient, api: &HttpClient, agents: &mut [HttpAgent]) {
    let (busy, others) = agents.split_at_mut(BUSY_AGENTS);
    let is_over = &AtomicBool::new(false);
    let (mut stops, mut starts) = (Timings::default(), Timings::default());
    std::thread::scope(|scope| {
        for agent in busy {
            scope.spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    agent.post("observe", json!({})).ok();
                }
            });
        }
        for (number, agent) in others.iter_mut().take(SINGLE_STOPS).enumerate() {
            let stopped = stops.time(|| admin.post("stop", json!({"session_id": agent.session}))).ok();
            assert_eq!(stopped["sessions"][0]["cleanup"]["complete"], true);
            *agent = starts.time(|| start(api, SESSIONS + number));
        }
        is_over.store(true, Ordering::Relaxed);
    });
    print_row("A Stop, up to the proof of cleanup, while others work", SINGLE_STOPS, &stops);
    print_row("A whole start in the one free place, while others work", SINGLE_STOPS, &starts);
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
fn start(api: &HttpClient, turn: usize) -> HttpAgent {
    api.with_header("Handrail-Turn", &turn.to_string()).start(json!({"machine": "farm"}))
}

/// Returns the pool's counts.
fn counts(admin: &HttpClient) -> Value {
    admin.get("").ok()["machines"][0]["pool"].take()
}

/// Prints one row of the table.
fn print_row(name: &str, count: usize, timings: &Timings) {
    println!("| {name} | {count} | {:.1} | {:.1} |", timings.median(), timings.percentile(99));
}
