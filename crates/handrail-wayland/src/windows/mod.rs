//! Which windows there are. Wayland's own protocols tell a program nothing of another's.

mod ipc;
mod sway;
mod toplevels;
mod trees;

use handrail_desktop::{Deadline, DrainStatus, InputDevices, Layout, Rect, Result, Window};

pub(crate) use self::ipc::Ipc;
pub(crate) use self::sway::SwayWindows;
pub(crate) use self::trees::TreeWindows;

/// Who has the keyboard.
pub(crate) enum Keyboard {
    Window,
    /// A lock screen or a launcher.
    Shell,
    /// As far as can be told.
    NoOne,
}

pub(crate) trait Windows: Send + Sync {
    /// Gives the windows and the active one. `scale` is screen pixels for each logical unit.
    fn list(&self, scale: f64) -> Result<Layout>;

    fn keyboard(&self) -> Result<Keyboard>;

    /// Waits until the application has got through so many events.
    fn drain(&self, pid: u32, events: usize, deadline: &Deadline) -> Result<DrainStatus>;

    fn activate(&self, window: &Window) -> Result<()>;

    fn active_frame(&self, _scale: f64) -> Option<Rect> {
        None
    }

    fn devices(&self) -> Result<InputDevices> {
        Ok(InputDevices::default())
    }

    fn place(&self, _: &Window, _: Rect) -> Result<()> {
        Err(crate::input::no_raw_input())
    }

    fn close(&self, _: &Window) -> Result<()> {
        Err(crate::input::no_raw_input())
    }
}

pub(crate) fn started(pid: u32) -> Option<u64> {
    Some(handrail_os::processes::inspect(pid as i32).ok()??.started)
}

/// Nothing names a dialog's parent. It is the modal dialog before it, or else the application's one other window.
/// With several, it has none, and so blocks them all.
fn find_parents(oldest_first: &mut [&mut Window]) {
    for index in 0..oldest_first.len() {
        let (older, [dialog, ..]) = oldest_first.split_at_mut(index) else { continue };
        let own: Vec<_> = older.iter().filter(|it| it.key.pid == dialog.key.pid && dialog.modal).collect();
        let only = own.first().filter(|_| own.len() == 1);
        dialog.parent = own.iter().rfind(|it| it.modal).or(only).map(|it| it.key);
    }
}
