//! Process 1 of a desktop's container. It starts each desktop's init process, and leaves nothing of it for the next.
//!
//! The desktop's programs run as the same user. They cannot signal process 1, which has no handlers, and they cannot
//! trace it or open its descriptors, because it is not dumpable.

use std::io;
use std::os::fd::{AsFd as _, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use handrail_desktop::Deadline;
use handrail_os::json_lines;
use rustix::fs::Mode;
use rustix::io::Errno;
use rustix::process::{DumpableBehavior, Pid, PidfdFlags, Signal, WaitOptions};

use super::protocol::{self, SupervisorMessage, SupervisorRequest};
use super::{SOCKET_VARIABLE, socket_path, wipe};
use crate::linux::paths::{HOME, USER_ID};
use crate::linux::pidfd::wait_until_readable;
use crate::linux::processes::ProcessTable;
use crate::linux::root::PATH_ONLY;
use crate::linux::{descriptors, init, init_channel};

/// How long to wait for the service. The supervisor ignores SIGTERM, so without an end it would hold up its pod's.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_INTERVAL: Duration = Duration::from_millis(100);

/// Serves desktops until the service has gone. The kernel then ends whatever is left in the container.
///
/// The error is a sentence for the container's log.
pub fn supervise() -> Result<(), String> {
    let path = socket_path().ok_or_else(|| format!("{SOCKET_VARIABLE} must name a socket"))?;
    // Anywhere else, killing every process and emptying the home folder would be a disaster.
    if !rustix::process::getpid().is_init() || rustix::process::getuid().as_raw() != USER_ID {
        return Err(format!("this must be process 1 of a container of its own, and run as user {USER_ID}"));
    }
    wipe::check_mounts()?;
    serve(&path).map_err(|error| format!("the desktop's container must restart: {error}"))
}

/// Connects to the service, and runs the desktops that it asks for.
fn serve(path: &Path) -> io::Result<()> {
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let attributes = own_attributes()?;
    let service = connect(path)?;
    let root = rustix::fs::open("/", PATH_ONLY, Mode::empty())?;
    loop {
        kill_all()?;
        wipe::remove_everything()?;
        if own_attributes()? != attributes {
            return Err(io::Error::other("a program has changed this process's limits or priority"));
        }
        let (outside, inside) = init_channel::socket_pair()?;
        json_lines::write(&service, &SupervisorMessage::Clean)?;
        descriptors::send(&service, &[root.as_fd(), outside.as_fd()])?;
        drop(outside);
        let Some(variables) = wait_for_start(&service)? else { return Ok(()) };
        if !serve_desktop(&service, &start_init(variables, inside)?)? {
            return Ok(());
        }
    }
}

/// Connects to the service's socket, which may not be there yet.
fn connect(path: &Path) -> io::Result<UnixStream> {
    let deadline = Deadline::after(CONNECT_TIMEOUT);
    loop {
        match UnixStream::connect(path) {
            Err(_) if deadline.sleep(CONNECT_INTERVAL) => {}
            Err(error) => {
                return Err(io::Error::other(format!("no worker listens at {}: {error}", path.display())));
            }
            connected => return connected,
        }
    }
}

/// Waits for the request to start a desktop, and returns its variables. Returns `None` if the service has gone.
fn wait_for_start(service: &UnixStream) -> io::Result<Option<Vec<(String, String)>>> {
    while let Some(request) = protocol::read(service)? {
        if let SupervisorRequest::Start(variables) = request {
            return Ok(Some(variables));
        }
    }
    Ok(None)
}

/// Starts the init process. What it prints may come from the desktop's programs, and so stays out of the pod's log.
fn start_init(variables: Vec<(String, String)>, channel: UnixStream) -> io::Result<Child> {
    let mut command = Command::new(handrail_os::installation::path());
    command.arg(init::COMMAND).env_clear().envs(variables).current_dir(HOME);
    command.stdin(OwnedFd::from(channel)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// Serves one desktop until its init process ends or the service ends it. Returns false if the service has gone.
fn serve_desktop(service: &UnixStream, init: &Child) -> io::Result<bool> {
    let init_pidfd = rustix::process::pidfd_open(Pid::from_child(init), PidfdFlags::empty())?;
    let processes = ProcessTable(rustix::fs::open("/proc", PATH_ONLY, Mode::empty())?);
    while wait_until_readable(service, &init_pidfd) {
        match protocol::read(service)? {
            Some(SupervisorRequest::Kill(group)) => {
                processes.kill_group(group);
                json_lines::write(service, &SupervisorMessage::Killed)?;
            }
            Some(SupervisorRequest::Start(_) | SupervisorRequest::End) => break,
            None => return Ok(false),
        }
    }
    Ok(true)
}

/// Kills every other process in the container, and waits until those that descend from this one are gone.
fn kill_all() -> io::Result<()> {
    // Process 1's group is -1 to the kernel, which stands for all processes. No fork can slip past that.
    match rustix::process::kill_process_group(Pid::INIT, Signal::KILL) {
        Ok(()) | Err(Errno::SRCH) => {}
        Err(error) => return Err(error.into()),
    }
    loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(Errno::CHILD) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}

/// Returns what another process of this user can change about this one, and the next desktop would inherit.
fn own_attributes() -> io::Result<String> {
    let stat = procfs::process::Process::myself().and_then(|own| own.stat()).map_err(io::Error::other)?;
    let limits = std::fs::read_to_string("/proc/self/limits")?;
    Ok(format!("{} {:?} {limits}", stat.nice, stat.policy))
}
