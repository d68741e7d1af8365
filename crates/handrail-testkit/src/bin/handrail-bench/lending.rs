//! What the join channel adds to a step, how soon a lender lets go without it, and what idle lenders cost a hub.

use std::io::{Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use handrail_testkit::person::Colour;
use handrail_testkit::{Agent, Api, Desk, Mcp, Rig, wait_until};
use serde_json::json;

use crate::figures::{Times, cpu_milliseconds, megabytes, print_heading};

const STEPS: usize = 100;
const LENDERS: usize = 200;

/// Each way, between the lender and the hub.
static DELAY_MS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicUsize = AtomicUsize::new(0);

pub fn run(binary: &Path) {
    let (mut desk, hub, pc) = (Desk::start(), Rig::new(binary).listening(&[]), Rig::new(binary));
    let mut probe = desk.open_probe();
    probe.run_until("add_counter", json!([]), "drawn");
    let url = format!("https://127.0.0.1:{}", delaying(Api::new(&hub.url, "")));
    let _join = pc.join(Some(&desk), &[&hub.invite("pc", &["--url", &url]), "--screen", "full"]);
    let consented = |mut mcp: Mcp, machine: &str| {
        let call =
            mcp.begin("computer_session", json!({"op": "start", "desktop": "attached", "machine": machine}));
        (0..2).for_each(|_| desk.person().choose(Colour::Green));
        Agent::started(mcp, call)
    };
    print_heading(&["Work", "Median, ms", "95th", "Bytes on the channel"]);
    let row = |name: &str, agent: &mut Agent, work: &dyn Fn(&mut Agent)| {
        work(agent);
        let before = BYTES.load(Ordering::Relaxed);
        let times = Times::of(STEPS, || (work(agent), agent.mcp.transcript.clear()).0);
        println!(
            "| {name} | {:.1} | {:.1} | {} |",
            times.median(),
            times.percentile(95),
            (BYTES.load(Ordering::Relaxed) - before) / STEPS
        );
    };
    let step = |agent: &mut Agent| _ = agent.act(json!([{"action": "click", "name": "Count"}])).ok();
    let mut client = pc.command(&["mcp"]);
    client.envs(desk.login());
    let mut local = consented(Mcp::with_handshake(client, "2025-06-18"), "local");
    row("A step, on the lender itself", &mut local, &step);
    local.op("stop").ok();
    let mut lent = consented(hub.mcp(&[]), "pc");
    row("Through the hub, over loopback", &mut lent, &step);
    row("Observing an unchanged screen", &mut lent, &|agent| _ = agent.observe(json!({"tree": "none"})).ok());
    DELAY_MS.store(25, Ordering::Relaxed);
    row("A step, with a round trip of 50 ms", &mut lent, &step);

    let (x, [from_x, y]) = (desk.x(), lent.observe(json!({})).centre("Canvas"));
    lent.begin_act(json!([{"action": "drag", "path": [[from_x, y], [from_x + 99, y]], "modifiers": ["shift"], "ms": 10_000}]));
    probe.wait_for("button_down");
    DELAY_MS.store(60_000, Ordering::Relaxed);
    let cut = Instant::now();
    wait_until("it lets go", || x.held() == 0);
    println!("\nFrom a link that goes silent in a drag to its release: {:.1} s", cut.elapsed().as_secs_f64());
    idle_lenders(binary);
}

fn idle_lenders(binary: &Path) {
    let hub = Rig::new(binary).listening(&[]);
    let join = |number| {
        let worker = Rig::new(binary);
        (worker.join(None, &[&hub.invite(&format!("worker-{number}"), &[]), "--isolated"]), worker)
    };
    let _workers: Vec<_> = (0..LENDERS).map(join).collect();
    let (service, listed) = (hub.service().unwrap(), hub.json(&["machines"]));
    let before = cpu_milliseconds(&service);
    std::thread::sleep(Duration::from_secs(10));
    let connected =
        listed["machines"].as_array().unwrap().iter().filter(|it| it["connected"] == true).count();
    let resident =
        procfs::process::Process::new(service.pid).unwrap().status().unwrap().vmrss.unwrap() as f64 * 1024.0
            / 1e6;
    println!(
        "A hub with {connected} idle lenders: {resident:.0} MB resident ({:.0} MB PSS), {:.1}% of a core",
        megabytes(&service),
        (cpu_milliseconds(&service) - before) / 100.0
    );
}

/// A relay to the hub, which counts and delays what passes. Gives its port.
fn delaying(hub: Api) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let pour = |mut from: TcpStream, mut to: TcpStream| {
        let (read, due) = mpsc::channel::<(Instant, Vec<u8>)>();
        to.set_nodelay(true).unwrap();
        std::thread::spawn(move || {
            due.iter().try_for_each(|(at, bytes)| {
                std::thread::sleep(at.saturating_duration_since(Instant::now()));
                to.write_all(&bytes)
            })
        });
        std::thread::spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            while let Ok(length @ 1..) = from.read(&mut chunk) {
                BYTES.fetch_add(length, Ordering::Relaxed);
                let _ = read.send((
                    Instant::now() + Duration::from_millis(DELAY_MS.load(Ordering::Relaxed)),
                    chunk[..length].into(),
                ));
            }
        });
    };
    std::thread::spawn(move || {
        for (lender, hub) in listener.incoming().flatten().map(|lender| (lender, hub.connect())) {
            pour(lender.try_clone().unwrap(), hub.try_clone().unwrap());
            pour(hub, lender);
        }
    });
    port
}
