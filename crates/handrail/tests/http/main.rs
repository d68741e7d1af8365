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

use handrail_testkit::{HttpAgent, Instance, Probe, typing};

/// Creates an instance of the binary under test, with an empty home.
fn new_instance() -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_handrail"))
}

/// Starts an HTTP session with the probe open. The instance comes first so that it is dropped last.
fn probe_session() -> (Instance, HttpAgent, Probe) {
    let instance = new_instance().serving_http(&[]);
    let (agent, probe) = instance.http_agent_with_probe(&instance.http_client("agent", &["agent"]));
    (instance, agent, probe)
}

/// Waits for the response on this connection, and returns its HTTP status.
fn read_status(connection: &TcpStream) -> u16 {
    let line = BufReader::new(connection).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}
