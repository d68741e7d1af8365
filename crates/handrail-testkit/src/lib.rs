//! Internal to Handrail, with no stable interface: what its tests and its demo drive it with.
//!
//! Nothing here uses Handrail's own crates. It speaks to the binary as any client would, and the judges are the
//! probe application and the X server. Whatever goes wrong panics.

mod agent;
mod api;
mod browser;
mod compositor;
mod desk;
mod lender;
mod mcp;
mod mishaps;
pub mod person;
mod probe;
pub mod processes;
mod programs;
mod reply;
mod rig;
mod site;
mod stranded;
mod x_server;

use std::io::{BufRead as _, BufReader, Read};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub use agent::Agent;
pub use api::{Api, Remote, Response};
pub use browser::Browser;
pub use compositor::Compositor;
pub use desk::Desk;
pub use lender::Lender;
pub use mcp::Mcp;
pub use person::Person;
pub use probe::Probe;
pub use reply::Reply;
pub use rig::{Finished, Rig};
pub use site::Site;
pub use stranded::Stranded;
pub use x_server::XServer;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn typing(text: &str) -> Value {
    json!([{"action": "type", "text": text}])
}

/// Holds a key and a button down for as long as a batch may.
pub fn shift_drag([x, y]: [i64; 2]) -> Value {
    json!([{"action": "drag", "path": [[x, y], [x + 200, y]], "modifiers": ["shift"], "ms": 10_000}])
}

/// Reads on a thread, so that a wait for the next line can time out.
pub fn lines_of(source: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (heard, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(source).lines().map_while(Result::ok).try_for_each(|it| heard.send(it))
    });
    lines
}

/// For what can only be looked at, such as the screen's pixels. Anything that has an event is waited for by it.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never came true: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
