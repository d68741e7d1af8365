//! A desktop's cgroups, of either version, once they have been made.

use std::fs;
use std::path::{Path, PathBuf};

/// The folder of each controller whose cap is in force.
#[derive(Debug, Default)]
pub(crate) struct Cgroup {
    /// Whether they are of version 2. They are then all one folder, which systemd removes.
    pub is_unified: bool,
    pub memory: Option<PathBuf>,
    pub pids: Option<PathBuf>,
    pub cpu: Option<PathBuf>,
}

impl Cgroup {
    /// Returns how many processes the kernel has killed for lack of memory.
    pub fn oom_kills(&self) -> Option<u64> {
        let file = if self.is_unified { "memory.events" } else { "memory.oom_control" };
        read_counter(&self.memory.as_ref()?.join(file), "oom_kill")
    }

    /// Returns how many new processes and threads the kernel has refused.
    pub fn refused_forks(&self) -> Option<u64> {
        read_counter(&self.pids.as_ref()?.join("pids.events"), "max")
    }

    /// Lifts the cap on processor time, so that processes that have been killed can exit at once.
    pub fn lift_cpu_cap(&self) {
        let Some(folder) = &self.cpu else { return };
        let (file, unlimited) = if self.is_unified { ("cpu.max", "max") } else { ("cpu.cfs_quota_us", "-1") };
        // They exit under the cap too.
        let _ = fs::write(folder.join(file), unlimited);
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        if self.is_unified {
            return;
        }
        for folder in [&self.memory, &self.pids, &self.cpu].into_iter().flatten() {
            // One that still has processes is removed when a later desktop starts.
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Reads the line `NAME NUMBER` of one of a cgroup's files.
pub(crate) fn read_counter(file: &Path, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
}
