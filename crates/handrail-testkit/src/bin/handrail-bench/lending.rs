//! The `lending` part: what the join channel adds to a step, how soon a lender releases input without it, and what
//! idle lenders cost a hub.

use std::path::Path;
use std::time::{Duration, Instant};

use handrail_testkit::person::Colour;
use handrail_testkit::{HttpClient, Instance, McpAgent, McpClient, X11Desktop, wait_until};
use serde_json::json;

use crate::measure::{Timings, cpu_milliseconds, memory_megabytes, print_heading};
use crate::relay::Relay;

const STEPS: usize = 100;
const LENDERS: usize = 200;

/// Prints the table of a step's cost through a hub, and then the other two figures.
pub fn run(binary: &Path) {
    let mut desktop = X11Desktop::start();
    let hub = Instance::new(binary).serving_http(&[]);
    let lender = Instance::new(binary);
    let mut probe = desktop.open_probe();
    probe.run_until("add_counter", json!([]), "drawn");
    let relay = Relay::start(HttpClient::new(&hub.url, ""));
    let url = format!("https://127.0.0.1:{}", relay.port);
    let _join = lender.join(Some(&desktop), &[&hub.invite("pc", &["--url", &url]), "--screen", "full"]);

    print_heading(&["Work", "Median, ms", "95th", "Bytes on the channel"]);
    let mut local = start_with_consent(lender.mcp_with_env(desktop.environment()), "local", &desktop);
    time_work("A step, on the lender itself", &relay, &mut local, click_counter);
    local.session_op("stop").ok();
    let mut lent = start_with_consent(hub.mcp(&[]), "pc", &desktop);
    time_work("Through the hub, over loopback", &relay, &mut lent, click_counter);
    time_work("Observing an unchanged screen", &relay, &mut lent, observe_picture);
    relay.set_delay_ms(25);
    time_work("A step, with a round trip of 50 ms", &relay, &mut lent, click_counter);

    let x_server = desktop.x_server();
    let [x, y] = lent.observe(json!({})).centre("Canvas");
    lent.begin_act(
        json!([{"action": "drag", "path": [[x, y], [x + 99, y]], "modifiers": ["shift"], "ms": 10_000}]),
    );
    probe.wait_for("button_down");
    relay.set_delay_ms(60_000);
    let silenced = Instant::now();
    wait_until("the lender releases the drag", || x_server.held_count() == 0);
    println!(
        "\nFrom a link that goes silent in a drag to its release: {:.1} s",
        silenced.elapsed().as_secs_f64()
    );

    measure_idle_lenders(binary);
}

/// Starts a session on this machine's screen, where the simulated person allows viewing and then input.
fn start_with_consent(mut mcp: McpClient, machine: &str, desktop: &X11Desktop) -> McpAgent {
    let call =
        mcp.begin("computer_session", json!({"op": "start", "desktop": "attached", "machine": machine}));
    desktop.person().click_button(Colour::Green);
    desktop.person().click_button(Colour::Green);
    McpAgent::finish_start(mcp, call)
}

/// Clicks the probe's Count button.
fn click_counter(agent: &mut McpAgent) {
    agent.act(json!([{"action": "click", "name": "Count"}])).ok();
}

/// Takes an observation without a tree.
fn observe_picture(agent: &mut McpAgent) {
    agent.observe(json!({"tree": "none"})).ok();
}

/// Times the work after one run to warm up, and prints its row with the bytes that each run sent through the relay.
fn time_work(name: &str, relay: &Relay, agent: &mut McpAgent, work: fn(&mut McpAgent)) {
    work(agent);
    let bytes_before = relay.bytes_relayed();
    let timings = Timings::repeat(STEPS, || {
        work(agent);
        agent.mcp.transcript.clear();
    });
    let bytes_each = (relay.bytes_relayed() - bytes_before) / STEPS;
    println!("| {name} | {:.1} | {:.1} | {bytes_each} |", timings.median(), timings.percentile(95));
}

/// Joins many idle lenders to a hub, and prints the hub's memory and CPU use.
fn measure_idle_lenders(binary: &Path) {
    let hub = Instance::new(binary).serving_http(&[]);
    let mut workers = Vec::new();
    for number in 0..LENDERS {
        let worker = Instance::new(binary);
        let join = worker.join(None, &[&hub.invite(&format!("worker-{number}"), &[]), "--isolated"]);
        workers.push((join, worker));
    }
    let service = hub.service().unwrap();
    let listed = hub.json(&["machines"]);
    let machines = listed["machines"].as_array().unwrap();
    let connected = machines.iter().filter(|machine| machine["connected"] == true).count();

    let cpu_before = cpu_milliseconds(&service);
    std::thread::sleep(Duration::from_secs(10));
    let resident_kibibytes =
        procfs::process::Process::new(service.pid).unwrap().status().unwrap().vmrss.unwrap();
    let resident = resident_kibibytes as f64 * 1024.0 / 1e6;
    // In ten seconds, 100 ms are one percent.
    let cpu_percent = (cpu_milliseconds(&service) - cpu_before) / 100.0;
    println!(
        "A hub with {connected} idle lenders: {resident:.0} MB resident ({:.0} MB PSS), {cpu_percent:.1}% of a core",
        memory_megabytes(&hub)
    );
}
