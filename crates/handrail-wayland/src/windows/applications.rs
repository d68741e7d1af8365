//! Asks applications, through accessibility, what compositors do not say: when they have caught up, and what is modal.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use handrail_atspi::{Atspi, TreeWindow};
use handrail_desktop::{Deadline, DrainStatus, Layout, Result, Window, WindowKind};
use parking_lot::Mutex;

use super::source::process_start_time;

/// The longest wait for the compositor to list a window that its application has shown, which takes a first frame.
const MAPPING_TIMEOUT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The applications of a desktop whose compositor lists their windows.
pub(super) struct Applications {
    /// Without it, no application can be asked anything.
    pub atspi: Option<Arc<Atspi>>,
    /// The ids of windows that applications have reported. Each is waited for only once.
    awaited: Mutex<HashSet<u64>>,
}

impl Applications {
    /// Creates the means to ask, through this connection.
    pub fn new(atspi: Option<Arc<Atspi>>) -> Self {
        Self { atspi, awaited: Mutex::default() }
    }

    /// Marks as modal the windows that their applications say are.
    pub fn mark_modal_dialogs(&self, layout: &mut Layout) {
        let Some(atspi) = &self.atspi else { return };
        let has_several_windows = |pid: u32| {
            layout
                .windows
                .iter()
                .filter(|window| window.key.pid == pid && window.kind != WindowKind::Shell)
                .count()
                > 1
        };
        if !layout.windows.iter().any(|window| has_several_windows(window.key.pid)) {
            return;
        }
        let reported = atspi.list_windows(has_several_windows);
        let is_modal = |window: &Window| {
            TreeWindow::find_match(&reported, window, layout).is_some_and(|found| found.modal)
        };
        let modal: Vec<bool> = layout.windows.iter().map(is_modal).collect();
        for (window, is_modal) in layout.windows.iter_mut().zip(modal) {
            window.modal |= is_modal;
        }
    }

    /// Waits until an application has handled this many input events, and the compositor lists any window that it has opened.
    ///
    /// `count_listed` asks the compositor how many windows the application has.
    pub fn drain(
        &self,
        pid: u32,
        events: usize,
        deadline: &Deadline,
        count_listed: impl Fn() -> Result<usize>,
    ) -> Result<DrainStatus> {
        let Some(atspi) = &self.atspi else { return Ok(DrainStatus::Unsupported) };
        let status = atspi.ping(pid, events, deadline);
        if status == DrainStatus::Handled {
            let reported = atspi.list_windows(|other| other == pid);
            let mut has_new_window = false;
            for window in &reported {
                has_new_window |= self.awaited.lock().insert(window.id);
            }
            let deadline = deadline.limited_to(MAPPING_TIMEOUT);
            while has_new_window && count_listed()? < reported.len() && deadline.sleep(POLL_INTERVAL) {}
        }
        let has_exited = process_start_time(pid).is_none();
        Ok(if has_exited { DrainStatus::Handled } else { status })
    }
}
