//! The HTTP API, against the binary and real desktops.
#![cfg(target_os = "linux")]

mod examples;
mod files;
mod guards;
mod mcp;
mod recovery;
mod serving;
mod sessions;
mod tokens;
mod vendors;
mod watching;

use std::io::{BufRead as _, BufReader};
use std::net::TcpStream;

use handrail_testkit::{Probe, Remote, Rig, typing};

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_handrail"))
}

/// The rig comes first so that it is dropped last.
fn probe_session() -> (Rig, Remote, Probe) {
    let rig = rig().listening(&[]);
    let (remote, probe) = rig.remote_with_probe(&rig.api("agent", &["agent"]));
    (rig, remote, probe)
}

fn status_on(connection: &TcpStream) -> u16 {
    let line = BufReader::new(connection).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}
