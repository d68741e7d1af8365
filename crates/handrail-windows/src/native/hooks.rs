//! Hears all input through low-level hooks. They run on the thread that set them, while it waits for messages.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use handrail_desktop::{InputSource, KeyCode, Point, RawInputEvent};
use windows::Win32::Foundation::{LPARAM, LRESULT, WPARAM};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::System::SystemInformation::GetTickCount;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::Owned;

use super::OUR_TAG;
use super::input::{are_buttons_swapped, is_down};
use super::window::Hwnd;

/// Input that is this much newer than what the hooks last heard has passed them by.
const UNHEARD_MS: i32 = 1_000;

pub(crate) const CHECK_MS: u32 = 100;
/// A little under the 300 ms that Windows gives a hook by default.
const SYSTEM_PATIENCE_MS: u32 = 180;
/// UI Automation takes the foreground by pressing a hot key on one of these codes. It bears no tag.
const FOCUS_KEYS: std::ops::Range<u32> = 0xb9..0xc3;

/// While [`super::uia::focus`] runs.
pub(crate) static IS_FOCUSING: AtomicBool = AtomicBool::new(false);

pub(crate) enum Report {
    /// With the virtual key that went down, if one did.
    Input(InputSource, RawInputEvent, Option<KeyCode>),
    InputMonitoringLost,
    PanelLost,
}

struct Ear {
    reports: mpsc::Sender<Report>,
    last_heard: u32,
}

thread_local!(static EAR: RefCell<Option<Ear>> = RefCell::default());

pub(crate) struct Hooks {
    _both: [Owned<HHOOK>; 2],
    last_checked: u32,
}

fn ticks() -> u32 {
    // SAFETY: it takes nothing.
    unsafe { GetTickCount() }
}

/// Windows removes a hook that is slow, so nothing here waits.
pub(crate) fn report(report: Report) {
    EAR.with_borrow_mut(|ear| {
        ear.as_mut().map(|ear| {
            ear.last_heard = ticks();
            ear.reports.send(report)
        })
    });
}

impl Hooks {
    pub fn set(reports: mpsc::Sender<Report>) -> windows::core::Result<Self> {
        EAR.set(Some(Ear { reports, last_heard: ticks() }));
        Self::install()
    }

    fn install() -> windows::core::Result<Self> {
        // SAFETY: each procedure has the type that its hook calls, and the hooks are ours to remove.
        unsafe {
            let module = Some(GetModuleHandleW(None)?.into());
            let keyboard = Owned::new(SetWindowsHookExW(WH_KEYBOARD_LL, Some(on_key), module, 0)?);
            Ok(Self {
                last_checked: ticks(),
                _both: [keyboard, Owned::new(SetWindowsHookExW(WH_MOUSE_LL, Some(on_mouse), module, 0)?)],
            })
        }
    }

    /// Windows tells no one that it has removed a hook, and passes none what goes to an elevated window. Either shows
    /// as input that was not heard.
    pub fn check(&mut self) -> windows::core::Result<()> {
        let mut last = LASTINPUTINFO { cbSize: size_of::<LASTINPUTINFO>() as u32, dwTime: 0 };
        // SAFETY: `cbSize` is its size.
        unsafe { GetLastInputInfo(&mut last) }.ok()?;
        let last_heard = EAR.with_borrow(|ear| ear.as_ref().map_or(0, |ear| ear.last_heard));
        if last.dwTime.wrapping_sub(last_heard) as i32 > UNHEARD_MS && super::has_input_desktop() {
            report(Report::InputMonitoringLost);
            *self = Self::install()?;
        }
        // A stall may have cost one hook, whose silence the other would hide.
        if ticks().wrapping_sub(std::mem::replace(&mut self.last_checked, ticks()))
            > CHECK_MS + SYSTEM_PATIENCE_MS
        {
            *self = Self::install()?;
        }
        Ok(())
    }
}

fn hand_of(is_injected: bool, tag: usize) -> InputSource {
    match (is_injected, tag) {
        (false, _) => InputSource::Person,
        (true, OUR_TAG) => InputSource::Ours,
        (true, _) => InputSource::Program,
    }
}

unsafe extern "system" fn on_key(code: i32, message: WPARAM, details: LPARAM) -> LRESULT {
    if code == HC_ACTION as i32 {
        // SAFETY: with this code, that is what it points to.
        let key = unsafe { *(details.0 as *const KBDLLHOOKSTRUCT) };
        let pressed = (!key.flags.contains(LLKHF_UP)).then_some(key.vkCode as KeyCode);
        let completes_stop_shortcut =
            pressed == Some(VK_END.0) && is_down(VK_CONTROL.0) && is_down(VK_MENU.0);
        let surface = Hwnd::foreground().map_or(0, |window| window.0);
        let heard =
            pressed.map_or(RawInputEvent::Other, |_| RawInputEvent::Key { surface, completes_stop_shortcut });
        let is_for_us = FOCUS_KEYS.contains(&key.vkCode) && IS_FOCUSING.load(Ordering::Relaxed);
        let hand =
            hand_of(key.flags.contains(LLKHF_INJECTED), if is_for_us { OUR_TAG } else { key.dwExtraInfo });
        report(Report::Input(hand, heard, pressed));
    }
    // SAFETY: it passes on what it was given.
    unsafe { CallNextHookEx(None, code, message, details) }
}

unsafe extern "system" fn on_mouse(code: i32, message: WPARAM, details: LPARAM) -> LRESULT {
    if code == HC_ACTION as i32 {
        // SAFETY: with this code, that is what it points to.
        let mouse = unsafe { *(details.0 as *const MSLLHOOKSTRUCT) };
        let (at, message) = (Point { x: mouse.pt.x, y: mouse.pt.y }, message.0 as u32);
        let pressed = match (message, are_buttons_swapped()) {
            (WM_LBUTTONDOWN, false) | (WM_RBUTTONDOWN, true) => Some(VK_LBUTTON.0),
            (WM_LBUTTONDOWN, true) | (WM_RBUTTONDOWN, false) => Some(VK_RBUTTON.0),
            (WM_MBUTTONDOWN, _) => Some(VK_MBUTTON.0),
            (WM_XBUTTONDOWN, _) => Some(4 + (mouse.mouseData >> 16) as KeyCode),
            _ => None,
        };
        let heard = match message {
            _ if pressed.is_some() => RawInputEvent::Button {
                surface: Hwnd::at(at).map_or(0, |it| it.0),
                at,
                is_primary: message == WM_LBUTTONDOWN,
            },
            WM_MOUSEMOVE => RawInputEvent::Motion(at),
            WM_LBUTTONUP => RawInputEvent::ButtonUp,
            _ => RawInputEvent::Other,
        };
        report(Report::Input(hand_of(mouse.flags & LLMHF_INJECTED != 0, mouse.dwExtraInfo), heard, pressed));
    }
    // SAFETY: it passes on what it was given.
    unsafe { CallNextHookEx(None, code, message, details) }
}
