//! The caps on a desktop's memory, disk, processes and processor time.
//!
//! The kernel enforces them through cgroups, where the service may make those, and through the sizes of the desktop's file
//! systems. The monitor counts when they are hit, and stands in for a cgroup that is missing.

mod cgroup;
mod cgroup_v1;
mod monitor;
mod systemd_scope;

use handrail_desktop::{CapSettings, Caps};

pub(crate) use self::cgroup::{Cgroup, read_counter};
pub(crate) use self::monitor::{AFTERMATH, CapMonitor, FULL_MARGIN_BYTES};

/// Fills in the caps that the owner has not set, with the defaults for this machine.
pub(crate) fn for_this_machine(settings: CapSettings) -> Caps {
    let system = rustix::system::sysinfo();
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    settings.resolve(system.totalram as u64 * u64::from(system.mem_unit), processors as u64)
}

/// Puts a process, and all that it starts from now on, under as many of the caps as cgroups can enforce here.
pub(crate) fn confine(pid: i32, caps: &Caps) -> Cgroup {
    if systemd_scope::has_unified_hierarchy() {
        systemd_scope::confine(pid, caps)
    } else {
        cgroup_v1::confine(pid, caps)
    }
}
