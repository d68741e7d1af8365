//! The pointer and the keyboard, through `SendInput`.

use std::collections::HashMap;

use handrail_contract::{Key, Reason};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Point, Result, Stroke, Surface, Wheel,
    WindowKey,
};
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::{GetSystemMetrics, SM_SWAPBUTTON, WHEEL_DELTA};

use super::window::Hwnd;
use super::{OUR_TAG, has_input_desktop, layout};
use crate::keys;
use crate::kinds::Kind;

/// A key is three messages to its program, and each ping lets about one through.
const PINGS_PER_EVENT: usize = 2;

#[derive(Default)]
pub struct WindowsInput {
    /// They go in one call, which nothing of the person's can come between.
    waiting: Vec<INPUT>,
    sent_since_drain: usize,
    layout: HKL,
    bound: HashMap<KeyCode, char>,
    /// Since it was last read. A thread that takes no messages may not see its own change.
    caps_as_set: Option<bool>,
}

pub(crate) fn is_down(virtual_key: KeyCode) -> bool {
    // SAFETY: it takes only a number.
    unsafe { GetAsyncKeyState(virtual_key.into()) < 0 }
}

pub(crate) fn are_buttons_swapped() -> bool {
    // SAFETY: it takes only a number.
    unsafe { GetSystemMetrics(SM_SWAPBUTTON) != 0 }
}

impl WindowsInput {
    fn push_mouse(&mut self, flags: MOUSE_EVENT_FLAGS, data: i32, [dx, dy]: [i32; 2]) {
        let mi = MOUSEINPUT { dx, dy, mouseData: data as u32, dwFlags: flags, time: 0, dwExtraInfo: OUR_TAG };
        self.waiting.push(INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } });
    }

    fn push_key(&mut self, code: KeyCode, down: bool) {
        let direction = if down { KEYBD_EVENT_FLAGS(0) } else { KEYEVENTF_KEYUP };
        let event = |key, scan, flags| {
            let ki = KEYBDINPUT {
                wVk: VIRTUAL_KEY(key),
                wScan: scan,
                dwFlags: flags | direction,
                time: 0,
                dwExtraInfo: OUR_TAG,
            };
            INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
        };
        if keys::SPARE.contains(&code) {
            // A successor does not know the character, and any lets go of it.
            let character = self.bound.get(&code).copied().unwrap_or(' ');
            self.waiting.extend(
                character.encode_utf16(&mut [0; 2]).iter().map(|unit| event(0, *unit, KEYEVENTF_UNICODE)),
            );
        } else {
            let key = keys::virtual_key(code);
            // SAFETY: it takes only numbers and a handle.
            let scan = unsafe { MapVirtualKeyExW(key.into(), MAPVK_VK_TO_VSC, Some(self.layout)) } as u16;
            let flags = if keys::is_extended(code) { KEYEVENTF_EXTENDEDKEY } else { KEYBD_EVENT_FLAGS(0) };
            self.waiting.push(event(key, scan, flags));
        }
    }
}

impl Input for WindowsInput {
    /// Windows has no such grab. The check and the input follow one another within microseconds.
    fn exclusive(&mut self, _: bool) -> Result<()> {
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let events = std::mem::take(&mut self.waiting);
        self.sent_since_drain += events.len();
        // SAFETY: each event's type says which of its fields is set.
        let send = || unsafe { SendInput(&events, size_of::<INPUT>() as i32) };
        match events.is_empty() || send() as usize == events.len() {
            true => Ok(()),
            false => Err(Reason::ScreenLocked.because("Windows did not take the input")),
        }
    }

    fn has_focus(&mut self, window: WindowKey) -> Result<bool> {
        self.flush()?;
        // In this order, so that the answer that can change is the last one before the input.
        Ok(Hwnd::with_key(window).is_some_and(|window| Hwnd::foreground() == Some(window)))
    }

    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>> {
        self.flush()?;
        Ok(Hwnd::at(point).filter(|window| window.kind() != Kind::Scenery).map(Hwnd::surface))
    }

    fn move_to(&mut self, point: Point) -> Result<()> {
        let flags =
            MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK | MOUSEEVENTF_MOVE_NOCOALESCE;
        self.push_mouse(flags, 0, keys::normalized(point, layout::whole_screen()));
        Ok(())
    }

    fn set_down(&mut self, control: InputCode, down: bool) -> Result<()> {
        let click = WHEEL_DELTA as i32;
        let ([press, release], data) = match control {
            InputCode::Key(code) => {
                self.push_key(code, down);
                return Ok(());
            }
            InputCode::Wheel(_) if !down => return Ok(()),
            InputCode::Wheel(Wheel::Up) => ([MOUSEEVENTF_WHEEL; 2], click),
            InputCode::Wheel(Wheel::Down) => ([MOUSEEVENTF_WHEEL; 2], -click),
            InputCode::Wheel(Wheel::Left) => ([MOUSEEVENTF_HWHEEL; 2], -click),
            InputCode::Wheel(Wheel::Right) => ([MOUSEEVENTF_HWHEEL; 2], click),
            InputCode::Button(button) => match keys::physical_button(button, are_buttons_swapped()) {
                1 => ([MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP], 0),
                2 => ([MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP], 0),
                4 => ([MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP], 0),
                further => ([MOUSEEVENTF_XDOWN, MOUSEEVENTF_XUP], i32::from(further) - 4),
            },
        };
        self.push_mouse(if down { press } else { release }, data, [0, 0]);
        Ok(())
    }

