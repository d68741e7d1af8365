//! An isolated desktop's access to other machines, through slirp4netns.
//!
//! slirp4netns refuses the host's loopback, but through the host's other addresses it would reach a server that listens
//! on all of them. So the desktop's routes and IPsec policies, which its programs cannot change, prohibit each of those.

use std::io::{self, Read as _, Write as _};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt as _;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use command_fds::{CommandFdExt as _, FdMapping};
use handrail_contract::{Reason, Refusal};
use rustix::net::netlink::SocketAddrNetlink;
use rustix::net::{AddressFamily, RecvFlags, SocketFlags, SocketType};
use serde::Deserialize;

use super::paths::find_program;
use super::pidfd::wait_until_readable;
use super::prerequisites;

/// Link-local addresses, where clouds serve the host's credentials, and multicast, which the host's services join.
const ALWAYS_PROHIBITED: [&str; 2] = ["169.254.0.0/16", "224.0.0.0/4"];
/// The desktop's subnet, which avoids the private ranges that real networks use. The preset `resolv.conf` depends on it.
const SUBNET: &str = "198.18.0.0/24";

/// Gives a desktop its network, until its init process ends. Returns the pid of slirp4netns.
pub(crate) fn connect(init_pid: i32, init_pidfd: &Arc<OwnedFd>) -> Result<i32, Refusal> {
    set_up(init_pid, init_pidfd.clone()).map_err(|error| {
        Reason::PrerequisiteMissing.because(format!("the network cannot be set up: {error}")).caused_by(error)
    })
}

/// Prohibits the host's addresses, and then starts slirp4netns and a thread that follows them. Returns its pid.
fn set_up(init_pid: i32, init_pidfd: Arc<OwnedFd>) -> io::Result<i32> {
    // The init process's parent is in the user namespace that owns the network namespace.
    let stat = procfs::process::Process::new(init_pid).and_then(|init| init.stat());
    let namespace_pid = stat.map_err(io::Error::other)?.ppid.to_string();
    let route_changes = subscribe_to_route_changes()?;
    prohibit_host_addresses(&namespace_pid)?;
    let mut slirp = start_slirp(&namespace_pid)?;
    let slirp_pid = slirp.id() as i32;
    std::thread::spawn(move || {
        // If a new address cannot be prohibited, the desktop loses its network.
        if let Err(error) = follow_host_addresses(&route_changes, &init_pidfd, &namespace_pid) {
            tracing::warn!(%error, "an isolated desktop loses its network");
        }
        if let Err(error) = slirp.kill().and_then(|()| slirp.wait()) {
            tracing::warn!(%error, "could not stop slirp4netns");
        }
    });
    Ok(slirp_pid)
}

/// Prohibits the host's addresses again each time that its routes change, until the init process ends.
fn follow_host_addresses(
    route_changes: &OwnedFd,
    init_pidfd: &OwnedFd,
    namespace_pid: &str,
) -> io::Result<()> {
    while wait_until_readable(route_changes, init_pidfd) {
        rustix::net::recv(route_changes, &mut [0; 64], RecvFlags::empty())?;
        prohibit_host_addresses(namespace_pid)?;
    }
    Ok(())
}

/// Finds a program that the network needs, or says how to install it.
fn require_program(name: &str) -> io::Result<PathBuf> {
    let install = prerequisites::install_command(prerequisites::NETWORK.iter().map(|needed| needed.package));
    find_program(name).ok_or_else(|| io::Error::other(format!("{name} is missing: {install}")))
}

/// Opens a netlink socket that becomes readable whenever the host's IPv4 routes change.
fn subscribe_to_route_changes() -> io::Result<OwnedFd> {
    let socket =
        rustix::net::socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    rustix::net::bind(&socket, &SocketAddrNetlink::new(0, libc::RTMGRP_IPV4_ROUTE as u32))?;
    Ok(socket)
}

/// Blocks every address that the host has now, in the network namespace of the process `namespace_pid`.
fn prohibit_host_addresses(namespace_pid: &str) -> io::Result<()> {
    /// One route in the output of `ip -json route`.
    #[derive(Deserialize)]
    struct Route {
        dst: String,
    }
    let ip = require_program("ip")?;
    let listing = run(Command::new(&ip).args(["-4", "-json", "route", "show", "table", "local"]), "")?;
    let routes: Vec<Route> = serde_json::from_slice(&listing)?;
    let host_ranges = routes.iter().map(|route| &*route.dst).filter(|range| !range.starts_with("127."));
    // A socket that names its interface gets past a route, and not past a policy.
    let prohibit = |range| {
        format!("xfrm policy update dst {range} dir out action block\nroute replace prohibit {range}\n")
    };
    let batch: String = host_ranges.chain(ALWAYS_PROHIBITED).map(prohibit).collect();
    let mut inside = Command::new(require_program("nsenter")?);
    inside
        .args(["--target", namespace_pid, "--user", "--net", "--preserve-credentials"])
        .arg(ip)
        .args(["-batch", "-"]);
    run(&mut inside, &batch)?;
    Ok(())
}

/// Runs a command with this input, and returns its output. If it fails, the error holds what it printed.
fn run(command: &mut Command, input: &str) -> io::Result<Vec<u8>> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // If it stops reading, its exit status says why.
        let _ = stdin.write_all(input.as_bytes());
    }
    let output = child.wait_with_output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
}

/// Starts slirp4netns for the namespace of the process `namespace_pid`, and waits until it is ready.
///
/// It exits when its standard input closes, and so with the service.
fn start_slirp(namespace_pid: &str) -> io::Result<Child> {
    prerequisites::check_tun_device().map_err(io::Error::other)?;
    let (mut ready, ready_writer) = io::pipe()?;
    let mut command = Command::new(require_program("slirp4netns")?);
    command.args([
        "--configure",
        "--mtu=65520",
        "--disable-host-loopback",
        "--enable-seccomp",
        "--cidr",
        SUBNET,
    ]);
    command.args(["--exit-fd=0", "--ready-fd=3", namespace_pid, "tap0"]);
    command
        .fd_mappings(vec![FdMapping { parent_fd: ready_writer.into(), child_fd: 3 }])
        .map_err(io::Error::other)?;
    let mut slirp =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
    drop(command);
    match ready.read(&mut [0])? {
        0 => Err(io::Error::other(format!("slirp4netns ended with {}", slirp.wait()?))),
        _ => Ok(slirp),
    }
}
