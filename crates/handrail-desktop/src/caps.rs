//! The caps on what one isolated desktop may use, and the count of times that it has hit them.

use handrail_contract::{Reason, Refusal};

/// The bytes in one of the configuration's megabytes.
pub const MEGABYTE: u64 = 1_000_000;

/// The caps that the owner has configured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CapSettings {
    pub memory_megabytes: Option<u32>,
    pub disk_megabytes: Option<u32>,
    pub max_processes: Option<u32>,
    /// In percent of one processor.
    pub cpu_percent: Option<u32>,
}

/// The caps of one desktop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caps {
    /// The desktop's files are kept in memory, and count towards this too. It is 0 for a container with no limit.
    pub memory_bytes: u64,
    /// The size of each of its file systems.
    pub disk_bytes: u64,
    /// Each thread counts as one.
    pub processes: u64,
    /// In percent of one processor.
    pub cpu_percent: u64,
    /// Whether these are the limits of the desktop's own container, which no key of the configuration sets.
    pub of_container: bool,
}

impl CapSettings {
    /// Fills in the defaults for a machine with this much memory and this many processors.
    pub fn resolve(self, machine_bytes: u64, processors: u64) -> Caps {
        let to_bytes = |megabytes: u32| u64::from(megabytes) * MEGABYTE;
        let disk_bytes = self.disk_megabytes.map(to_bytes);
        let usual_memory = (4_096 * MEGABYTE).min(machine_bytes / 2);
        // A large disk would be of no use without the memory that holds it.
        let default_memory = usual_memory.max(disk_bytes.unwrap_or(0) + usual_memory / 2);
        let memory_bytes = self.memory_megabytes.map_or(default_memory, to_bytes);
        Caps {
            memory_bytes,
            disk_bytes: disk_bytes.unwrap_or(memory_bytes / 2),
            processes: self.max_processes.unwrap_or(2_048).into(),
            cpu_percent: self.cpu_percent.map_or((processors * 75).max(100), u64::from),
            of_container: false,
        }
    }
}

/// A cap that makes programs fail. The one on processor time only slows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cap {
    Memory,
    Processes,
    Disk,
}

impl Caps {
    /// Builds the `resource_exhausted` refusal that names one of these caps.
    pub fn refusal(&self, cap: Cap) -> Refusal {
        let [memory_setting, disk_setting] = if self.of_container {
            ["its container's limit", "its volume's size"]
        } else {
            ["memory-megabytes", "disk-megabytes"]
        };
        Reason::ResourceExhausted.because(match cap {
            Cap::Memory if self.memory_bytes == 0 => {
                "a program was ended, because the desktop's pod or machine ran out of memory. Its files count too".into()
            }
            Cap::Memory => format!(
                "a program was ended, because the desktop reached its cap of {} MB of memory ({memory_setting}). Its files count too",
                self.memory_bytes / MEGABYTE
            ),
            Cap::Processes => format!(
                "the desktop reached its cap of {} processes and threads (max-processes), and a program that stays there is ended",
                self.processes
            ),
            Cap::Disk => format!(
                "the desktop's files reached their cap of {} MB ({disk_setting}). Delete some",
                self.disk_bytes / MEGABYTE
            ),
        })
    }
}

/// How often a desktop has hit each of its caps so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CapHits {
    pub caps: Caps,
    pub memory: u64,
    pub processes: u64,
    pub disk: u64,
    pub is_disk_full: bool,
}

impl CapHits {
    /// Returns the refusal for a cap that has been hit since `earlier` was read, if one has.
    pub fn since(&self, earlier: &Self) -> Option<Refusal> {
        let cap = if self.memory > earlier.memory {
            Cap::Memory
        } else if self.processes > earlier.processes {
            Cap::Processes
        } else if self.disk > earlier.disk {
            Cap::Disk
        } else {
            return None;
        };
        Some(self.caps.refusal(cap))
    }

    /// Returns the cap that explains why a program failed, if one does. A disk that was full before it started does too.
    pub fn explain_failure(&self, before: &Self) -> Option<Refusal> {
        self.since(before).or_else(|| self.is_disk_full.then(|| self.caps.refusal(Cap::Disk)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_leave_room_for_the_host_and_follow_what_is_set() {
        let megabytes = |settings: CapSettings, machine: u64| {
            let caps = settings.resolve(machine * MEGABYTE, 2);
            [caps.memory_bytes / MEGABYTE, caps.disk_bytes / MEGABYTE]
        };
        let unset = CapSettings::default();
        assert_eq!(megabytes(unset, 64_000), [4_096, 2_048]);
        assert_eq!(megabytes(unset, 4_000), [2_000, 1_000]);
        assert_eq!(megabytes(CapSettings { memory_megabytes: Some(500), ..unset }, 64_000), [500, 250]);
        assert_eq!(megabytes(CapSettings { disk_megabytes: Some(8_000), ..unset }, 64_000), [10_048, 8_000]);
        assert_eq!([1, 8].map(|processors| unset.resolve(0, processors).cpu_percent), [100, 600]);
    }
}
