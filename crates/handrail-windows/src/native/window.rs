//! Safe calls on one window. Windows checks every handle, so one that has gone gives an empty answer.

use std::time::Duration;

use handrail_desktop::{Deadline, DrainStatus, Point, Rect, Surface, WindowKey};
use windows::Win32::Foundation::{HWND, LPARAM, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Dwm::{
    DWMWA_CLOAKED, DWMWA_EXTENDED_FRAME_BOUNDS, DWMWINDOWATTRIBUTE, DwmGetWindowAttribute,
};
use windows::Win32::Graphics::Gdi::ClientToScreen;
use windows::Win32::UI::Input::KeyboardAndMouse::IsWindowEnabled;
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::kinds::{Kind, kind_of};

/// A ping that is under way cannot be taken back, and a Stop waits for it.
const LONGEST_PING: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hwnd(pub u64);

pub(crate) fn rect_of(RECT { left, top, right, bottom }: RECT) -> Rect {
    Rect::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
}

impl Hwnd {
    pub fn of(raw: HWND) -> Option<Self> {
        (!raw.is_invalid()).then_some(Self(raw.0 as u64))
    }

    pub fn raw(self) -> HWND {
        HWND(self.0 as _)
    }

    pub fn foreground() -> Option<Self> {
        // SAFETY: it takes nothing.
        Self::of(unsafe { GetForegroundWindow() })
    }

    /// The top-level window that a click there would reach.
    pub fn at(Point { x, y }: Point) -> Option<Self> {
        // SAFETY: it takes only numbers.
        Self::of(unsafe { WindowFromPoint(POINT { x, y }) })?.related(GA_ROOT)
    }

    /// Unless the handle has since gone to another process's window.
    pub fn with_key(key: WindowKey) -> Option<Self> {
        Some(Self(key.handle)).filter(|window| window.key() == Some(key))
    }

    pub fn key(self) -> Option<WindowKey> {
        let (_, pid) = self.thread_and_process();
        // Some of the system's processes cannot be inspected. Their windows are guarded.
        let started = handrail_os::processes::inspect(pid as i32).ok().flatten().map_or(0, |it| it.started);
        (pid != 0).then_some(WindowKey { handle: self.0, pid, started })
    }

    pub fn thread_and_process(self) -> (u32, u32) {
        let mut pid = 0;
        // SAFETY: it writes only the pid.
        (unsafe { GetWindowThreadProcessId(self.raw(), Some(&mut pid)) }, pid)
    }

    /// The pid of the program that it shows. One process of the system's owns the frames of all Store apps.
    pub fn program(self) -> u32 {
        // SAFETY: it takes only a handle and a constant.
        let inside = unsafe {
            FindWindowExW(Some(self.raw()), None, windows::core::w!("Windows.UI.Core.CoreWindow"), None)
        };
        inside.ok().and_then(Self::of).unwrap_or(self).thread_and_process().1
    }

    pub fn related(self, how: GET_ANCESTOR_FLAGS) -> Option<Self> {
        // SAFETY: it takes only a handle.
        Self::of(unsafe { GetAncestor(self.raw(), how) })
    }

    pub fn owner(self) -> Option<Self> {
        // SAFETY: it takes only a handle.
        Self::of(unsafe { GetWindow(self.raw(), GW_OWNER) }.ok()?)
    }

    pub fn class(self) -> String {
        let mut name = [0; 256];
        // SAFETY: it writes within the slice.
        let length = unsafe { GetClassNameW(self.raw(), &mut name) };
        String::from_utf16_lossy(&name[..length as usize])
    }

    /// It sends no message, so a hung program cannot keep it waiting.
    pub fn title(self) -> String {
        let mut title = [0; 1_024];
        // SAFETY: it writes within the slice.
        let length = unsafe { InternalGetWindowText(self.raw(), &mut title) };
        String::from_utf16_lossy(&title[..length as usize])
    }

    pub fn number(self, which: WINDOW_LONG_PTR_INDEX) -> u32 {
        // SAFETY: it takes only a handle.
        unsafe { GetWindowLongW(self.raw(), which) as u32 }
    }

    pub fn kind(self) -> Kind {
        kind_of(&self.class(), self.number(GWL_STYLE), self.number(GWL_EXSTYLE))
    }

    /// One on another virtual desktop, or a suspended app's, is visible by its style, but cloaked.
    pub fn is_shown(self) -> bool {
        self.number(GWL_STYLE) & WS_VISIBLE.0 != 0
            && self.compositor_says::<u32>(DWMWA_CLOAKED).unwrap_or(0) == 0
    }

    pub fn is_minimized(self) -> bool {
        self.number(GWL_STYLE) & WS_MINIMIZE.0 != 0
    }

    pub fn is_enabled(self) -> bool {
        // SAFETY: it takes only a handle.
        unsafe { IsWindowEnabled(self.raw()) }.as_bool()
    }

    /// With the invisible borders that it is resized by.
    pub fn outline(self) -> Rect {
        let mut outline = RECT::default();
        // SAFETY: it writes only the rectangle.
        let _ = unsafe { GetWindowRect(self.raw(), &mut outline) };
        rect_of(outline)
    }

    pub fn surface(self) -> Surface {
        let drawn =
            self.compositor_says(DWMWA_EXTENDED_FRAME_BOUNDS).map(rect_of).filter(|it| !it.is_empty());
        Surface { handle: self.0, frame: drawn.unwrap_or_else(|| self.outline()) }
    }

    pub fn content(self) -> Rect {
        let (mut inside, mut corner) = (RECT::default(), POINT::default());
        // SAFETY: each writes only what it is given.
        let _ = unsafe { (GetClientRect(self.raw(), &mut inside), ClientToScreen(self.raw(), &mut corner)) };
        Rect { x: corner.x, y: corner.y, ..rect_of(inside) }
    }

    /// `None` if it did not answer in time, though it may yet act on the message.
    ///
    /// # Safety
    /// `words` are what `message` takes, and what they point to lives through the call.
    pub unsafe fn send(self, message: u32, words: (usize, isize), time: Duration) -> Option<usize> {
        let (mut answer, time) = (0, time.as_millis().max(1) as u32);
        // SAFETY: the caller's.
        let sent = unsafe {
            SendMessageTimeoutW(
                self.raw(),
                message,
                WPARAM(words.0),
                LPARAM(words.1),
                SMTO_NORMAL,
                time,
                Some(&mut answer),
            )
        };
        (sent.0 != 0).then_some(answer)
    }

    /// Whether its thread takes messages. That says little of its input, which a sent message overtakes.
    pub fn ping(self, deadline: &Deadline) -> DrainStatus {
        loop {
            let began = std::time::Instant::now();
            // SAFETY: this message takes nothing.
            if unsafe { self.send(WM_NULL, (0, 0), LONGEST_PING) }.is_some()
                || self.thread_and_process().0 == 0
            {
                return DrainStatus::Handled;
            }
            // Only a time-out takes that long. An elevated program's window refuses at once.
            if began.elapsed() < LONGEST_PING / 2 {
                return DrainStatus::Unsupported;
            }
            if deadline.has_expired() {
                return DrainStatus::Pending;
            }
        }
    }

    fn compositor_says<T: Default>(self, attribute: DWMWINDOWATTRIBUTE) -> Option<T> {
        let mut value = T::default();
        // SAFETY: it writes no more than the size that is given, and both attributes are plain numbers.
        unsafe {
            DwmGetWindowAttribute(self.raw(), attribute, (&raw mut value).cast(), size_of::<T>() as u32)
        }
        .ok()?;
        Some(value)
    }
}
