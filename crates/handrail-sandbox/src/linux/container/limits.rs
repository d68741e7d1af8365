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
        let full_bytes = self.size_of_full_volume();
        if let Some(bytes) = full_bytes
            && !hits.is_disk_full
        {
            hits.caps.disk_bytes = bytes;
            hits.disk += 1;
        }
        hits.is_disk_full = full_bytes.is_some();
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

    /// Returns the size in bytes of a writable volume that is full, if one is.
    fn size_of_full_volume(&self) -> Option<u64> {
        for folder in WRITABLE {
            if let Ok(folder) = self.root.open_folder(folder)
                && let Ok(usage) = rustix::fs::fstatvfs(folder)
                && usage.f_bfree * usage.f_frsize < FULL_MARGIN_BYTES
            {
                return Some(usage.f_blocks * usage.f_frsize);
            }
        }
        None
    }
}

/// Reads a cgroup's limit on memory, or 0 if it has none, and how many of its processes the kernel has killed for memory.
fn read_memory(cgroup: &OwnedFd) -> Option<(u64, u64)> {
    let folder = proc_path(cgroup);
    MEMORY_FILES.iter().find_map(|[limit, events]| {
        let kills = read_counter(&folder.join(events), "oom_kill")?;
        let limit = std::fs::read_to_string(folder.join(limit)).ok()?;
        // For no limit, cgroup v2 has the word "max", and v1 has a number near 2^63.
        match limit.trim().parse() {
            Ok(bytes) if bytes < 1 << 62 => Some((bytes, kills)),
            _ => Some((0, kills)),
        }
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn kills_are_counted_with_and_without_a_limit_in_both_versions_of_cgroups() {
        let [v2, v1] = MEMORY_FILES;
        let cases = [
            (v2, "1048576\n", 1 << 20),
            (v2, "max\n", 0),
            (v1, "1048576\n", 1 << 20),
            (v1, "9223372036854771712\n", 0),
        ];
        for ([limit_file, events_file], limit, bytes) in cases {
            let folder = tempfile::tempdir().unwrap();
            fs::create_dir(folder.path().join("memory")).unwrap();
            fs::write(folder.path().join(limit_file), limit).unwrap();
            fs::write(folder.path().join(events_file), "oom_kill_disable 0\noom_kill 3\n").unwrap();
            let cgroup = fs::File::open(folder.path()).unwrap().into();
            assert_eq!(read_memory(&cgroup), Some((bytes, 3)), "{limit_file}: {limit}");
        }
    }
}
