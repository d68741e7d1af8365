//! The `crowd` part: how soon the admin's Stop answers while many HTTP clients keep the service busy.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use handrail_testkit::{HttpAgent, HttpClient, Instance, wait_until};
use serde_json::json;

use crate::measure::{Timings, print_heading};

const CLIENTS: usize = 200;
const DESKTOPS: usize = 4;
const STOPS: usize = 20;

/// What the busy clients share with the thread that times the Stops.
#[derive(Default)]
struct Load {
    should_end: AtomicBool,
    calls_answered: AtomicUsize,
}

/// Prints the table of Stop's response times, first without load and then with it.
pub fn run(binary: &Path) {
    let instance = Instance::new(binary).serving_http(&[]);
    let agent = instance.http_client("crowd", &["agent"]);
    let admin = instance.http_client("admin", &["admin"]);
    let sessions: Vec<_> = (0..DESKTOPS).map(|_| agent.start(json!({"app": "mousepad"}))).collect();
    let load = &Load::default();

    print_heading(&["Busy clients", "Stop's answer: median, ms", "95th", "Most", "Their calls a second"]);
    time_stops(&instance, &admin, 0, load);
    std::thread::scope(|scope| {
        for number in 0..CLIENTS {
            let client = HttpClient::new(&instance.url, &agent.token);
            let session = &sessions[number % DESKTOPS];
            scope.spawn(move || run_busy_client(&client, session, number, load));
        }
        wait_until("the clients are busy", || load.calls_answered.load(Ordering::Relaxed) >= CLIENTS);
        time_stops(&instance, &admin, CLIENTS, load);
        load.should_end.store(true, Ordering::Relaxed);
    });
}

/// Observes and acts on the session without a pause, until the load should end.
fn run_busy_client(client: &HttpClient, session: &HttpAgent, number: usize, load: &Load) {
    while !load.should_end.load(Ordering::Relaxed) {
        let observed = client.post(&session.path("observe"), json!({})).ok();
        // Most acts are refused, since the clients spend each other's observations.
        let actions = json!([{"action": "move", "x": 600 + number, "y": 400}]);
        client.post(
            &session.path("act"),
            json!({"observation": observed["observation"]["id"], "actions": actions}),
        );
        load.calls_answered.fetch_add(2, Ordering::Relaxed);
    }
}

/// Times a series of Stops, and prints their row.
///
/// Each Stop cuts a drag short, and its answer includes the release and the desktop's destruction.
fn time_stops(instance: &Instance, admin: &HttpClient, busy_clients: usize, load: &Load) {
    let mut timings = Timings::default();
    let client = instance.http_client(&format!("among-{busy_clients}"), &["agent"]);
    let start = Instant::now();
    let calls_before = load.calls_answered.load(Ordering::Relaxed);
    for turn in 0..STOPS {
        let client = client.with_header("Handrail-Turn", &turn.to_string());
        let (mut agent, mut probe) = instance.http_agent_with_probe(&client);
        wait_until("the probe shows", || agent.post("observe", json!({})).reply().tree.contains("Canvas"));
        let _call = agent.begin_shift_drag(&mut probe);
        let stopped = timings.time(|| admin.post("stop", json!({"session_id": agent.session}))).ok();
        assert_eq!(stopped["sessions"][0]["cleanup"]["released"], true, "{stopped}");
    }
    let calls = load.calls_answered.load(Ordering::Relaxed) - calls_before;
    let rate = calls as f64 / start.elapsed().as_secs_f64();
    println!(
        "| {busy_clients} | {:.0} | {:.0} | {:.0} | {rate:.0} |",
        timings.median(),
        timings.percentile(95),
        timings.percentile(100)
    );
}
