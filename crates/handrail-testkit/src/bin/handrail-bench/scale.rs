//! How Handrail's time and memory grow with the work, and with time.

use std::path::Path;
use std::time::Duration;

use handrail_testkit::processes::Signal;
use handrail_testkit::{Agent, Rig};
use serde_json::json;

use crate::figures::{Times, cpu_milliseconds, cpu_ticks, megabytes, print_heading};
use crate::stage::Stage;

const IDLE: Duration = Duration::from_secs(10);

pub fn run(binary: &Path) {
    print_heading(&["Work", "Median, ms", "Service and guardians, MB"]);
    let row = |name: &str, times: Times, rig: &Rig| {
        println!("| {name} | {:.1} | {:.1} |", times.median(), megabytes(&rig.service().unwrap()));
    };
    for size in ["1920x1080", "3840x2160"] {
        let mut stage = Stage::new(binary, size);
        let mut times = Times::default();
        for _ in 0..30 {
            stage.change_the_screen();
            times.take(|| stage.observe(json!({"tree": "none", "max_size": 3840})));
        }
        row(&format!("Full picture at {size}"), times, &stage.rig);
    }
    let mut stage = Stage::new(binary, "1920x1080");
    for (name, command, count, tree) in [
        ("Whole tree of 500 nodes", "add_grid", 460, "all"),
        ("Whole tree of 5,000 nodes", "add_grid", 4_960, "all"),
        ("Visible tree of a 5,000-row list", "add_list", 5_000, "visible"),
    ] {
        let (probe, service) = (stage.open_large(command, count), stage.rig.service().unwrap());
        let spent = || [&probe.process, &service].map(cpu_ticks);
        let before = spent();
        let times = Times::of(7, || _ = stage.observe(json!({"tree": tree, "image": false})));
        let [theirs, ours] = [0, 1].map(|who| spent()[who] - before[who]);
        row(
            &format!(
                "{name} ({}% of the CPU time is the application's)",
                100 * theirs / (theirs + ours).max(1)
            ),
            times,
            &stage.rig,
        );
    }
    let idle_attached = idle(&stage.rig);
    drop(stage);

    let rig = Rig::new(binary);
    let open = || Agent::start(rig.mcp(&[]), json!({"app": "mousepad"}));
    let step = |agent: &mut Agent| _ = agent.act(json!([{"action": "click", "x": 640, "y": 400}])).ok();
    let mut first = open();
    row("Step, with 1 isolated desktop", Times::of(30, || step(&mut first)), &rig);
    let idle_isolated = idle(&rig);
    let others: Vec<_> = (1..16).map(|_| open()).collect();
    row("Step, with 16", Times::of(30, || step(&mut first)), &rig);
    drop((first, others));

    store_receipts(&rig, 100_000);
    row("Starting the service, with 100,000 receipts", Times::of(1, || _ = rig.json(&["status"])), &rig);
    let mut agent = open();
    row("Step, with 100,000 receipts", Times::of(30, || step(&mut agent)), &rig);
    row("`audit`, with 100,000 receipts", Times::of(7, || _ = rig.json(&["audit"])), &rig);
    println!(
        "\nCPU in {IDLE:?} with an idle session: isolated {idle_isolated:.1} ms, attached {idle_attached:.1} ms"
    );
}

pub fn endure(binary: &Path) {
    let mut stage = Stage::new(binary, "1920x1080");
    let window = stage.agent.seen.window("Probe")["id"].clone();
    stage.observe(json!({"window": window}));
    print_heading(&["Steps", "Median, ms", "Service and guardian, MB"]);
    for thousands in 1..=10 {
        let times = Times::of(1_000, || {
            stage.agent.mcp.transcript.clear();
            stage.agent.act(json!([{"action": "click", "name": "Count"}])).ok();
        });
        println!(
            "| {thousands},000 | {:.1} | {:.1} |",
            times.median(),
            megabytes(&stage.rig.service().unwrap())
        );
    }
}

fn idle(rig: &Rig) -> f64 {
    let service = rig.service().unwrap();
    // Applications go on drawing for a moment after the last step.
    std::thread::sleep(IDLE);
    let before = cpu_milliseconds(&service);
    std::thread::sleep(IDLE);
    cpu_milliseconds(&service) - before
}

/// Ends the service, and copies one of its real receipts and audit entries this many times.
fn store_receipts(rig: &Rig, count: u32) {
    rig.end_service(Signal::TERM);
    let numbers =
        format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})");
    let copy = format!(
        "{numbers} INSERT INTO acts SELECT session, 'o_' || i, digest, receipt FROM n, (SELECT * FROM acts LIMIT 1);
         {numbers} INSERT INTO audit SELECT session, entry FROM n, (SELECT * FROM audit WHERE entry LIKE '%receipt%' LIMIT 1);"
    );
    rusqlite::Connection::open(rig.home.join("handrail.db")).unwrap().execute_batch(&copy).unwrap();
}
