//! Processes that a test started, held by descriptor so that no signal can reach another.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
pub use rustix::process::Signal;
use rustix::process::{Pid, PidfdFlags, pidfd_open, pidfd_send_signal};

use crate::PATIENCE;

#[derive(Debug)]
pub struct Process {
    pub pid: i32,
    pub words: Vec<String>,
    handle: OwnedFd,
}

pub(crate) fn peer_of(socket: &UnixStream) -> Process {
    Process::open(rustix::net::sockopt::socket_peercred(socket).unwrap().pid.as_raw_nonzero().get()).unwrap()
}

pub fn listener_of(socket: &std::path::Path) -> Process {
    peer_of(&UnixStream::connect(socket).unwrap())
}

impl Process {
    pub(crate) fn open(pid: i32) -> Option<Self> {
        let handle = pidfd_open(Pid::from_raw(pid)?, PidfdFlags::empty()).ok()?;
        Some(Self { pid, handle, words: procfs::process::Process::new(pid).ok()?.cmdline().ok()? })
    }

    pub fn of_child(child: &std::process::Child) -> Self {
        Self::open(child.id() as i32).unwrap()
    }

    /// As a session's record names a process.
    pub fn identity(&self) -> serde_json::Value {
        let started = procfs::process::Process::new(self.pid).unwrap().stat().unwrap().starttime;
        serde_json::json!({"boot": procfs::sys::kernel::random::boot_id().unwrap(), "pid": self.pid, "started": started})
    }

    /// Its children, theirs, and so on.
    pub fn descendants(&self) -> Vec<Self> {
        let all: Vec<_> =
            procfs::process::all_processes().unwrap().filter_map(|it| it.ok()?.stat().ok()).collect();
        let mut family = vec![self.pid];
        let mut next = 0;
        while let Some(&parent) = family.get(next) {
            family.extend(all.iter().filter(|stat| stat.ppid == parent).map(|stat| stat.pid));
            next += 1;
        }
        family[1..].iter().filter_map(|pid| Self::open(*pid)).collect()
    }

    /// The one descendant that has `word` at `position` of its command line.
    pub fn descendant(&self, position: usize, word: &str) -> Self {
        let mut found = self.descendants();
        found.retain(|process| {
            process.words.get(position).is_some_and(|it| it.rsplit('/').next() == Some(word))
        });
        assert_eq!(found.len(), 1, "{found:?}");
        found.remove(0)
    }

    pub fn signal(&self, signal: Signal) {
        // One that has ended needs none.
        let _ = pidfd_send_signal(&self.handle, signal);
    }

    pub fn is_gone(&self) -> bool {
        self.ends_within(Duration::ZERO)
    }

    pub fn wait_until_gone(&self) {
        assert!(self.ends_within(PATIENCE), "{self:?} is still running");
    }

    fn ends_within(&self, time: Duration) -> bool {
        poll(&mut [PollFd::new(&self.handle, PollFlags::IN)], Some(&time.try_into().unwrap())).unwrap() == 1
    }
}
