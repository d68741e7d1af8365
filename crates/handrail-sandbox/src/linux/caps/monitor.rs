//! Watches one desktop's use of memory, disk and processes from the service, and ends a program that takes it all.

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use handrail_desktop::{CapHits, Caps};
use parking_lot::Mutex;
use procfs::KernelVersion;
use rustix::process::{Signal, pidfd_send_signal};

use super::cgroup::Cgroup;
use crate::linux::confinement::{WRITABLE, can_limit_size};
use crate::linux::pidfd::ends_within;
use crate::linux::processes::{Process, ProcessTable};
use crate::linux::protocol::ResourceLimits;
use crate::linux::root::SandboxRoot;

/// How often the desktop is looked at.
const INTERVAL: Duration = Duration::from_millis(250);
/// How long a killed program gets to give back what it held, before another may be killed.
const RELEASE_TIME: Duration = Duration::from_millis(500);
/// A file system with less room than this counts as full.
pub(crate) const FULL_MARGIN_BYTES: u64 = 64 << 10;
/// A desktop that ends this soon after a program was killed has run out of something too.
pub(crate) const AFTERMATH: Duration = Duration::from_secs(2);

/// Counts how often a desktop hits its caps, and enforces those that it has no cgroup for.
pub(crate) struct CapMonitor(Mutex<State>);

/// What the monitor knows.
#[derive(Default)]
struct State {
    hits: CapHits,
    cgroup: Cgroup,
    /// It is there from when the desktop is ready until it has ended.
    desktop: Option<WatchedDesktop>,
    refused_forks: u64,
    last_kill: Option<Instant>,
}

/// The monitor's hold on a running desktop.
struct WatchedDesktop {
    processes: Arc<ProcessTable>,
    file_systems: Vec<OwnedFd>,
    init_pidfd: Arc<OwnedFd>,
}

impl CapMonitor {
    /// Makes the monitor of a desktop that has not started yet.
    pub fn new(caps: Caps) -> Self {
        Self(Mutex::new(State { hits: CapHits { caps, ..CapHits::default() }, ..State::default() }))
    }

    /// Puts the init process into cgroups. Returns the resource limits that it must set for want of any.
    ///
    /// Those limits lie above the caps, so that the monitor sees a cap being passed, and can say so.
    pub fn confine(&self, init_pid: i32) -> ResourceLimits {
        let caps = self.0.lock().hits.caps;
        let cgroup = super::confine(init_pid, &caps);
        let mut limits = ResourceLimits::default();
        if cgroup.memory.is_none() {
            // This counts memory that is only reserved, as browsers and threads do by the gigabyte.
            limits.data_bytes = Some(2 * caps.memory_bytes + (4 << 30));
        }
        // An older kernel would count all of the user's processes, also those outside.
        if cgroup.pids.is_none()
            && KernelVersion::current().is_ok_and(|it| it >= KernelVersion::new(5, 14, 0))
        {
            limits.processes = Some(caps.processes + caps.processes / 4);
        }
        if !can_limit_size() {
            limits.file_bytes = Some(caps.disk_bytes);
        }
        self.0.lock().cgroup = cgroup;
        limits
    }

    /// Starts the thread that watches a desktop that is ready, until its init process ends.
    pub fn watch(
        self: &Arc<Self>,
        root: &SandboxRoot,
        processes: Arc<ProcessTable>,
        init_pidfd: Arc<OwnedFd>,
    ) -> io::Result<()> {
        let file_systems =
            WRITABLE.iter().map(|folder| root.open_folder(folder)).collect::<io::Result<_>>()?;
        self.0.lock().desktop =
            Some(WatchedDesktop { processes, file_systems, init_pidfd: init_pidfd.clone() });
        let monitor = self.clone();
        handrail_os::threads::spawn(move || {
            while !ends_within(&init_pidfd, INTERVAL) {
                monitor.check();
            }
        })
    }

    /// Looks at the desktop now, and returns how often it has hit its caps.
    pub fn check(&self) -> CapHits {
        let mut state = self.0.lock();
        state.count_oom_kills();
        if let Some(desktop) = state.desktop.take() {
            let file_bytes = state.check_disk(&desktop);
            state.check_processes(&desktop);
            if state.cgroup.memory.is_none() {
                state.check_memory(&desktop, file_bytes);
            }
            state.desktop = Some(desktop);
        }
        state.hits
    }

