//! Other processes, known by identity: boot, pid and start time. They are never known by name.

use std::net::SocketAddr;
use std::time::Duration;

use handrail_core::ProcessIdentity;
use handrail_desktop::Deadline;
use handrail_os::processes::{self, boot_id, inspect};

/// How long to wait for processes that die with their service, which they do not do in the same instant.
pub(crate) const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// How often to look for a process. It is not our child, so there is no event to wait for.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Returns the identity of the process that has this pid now, or `None` if it has ended.
pub(crate) fn identify(pid: i32) -> Option<ProcessIdentity> {
    let process = inspect(pid).ok()??;
    Some(ProcessIdentity { boot: boot_id()?, pid, started: process.started })
}

/// Waits for all of these processes to end. Returns false if the deadline came first.
pub(crate) fn wait_until_gone(processes: &[ProcessIdentity], deadline: &Deadline) -> bool {
    while !processes.iter().all(is_gone) {
        if !deadline.sleep(POLL_INTERVAL) {
            return false;
        }
    }
    true
}

/// Whether the process has certainly ended. One that cannot be inspected has not.
fn is_gone(process: &ProcessIdentity) -> bool {
    if boot_id().is_some_and(|boot| boot != process.boot) {
        return true;
    }
    match inspect(process.pid) {
        Ok(Some(running)) => running.started != process.started,
        Ok(None) => true,
        Err(_) => false,
    }
}

/// Kills the process, if its pid still belongs to it.
pub(crate) fn kill(process: &ProcessIdentity) {
    if boot_id().as_ref() == Some(&process.boot) {
        processes::kill(process.pid, process.started);
    }
}

/// The two ends of a TCP connection to the service.
#[derive(Clone, Copy, Debug)]
pub struct TcpEndpoints {
    pub theirs: SocketAddr,
    pub ours: SocketAddr,
}

impl TcpEndpoints {
    /// Whether the other end is a program of this user's, on this machine.
    pub fn is_own_user(self) -> bool {
        handrail_os::tcp_peer(self.theirs, self.ours).is_some_and(|peer| peer.is_own_user)
    }

    /// Returns the pid of the other end, if it is on this machine and can be inspected.
    pub(crate) fn their_pid(self) -> Option<i32> {
        handrail_os::tcp_peer(self.theirs, self.ours)?.pid
    }
}
