//! Inspects and ends processes, which are identified by pid and start time, and never by name.

pub use crate::system::{boot_id, inspect, kill};
pub use crate::types::ProcessInfo;

/// The most processes that a lineage lists.
const MAX_LINEAGE: usize = 64;

/// Lists a process, its parent, its parent's parent and so on, up to the first that cannot be inspected.
///
/// On Windows it stops before the shell, which starts nearly everything and runs no agent.
pub fn lineage(pid: i32) -> Vec<ProcessInfo> {
    std::iter::successors(inspect(pid).ok().flatten(), find_parent)
        .take(MAX_LINEAGE)
        .take_while(|process| !is_windows_shell(process))
        .collect()
}

/// Returns the process that started `child`, if it still runs and can be inspected.
fn find_parent(child: &ProcessInfo) -> Option<ProcessInfo> {
    let parent = inspect(child.parent).ok().flatten()?;
    // A parent that has ended may have left its pid to a younger process.
    let is_older = child.started == 0 || parent.started <= child.started;
    if parent.pid != child.pid && is_older { Some(parent) } else { None }
}

/// Whether this is Explorer, the shell of Windows.
fn is_windows_shell(process: &ProcessInfo) -> bool {
    cfg!(windows) && process.name.eq_ignore_ascii_case("explorer")
}
