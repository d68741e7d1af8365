//! Counts how often a desktop hits the limits of its container, which Kubernetes sets and the kernel enforces.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Instant;

use handrail_contract::Reason;
use handrail_desktop::{CapHits, Caps};
use parking_lot::Mutex;

use super::wipe::WRITABLE;
use crate::linux::caps::{AFTERMATH, FULL_MARGIN_BYTES, read_counter};
use crate::linux::root::{SandboxRoot, proc_path};

/// The files of the container's memory limit and of its count of killed processes, in cgroup v2 and in v1.
const MEMORY_FILES: [[&str; 2]; 2] =
    [["memory.max", "memory.events"], ["memory/memory.limit_in_bytes", "memory/memory.oom_control"]];

/// The limits of one desktop's container.
pub(super) struct ContainerLimits {
    root: Arc<SandboxRoot>,
    cgroup: Option<OwnedFd>,
    /// The kernel's count includes the kills on earlier desktops.
    earlier_kills: u64,
    hits: Mutex<CapHits>,
    /// When a new kill was last seen.
    last_kill: Mutex<Option<Instant>>,
}

impl ContainerLimits {
    /// Begins to count, for a desktop that is about to start.
    pub fn new(root: Arc<SandboxRoot>) -> Self {
        let cgroup = root.open_folder("/sys/fs/cgroup").ok();
        let (memory_bytes, earlier_kills) = cgroup.as_ref().and_then(read_memory).unwrap_or_default();
        let hits = CapHits {
            caps: Caps { memory_bytes, of_container: true, ..Caps::default() },
            ..CapHits::default()
        };
        Self { root, cgroup, earlier_kills, hits: Mutex::new(hits), last_kill: Mutex::default() }
    }

    /// Looks at the container now, and returns how often the desktop has hit its limits.
    pub fn check(&self) -> CapHits {
        let mut hits = self.hits.lock();
        if let Some((_, kills)) = self.cgroup.as_ref().and_then(read_memory)
            && kills > self.earlier_kills + hits.memory
        {
            hits.memory = kills - self.earlier_kills;
            *self.last_kill.lock() = Some(Instant::now());
        }
        let full = WRITABLE.iter().find_map(|folder| {
            let usage = rustix::fs::fstatvfs(self.root.open_folder(folder).ok()?).ok()?;
            Some(usage.f_blocks * usage.f_frsize)
                .filter(|_| usage.f_bfree * usage.f_frsize < FULL_MARGIN_BYTES)
        });
        if let Some(bytes) = full.filter(|_| !hits.is_disk_full) {
            hits.caps.disk_bytes = bytes;
            hits.disk += 1;
        }
        hits.is_disk_full = full.is_some();
        *hits
    }

    /// Returns the likely reason why the desktop has just ended by itself.
    pub fn cause_of_end(&self) -> Reason {
        self.check();
        match *self.last_kill.lock() {
            Some(time) if time.elapsed() < AFTERMATH => Reason::ResourceExhausted,
            _ => Reason::CaptureLost,
        }
    }
}

/// Reads a cgroup's limit on memory, and how many processes the kernel has killed for passing it.
fn read_memory(cgroup: &OwnedFd) -> Option<(u64, u64)> {
    let folder = proc_path(cgroup);
    MEMORY_FILES.iter().find_map(|[limit, events]| {
        let limit = std::fs::read_to_string(folder.join(limit)).ok()?.trim().parse().ok()?;
        Some((limit, read_counter(&folder.join(events), "oom_kill")?))
    })
}
