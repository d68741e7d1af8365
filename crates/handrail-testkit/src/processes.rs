//! Processes that a test started, held by descriptor so that no signal can reach another.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
pub use rustix::process::Signal;
use rustix::process::{Pid, PidfdFlags, pidfd_open, pidfd_send_signal};
use serde_json::{Value, json};

use crate::waiting::TIMEOUT;

/// A handle on a process. It holds a pidfd, so it never mistakes a later process with the same id for this one.
#[derive(Debug)]
pub struct Process {
    pub pid: i32,
    pub command_line: Vec<String>,
    pidfd: OwnedFd,
}

impl Process {
    /// Opens the process with this id. Returns `None` if it has ended.
    pub(crate) fn open(pid: i32) -> Option<Self> {
        let pidfd = pidfd_open(Pid::from_raw(pid)?, PidfdFlags::empty()).ok()?;
        let command_line = procfs::process::Process::new(pid).ok()?.cmdline().ok()?;
        Some(Self { pid, command_line, pidfd })
    }

    /// Opens a child of this process.
    pub fn from_child(child: &Child) -> Self {
        Self::open(child.id() as i32).unwrap()
    }

    /// Opens the process at the other end of this connection.
    pub(crate) fn from_peer(socket: &UnixStream) -> Self {
        let credentials = rustix::net::sockopt::socket_peercred(socket).unwrap();
        Self::open(credentials.pid.as_raw_nonzero().get()).unwrap()
    }

    /// Opens the process that listens on this Unix socket.
    pub fn from_listener(socket: &Path) -> Self {
        Self::from_peer(&UnixStream::connect(socket).unwrap())
    }

    /// Returns the JSON by which a session's stored record identifies this process.
    pub fn identity(&self) -> Value {
        let started = procfs::process::Process::new(self.pid).unwrap().stat().unwrap().starttime;
        let boot = procfs::sys::kernel::random::boot_id().unwrap();
        json!({"boot": boot, "pid": self.pid, "started": started})
    }

    /// Returns this process's children, their children, and so on.
    pub fn descendants(&self) -> Vec<Self> {
        // A process that ends during the listing is left out.
        let processes = procfs::process::all_processes().unwrap();
        let stats: Vec<_> = processes.filter_map(|process| process.ok()?.stat().ok()).collect();
        let mut family = vec![self.pid];
        let mut next = 0;
        while let Some(&parent) = family.get(next) {
            family.extend(stats.iter().filter(|stat| stat.ppid == parent).map(|stat| stat.pid));
            next += 1;
        }
        family[1..].iter().filter_map(|pid| Self::open(*pid)).collect()
    }

    /// Returns the only descendant whose command line has `word`, or a path that ends in it, at `position`.
    pub fn descendant(&self, position: usize, word: &str) -> Self {
        let mut found = self.descendants();
        found.retain(|process| {
            process
                .command_line
                .get(position)
                .is_some_and(|argument| argument.rsplit('/').next() == Some(word))
        });
        assert_eq!(found.len(), 1, "{found:?}");
        found.remove(0)
    }

    /// Sends the process a signal, unless it has ended.
    pub fn signal(&self, signal: Signal) {
        // This fails for a process that has ended, which needs no signal.
        let _ = pidfd_send_signal(&self.pidfd, signal);
    }

    /// Returns whether the process has ended.
    pub fn is_gone(&self) -> bool {
        self.ends_within(Duration::ZERO)
    }

    /// Waits for the process to end.
    pub fn wait_until_gone(&self) {
        assert!(self.ends_within(TIMEOUT), "{self:?} is still running");
    }

    /// Waits up to this long, and returns whether the process has ended.
    fn ends_within(&self, time: Duration) -> bool {
        let timeout = time.try_into().unwrap();
        poll(&mut [PollFd::new(&self.pidfd, PollFlags::IN)], Some(&timeout)).unwrap() == 1
    }
}