    /// Windows keeps one state for the person's keys and ours, so one that they hold too reads as not released.
    fn still_down(&mut self, controls: &[InputCode]) -> Result<Vec<InputCode>> {
        self.flush()?;
        let is_held = |control: &InputCode| match *control {
            InputCode::Key(code) => is_down(keys::virtual_key(code)),
            InputCode::Button(button) => is_down(keys::physical_button(button, are_buttons_swapped())),
            InputCode::Wheel(_) => false,
        };
        // Where it will not tell, Windows says "up".
        let is_told = || {
            let is_above_us =
                |window: Hwnd| handrail_os::is_elevated_above_us(window.thread_and_process().1 as i32);
            controls.is_empty() || (has_input_desktop() && !Hwnd::foreground().is_some_and(is_above_us))
        };
        let down = is_told().then(|| controls.iter().copied().filter(is_held).collect());
        Ok(down.filter(|_| is_told()).unwrap_or_else(|| controls.to_vec()))
    }

    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        self.flush()?;
        let Some(window) = window.and_then(Hwnd::with_key) else {
            std::thread::yield_now();
            return Ok(DrainStatus::Handled);
        };
        let pings = (PINGS_PER_EVENT * std::mem::take(&mut self.sent_since_drain)).clamp(1, 100);
        let is_stuck = (0..pings)
            .take_while(|ping| *ping == 0 || !deadline.has_expired())
            .any(|_| window.ping(deadline) == DrainStatus::Pending);
        Ok(if is_stuck { DrainStatus::Pending } else { DrainStatus::Unsupported })
    }

    fn load_keymap(&mut self) -> Result<Vec<KeyCode>> {
        // SAFETY: it takes only a number. Each thread has a layout of its own.
        self.layout =
            unsafe { GetKeyboardLayout(Hwnd::foreground().map_or(0, |it| it.thread_and_process().0)) };
        Ok(keys::SPARE.collect())
    }

    fn stroke(&self, key: Key) -> Option<Stroke> {
        const DEAD: u32 = 1 << 31;
        let Key::Char(character) = key else { return keys::fixed_code(key).map(|code| vec![code]) };
        // SAFETY: both take only numbers and a handle.
        unsafe {
            let stroke =
                keys::stroke_from_scan(VkKeyScanExW(u16::try_from(u32::from(character)).ok()?, self.layout))?;
            // Only a key's unshifted level says whether it is dead, so no accent is typed by a key.
            let is_dead =
                MapVirtualKeyExW((*stroke.last()?).into(), MAPVK_VK_TO_CHAR, Some(self.layout)) & DEAD != 0;
            (!is_dead && !"^`~´¨ˇ˘˚¸˛˝".contains(character)).then_some(stroke)
        }
    }

    /// Under a Russian or a Greek layout too, Ctrl+C is the key with C's code.
    fn shortcut_stroke(&self, key: Key) -> Option<Stroke> {
        let Key::Char(character @ ('a'..='z' | '0'..='9')) = key else { return None };
        Some(vec![character.to_ascii_uppercase() as KeyCode])
    }

    /// Nothing of the system's changes: a bound code is sent as its character.
    fn bind(&mut self, bindings: &[(KeyCode, Option<Key>)]) -> Result<()> {
        for (code, key) in bindings {
            match key {
                Some(Key::Char(character)) => self.bound.insert(*code, *character),
                Some(_) => return Err(Reason::UnsupportedCharacter.because("Windows has no such key")),
                None => self.bound.remove(code),
            };
        }
        Ok(())
    }

    fn locks(&mut self) -> Result<LockState> {
        self.flush()?;
        self.caps_as_set = None;
        // SAFETY: it takes only a number. Its low bit is the lock's.
        Ok(LockState { group: 0, caps: unsafe { GetKeyState(keys::CAPS_LOCK.into()) } & 1 != 0 })
    }

    /// The press and its release go in one call, so no crash can come between them.
    fn set_locks(&mut self, locks: LockState) -> Result<()> {
        let now = self.caps_as_set.map_or_else(|| self.locks().map(|now| now.caps), Ok)?;
        self.caps_as_set = Some(locks.caps);
        if now != locks.caps {
            [true, false].into_iter().for_each(|down| self.push_key(keys::CAPS_LOCK, down));
        }
        self.flush()
    }
}