    /// Lifts the cap on processor time from a desktop that is ending.
    pub fn lift_cpu_cap(&self) {
        self.0.lock().cgroup.lift_cpu_cap();
    }

    /// Lets go of a desktop that has ended, and removes its cgroups. Returns whether a cap is the likely cause of its end.
    pub fn finish(&self) -> bool {
        let mut state = self.0.lock();
        state.count_oom_kills();
        state.desktop = None;
        state.cgroup = Cgroup::default();
        state.last_kill.is_some_and(|time| time.elapsed() < AFTERMATH)
    }
}

impl State {
    /// Whether a program has only just been killed.
    fn awaits_release(&self) -> bool {
        self.last_kill.is_some_and(|time| time.elapsed() < RELEASE_TIME)
    }

    /// Counts the processes that the kernel has killed for lack of memory.
    fn count_oom_kills(&mut self) {
        if let Some(kills) = self.cgroup.oom_kills()
            && kills > self.hits.memory
        {
            self.hits.memory = kills;
            self.last_kill = Some(Instant::now());
        }
    }

    /// Notes whether one of the file systems is full. Returns how many bytes they hold together.
    fn check_disk(&mut self, desktop: &WatchedDesktop) -> u64 {
        let usage = desktop.file_systems.iter().filter_map(|folder| rustix::fs::fstatvfs(folder).ok());
        let used: Vec<u64> = usage.map(|usage| (usage.f_blocks - usage.f_bfree) * usage.f_frsize).collect();
        let is_full = used.iter().any(|bytes| bytes + FULL_MARGIN_BYTES > self.hits.caps.disk_bytes);
        if is_full && !self.hits.is_disk_full {
            self.hits.disk += 1;
        }
        self.hits.is_disk_full = is_full;
        used.iter().sum()
    }

    /// Kills the program that has taken most of the processes, when there are none left. Nothing could run otherwise.
    fn check_processes(&mut self, desktop: &WatchedDesktop) {
        let cap = self.hits.caps.processes;
        let refused_forks = self.cgroup.refused_forks();
        if refused_forks == Some(self.refused_forks) {
            return;
        }
        let processes = desktop.processes.list();
        let total: u64 = processes.iter().map(|process| process.threads).sum();
        match refused_forks {
            Some(count) => self.refused_forks = count,
            None if total <= cap || self.awaits_release() => return,
            None => {}
        }
        self.hits.processes += 1;
        match largest_group(&processes) {
            Some((group, threads)) if threads > cap / 4 && total > cap / 2 => {
                desktop.processes.kill_group(group)
            }
            // No one program is to blame, and the kernel does not hold them back.
            _ if total > 2 * cap => drop(pidfd_send_signal(&desktop.init_pidfd, Signal::KILL)),
            _ => return,
        }
        self.last_kill = Some(Instant::now());
    }

    /// Kills the largest process of any program if the desktop has too much memory, as its cgroup would.
    fn check_memory(&mut self, desktop: &WatchedDesktop, file_bytes: u64) {
        let mut total = file_bytes;
        let mut largest = None;
        for process in desktop.processes.list() {
            let bytes = desktop.processes.private_bytes(process.pid);
            total += bytes;
            if process.is_program() {
                largest = largest.max(Some((bytes, process.pid)));
            }
        }
        if total > self.hits.caps.memory_bytes
            && !self.awaits_release()
            && let Some((_, pid)) = largest
        {
            desktop.processes.signal(pid, Signal::KILL);
            self.hits.memory += 1;
            self.last_kill = Some(Instant::now());
        }
    }
}

/// Returns the program's process group that has the most threads, and how many it has.
fn largest_group(processes: &[Process]) -> Option<(i32, u64)> {
    let mut threads: HashMap<i32, u64> = HashMap::new();
    for process in processes.iter().filter(|process| process.is_program()) {
        *threads.entry(process.group).or_default() += process.threads;
    }
    threads.into_iter().max_by_key(|(_, threads)| *threads)
}
