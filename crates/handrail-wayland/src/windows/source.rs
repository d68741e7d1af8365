//! The interface to a source of windows, and the helpers that its implementations share.

use handrail_desktop::{Deadline, DrainStatus, InputDevices, Layout, Rect, Result, Window};

use crate::capabilities::raw_input_unsupported;
use crate::outputs::MonitorLayout;

/// What has the keyboard focus.
pub(crate) enum KeyboardFocus {
    /// An application's window.
    Window,
    /// A lock screen or a launcher.
    Shell,
    /// Nothing, as far as can be found out.
    Nothing,
}

/// A way to list and manage windows, which depends on the compositor.
pub(crate) trait WindowSource: Send + Sync {
    /// Returns a layout that lacks only the screen's area, and what Handrail itself shows.
    fn list(&self, monitors: &MonitorLayout) -> Result<Layout>;

    /// Returns what has the keyboard focus.
    fn keyboard_focus(&self) -> Result<KeyboardFocus>;

    /// Waits until the application with this pid has handled this many input events.
    fn drain(&self, pid: u32, events: usize, deadline: &Deadline) -> Result<DrainStatus>;

    /// Brings a window to the front, and gives it the focus.
    fn activate(&self, window: &Window) -> Result<()>;

    /// Returns the active window's area on the screen, if that can be found out.
    fn active_frame(&self, _: &MonitorLayout) -> Option<Rect> {
        None
    }

    /// Returns the seats and their input devices, where the compositor lists them.
    fn devices(&self) -> Result<InputDevices> {
        Ok(InputDevices::default())
    }

    /// Moves and resizes a window, where the compositor allows that.
    fn place(&self, _: &Window, _: Rect, _: &MonitorLayout) -> Result<()> {
        Err(raw_input_unsupported())
    }

    /// Asks a window to close, where the compositor allows that.
    fn close(&self, _: &Window) -> Result<()> {
        Err(raw_input_unsupported())
    }
}

/// Returns when a process started, or `None` if it has ended or cannot be inspected.
pub(crate) fn process_start_time(pid: u32) -> Option<u64> {
    match handrail_os::processes::inspect(pid as i32) {
        Ok(Some(process)) => Some(process.started),
        Ok(None) | Err(_) => None,
    }
}

/// Sets the parent of each modal dialog by inference, because nothing reports it.
///
/// The parent is the application's previous modal dialog, or else its only older window. If it has several older
/// windows, the dialog gets no parent, and so blocks them all.
pub(super) fn infer_dialog_parents(oldest_first: &mut [&mut Window]) {
    for index in 0..oldest_first.len() {
        let (older, [window, ..]) = oldest_first.split_at_mut(index) else { continue };
        if !window.modal {
            continue;
        }
        let same_app: Vec<_> = older.iter().filter(|other| other.key.pid == window.key.pid).collect();
        window.parent = match same_app[..] {
            [only] => Some(only.key),
            _ => same_app.iter().rfind(|other| other.modal).map(|dialog| dialog.key),
        };
    }
}
