//! An isolated desktop's access to other machines, through slirp4netns.
//!
//! slirp4netns refuses the host's loopback, but through the host's other addresses it would reach a server that listens
//! on all of them. So the desktop's routes and IPsec policies, which its programs cannot change, prohibit each of those.

use std::fs::File;
use std::io::{self, Read as _, Write as _};
use std::net::Ipv4Addr;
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
use super::root::proc_path;

/// Link-local addresses, where clouds serve the host's credentials, and multicast, which the host's services join.
const ALWAYS_PROHIBITED: [&str; 2] = ["169.254.0.0/16", "224.0.0.0/4"];
/// The networks that are reserved for documentation. The desktop gets one, since it cannot reach a real one of that name.
const SUBNETS: [[u8; 3]; 3] = [[192, 0, 2], [198, 51, 100], [203, 0, 113]];

/// The first three numbers of the addresses in a desktop's own network.
#[derive(Clone, Copy)]
pub(crate) struct Subnet([u8; 3]);

impl Subnet {
    /// Picks a network to which the host has no route of its own.
    pub fn choose() -> Result<Self, Refusal> {
        let routes = host_routes("all").map_err(no_network)?;
        let is_free =
            |[a, b, c]: &[u8; 3]| !routes.iter().any(|route| route.starts_with(&format!("{a}.{b}.{c}.")));
        Ok(Self(SUBNETS.into_iter().find(is_free).unwrap_or(SUBNETS[0])))
    }

    /// Returns the address at which slirp4netns answers for the host's name server.
    pub fn name_server(self) -> Ipv4Addr {
        self.address(3)
    }

    /// Returns the address in it that ends with this number.
    fn address(self, last: u8) -> Ipv4Addr {
        let [a, b, c] = self.0;
        Ipv4Addr::new(a, b, c, last)
    }
}

/// A desktop's network namespace, and the user namespace from which that can be set up. No process inside has that right.
struct Namespaces {
    network: OwnedFd,
    owner: OwnedFd,
}

/// Gives a desktop its network, until its init process ends. Returns the pid of slirp4netns.
pub(crate) fn connect(subnet: Subnet, init_pid: i32, init_pidfd: &Arc<OwnedFd>) -> Result<i32, Refusal> {
    set_up(subnet, init_pid, init_pidfd.clone()).map_err(no_network)
}

/// Builds the refusal for a network that cannot be set up.
fn no_network(error: io::Error) -> Refusal {
    Reason::PrerequisiteMissing.because(format!("the network cannot be set up: {error}")).caused_by(error)
}

/// Prohibits the host's addresses, and then starts slirp4netns and a thread that follows them. Returns its pid.
fn set_up(subnet: Subnet, init_pid: i32, init_pidfd: Arc<OwnedFd>) -> io::Result<i32> {
    let network = OwnedFd::from(File::open(format!("/proc/{init_pid}/ns/net"))?);
    let namespaces = Namespaces { owner: handrail_os::owner_of_namespace(&network)?, network };
    let route_changes = subscribe_to_route_changes()?;
    prohibit_host_addresses(&namespaces)?;
    let mut slirp = start_slirp(subnet, &namespaces)?;
    let slirp_pid = slirp.id() as i32;
    std::thread::spawn(move || {
        // If a new address cannot be prohibited, the desktop loses its network.
        if let Err(error) = follow_host_addresses(&route_changes, &init_pidfd, &namespaces) {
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
    namespaces: &Namespaces,
) -> io::Result<()> {
    while wait_until_readable(route_changes, init_pidfd) {
        rustix::net::recv(route_changes, &mut [0; 64], RecvFlags::empty())?;
        prohibit_host_addresses(namespaces)?;
    }
    Ok(())
}

/// Finds a program that the network needs, or says how to install it.
fn require_program(name: &str) -> io::Result<PathBuf> {
    find_program(name).ok_or_else(|| {
        let install =
            super::packages::install_command(prerequisites::NETWORK.iter().map(|needed| needed.package));
        io::Error::other(format!("{name} is missing: {install}"))
    })
}

/// Opens a netlink socket that becomes readable whenever the host's IPv4 routes change.
fn subscribe_to_route_changes() -> io::Result<OwnedFd> {
    let socket =
        rustix::net::socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    rustix::net::bind(&socket, &SocketAddrNetlink::new(0, libc::RTMGRP_IPV4_ROUTE as u32))?;
    Ok(socket)
}

/// Lists the destinations of the host's IPv4 routes in this table.
fn host_routes(table: &str) -> io::Result<Vec<String>> {
    /// One route in the output of `ip -json route`.
    #[derive(Deserialize)]
    struct Route {
        dst: String,
    }
    let listing =
        run(Command::new(require_program("ip")?).args(["-4", "-json", "route", "show", "table", table]), "")?;
    let routes: Vec<Route> = serde_json::from_slice(&listing)?;
    Ok(routes.into_iter().map(|route| route.dst).collect())
}

/// Blocks every address that the host has now, in a desktop's network namespace.
fn prohibit_host_addresses(namespaces: &Namespaces) -> io::Result<()> {
    let routes = host_routes("local")?;
    let host_ranges = routes.iter().map(String::as_str).filter(|range| !range.starts_with("127."));
    // A socket that names its interface gets past a route, and not past a policy.
    let prohibit = |range| {
        format!("xfrm policy update dst {range} dir out action block\nroute replace prohibit {range}\n")
    };
    let batch: String = host_ranges.chain(ALWAYS_PROHIBITED).map(prohibit).collect();
    let mut inside = Command::new(require_program("nsenter")?);
    inside.arg(format!("--user={}", proc_path(&namespaces.owner).display()));
    inside.arg(format!("--net={}", proc_path(&namespaces.network).display()));
    inside.arg("--preserve-credentials").arg(require_program("ip")?).args(["-batch", "-"]);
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

/// Starts slirp4netns for a desktop's namespace, and waits until it is ready.
///
/// It exits when its standard input closes, and so with the service.
fn start_slirp(subnet: Subnet, namespaces: &Namespaces) -> io::Result<Child> {
    prerequisites::check_tun_device().map_err(io::Error::other)?;
    let (mut ready, ready_writer) = io::pipe()?;
    let mut command = Command::new(require_program("slirp4netns")?);
    command.args(["--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp"]);
    command.args(["--cidr", &format!("{}/24", subnet.address(0)), "--exit-fd=0", "--ready-fd=3"]);
    command.args(["--netns-type=path", "--userns-path"]).arg(proc_path(&namespaces.owner));
    command.arg(proc_path(&namespaces.network)).arg("tap0");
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
