//! Runs many of a pool's workers in one process, on fake desktops: `handrail-simulator INVITE COUNT FOLDER`.
//!
//! Each is a real host and lender, with its own database, credential and connection. They end with standard input.

use std::io::Read as _;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use handrail_core::{Caller, Origin, Principal};
use handrail_fake::FakePlatform;
use handrail_host::{Call, Client, DisplayOptions, Host, Peer};
use handrail_ipc::Home;
use handrail_remote::lender::Lending;

/// Each worker's configuration. Its desktops are small, because a fake one draws its whole screen in memory.
const CONFIG: &str = "[isolated]\nmax-desktops = 2\nwidth = 480\nheight = 360\n[evidence]\nmax-megabytes = 0";
/// How often each lender is asked for its status, which `handrail join` does to show that it is alive.
const HEARTBEAT: Duration = Duration::from_millis(200);

/// Starts the workers one after another, and keeps them alive.
fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [invite, count, folder] = &arguments[..] else { panic!("usage: INVITE COUNT FOLDER") };
    handrail_os::lifetime::prepare_to_serve();
    let (started, arrivals) = std::sync::mpsc::channel::<(Lending, Call)>();
    std::thread::spawn(move || {
        let mut workers = Vec::new();
        loop {
            workers.extend(arrivals.try_iter());
            for (lending, call) in &workers {
                lending.status(call).unwrap();
            }
            std::thread::sleep(HEARTBEAT);
        }
    });
    for number in 0..count.parse::<usize>().unwrap() {
        started.send(start_worker(invite, &Path::new(folder).join(number.to_string()))).unwrap();
    }
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

/// Starts one worker with its state in this folder. Returns it with the call that stands for its `handrail join`.
fn start_worker(invite: &str, folder: &Path) -> (Lending, Call) {
    let home = Home { config_file: folder.join("config.toml"), state: folder.into() };
    home.create_folder("").unwrap();
    std::fs::write(&home.config_file, CONFIG).unwrap();
    let host =
        Arc::new(Host::open(home.clone(), Arc::new(FakePlatform::new()), DisplayOptions::default()).unwrap());
    let caller =
        Caller { principal: Principal::local(), origin: Origin::CommandLine, conversation: None, turn: None };
    let peer = Peer::Process(std::process::id() as i32);
    let client = Client { peer, login: Default::default(), sandbox_access: Default::default() };
    let call = host.begin_call(caller, Arc::new(client));
    let lending = Lending::new(host, home);
    lending.join(&call, Some(invite.into()), None).unwrap();
    (lending, call)
}
