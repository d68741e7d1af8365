//! Processes by identity: boot, pid and start time. Never by name.

use std::time::Duration;

use handrail_core::ProcessIdentity;
use handrail_desktop::Deadline;
use handrail_os::processes::{self, boot, inspect};

/// They are not our children, so there is no event to wait for.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// `None` if the process has already ended.
pub(crate) fn identify(pid: i32) -> Option<ProcessIdentity> {
    Some(ProcessIdentity { boot: boot()?, pid, started: inspect(pid).ok()??.started })
}

/// Waits for processes that may still be on their way out.
pub(crate) fn all_gone(processes: &[ProcessIdentity], deadline: &Deadline) -> bool {
    while !processes.iter().all(is_gone) {
        if !deadline.sleep(POLL_INTERVAL) {
            return false;
        }
    }
    true
}

/// A failed inspection is not absence.
fn is_gone(process: &ProcessIdentity) -> bool {
    boot().is_some_and(|boot| boot != process.boot)
        || inspect(process.pid).is_ok_and(|found| found.is_none_or(|it| it.started != process.started))
}

/// Signals the process only if it is still the one on record.
pub(crate) fn kill(process: &ProcessIdentity) {
    if boot().as_ref() == Some(&process.boot) {
        processes::kill(process.pid, process.started);
    }
}

/// A process and those that started it, each with its name. Windows' shell starts nearly everything, and runs no agent.
pub(crate) fn lineage(pid: i32) -> Vec<(u32, String)> {
    let is_shell = |name: &str| cfg!(windows) && name.eq_ignore_ascii_case("explorer");
    processes::lineage(pid)
        .into_iter()
        .take_while(|it| !is_shell(&it.name))
        .map(|it| (it.pid as u32, it.name))
        .collect()
}

/// The two ends of a TCP connection to the service.
#[derive(Clone, Copy, Debug)]
pub struct TcpEndpoints {
    pub theirs: std::net::SocketAddr,
    pub ours: std::net::SocketAddr,
}

impl TcpEndpoints {
    /// Whether the other end is a program of this user's, on this machine.
    pub fn is_own_user(self) -> bool {
        handrail_os::tcp_peer(self.theirs, self.ours).is_some_and(|peer| peer.is_own_user)
    }

    /// The process at the other end, if it is on this machine and can be inspected.
    pub(crate) fn their_pid(self) -> Option<i32> {
        handrail_os::tcp_peer(self.theirs, self.ours)?.pid
    }
}
