//! Sending pointer and keyboard input through the XTEST extension.

use handrail_contract::{Key, Reason};
use handrail_desktop::{
    Deadline, DisplayAddress, DrainStatus, Input, InputCode, KeyCode, KeyboardState, LockState, Permit,
    Point, Result, Stroke, Surface, WindowKey,
};
use x11rb::connection::Connection as _;
use x11rb::protocol::xinput::DeviceType;
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{self, ConnectionExt as _, ModMask};
use x11rb::protocol::xtest::ConnectionExt as _;

use crate::buttons::{ButtonMap, logical_number};
use crate::devices::{self, has_bit};
use crate::display::{Display, OrDisplayLost, reply};
use crate::keymap::{self, Keymap};
use crate::layout;
use crate::watcher::{DamageTracking, EventWatcher};

/// An X display's pointer and keyboard, which the guardian drives through XTEST.
pub struct X11Input {
    display: Display,
    watcher: EventWatcher,
    /// The id of the XTEST keyboard. Keymaps and held keys are per device.
    keyboard: u16,
    /// The id of the XTEST pointer.
    pointer: u16,
    keymap: Keymap,
    buttons: ButtonMap,
    /// The window last found to have the focus, and the top-level window that holds it.
    focus: Option<(xproto::Window, WindowKey)>,
}

impl X11Input {
    /// Connects to a display.
    ///
    /// The connection has no timeout, so that the guardian is still there to release keys when a frozen server resumes.
    pub fn connect(address: &DisplayAddress) -> Result<Self> {
        let display = Display::connect(address, None)?;
        reply(display.conn.xkb_use_extension(1, 0))?;
        let devices = devices::list(&display)?;
        let find_xtest_device = |kind, name: &[u8]| match devices
            .iter()
            .find(|device| device.type_ == kind && device.name == name)
        {
            Some(device) => Ok(device.deviceid),
            None => Err(Reason::UnsupportedPlatform.because("the display lacks XTEST")),
        };
        let keyboard = find_xtest_device(DeviceType::SLAVE_KEYBOARD, b"Virtual core XTEST keyboard")?;
        let pointer = find_xtest_device(DeviceType::SLAVE_POINTER, b"Virtual core XTEST pointer")?;
        let watcher = EventWatcher::start(address, DamageTracking::Off)?;
        let buttons = ButtonMap::load(&display, pointer)?;
        Ok(Self { display, watcher, keyboard, pointer, buttons, keymap: Keymap::default(), focus: None })
    }

    /// Queues one XTEST event. `detail` is its key code or button number, and only a motion uses `at`.
    fn send_fake_input(&self, kind: u8, detail: u8, at: Point) -> Result<()> {
        self.display
            .conn
            .xtest_fake_input(
                kind,
                detail,
                x11rb::CURRENT_TIME,
                self.display.root,
                at.x as i16,
                at.y as i16,
                0,
            )
            .or_display_lost()?;
        Ok(())
    }
}

impl Input for X11Input {
    fn exclusive(&mut self, on: bool) -> Result<()> {
        if on {
            self.display.conn.grab_server().or_display_lost()?;
        } else {
            self.display.conn.ungrab_server().or_display_lost()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.display.conn.flush().or_display_lost()
    }

    fn has_focus(&mut self, window: WindowKey) -> Result<bool> {
        let probe = layout::probe_for_grab(&self.display, &self.watcher);
        let focus = reply(self.display.conn.get_input_focus())?.focus;
        if !layout::is_grabbed(probe)? {
            if self.focus != Some((focus, window)) {
                let inside = self.display.ancestry(focus)?.contains(&(window.handle as xproto::Window));
                self.focus = if inside { Some((focus, window)) } else { None };
            }
            if self.focus.is_some() {
                return Ok(true);
            }
        }
        // A menu, a launcher or an overview may have the keyboard, which only the whole layout tells.
        let active = layout::read(&self.display, &self.watcher)?.active;
        Ok(active.is_some_and(|active| active.handle == window.handle))
    }

    fn is_keyboard_free(&mut self) -> Result<bool> {
        Ok(layout::read(&self.display, &self.watcher)?.keyboard == KeyboardState::Free)
    }

    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>> {
        layout::surface_at(&self.display, &self.watcher, point)
    }

    fn move_to(&mut self, _: &Permit, point: Point) -> Result<()> {
        // Every click begins with a move, and the owner may have swapped the buttons since the last one.
        self.buttons = ButtonMap::load(&self.display, self.pointer)?;
        self.send_fake_input(xproto::MOTION_NOTIFY_EVENT, 0, point)
    }

    fn press(&mut self, _: &Permit, code: InputCode) -> Result<()> {
        let kind = match code {
            InputCode::Key(_) => xproto::KEY_PRESS_EVENT,
            InputCode::Button(_) | InputCode::Wheel(_) => xproto::BUTTON_PRESS_EVENT,
        };
        self.send_fake_input(kind, self.buttons.physical_number(code), Point::default())
    }

    fn release(&mut self, code: InputCode) -> Result<()> {
        let kind = match code {
            InputCode::Key(_) => xproto::KEY_RELEASE_EVENT,
            InputCode::Button(_) | InputCode::Wheel(_) => xproto::BUTTON_RELEASE_EVENT,
        };
        self.send_fake_input(kind, self.buttons.physical_number(code), Point::default())
    }

    /// The core state counts too: under another client's synchronous grab, the device reads released while
    /// the release itself still waits in the server.
    fn still_down(&mut self, codes: &[InputCode]) -> Result<Vec<InputCode>> {
        let display = &self.display;
        let core_keyboard = display.conn.query_keymap();
        let core_pointer = display.conn.query_pointer(display.root);
        let xtest_keys = devices::pressed_on(display, self.keyboard)?.keys;
        let xtest_buttons = devices::pressed_on(display, self.pointer)?.buttons;
        let core_keys = reply(core_keyboard)?.keys;
        let core_mask = u32::from(u16::from(reply(core_pointer)?.mask));
        let mut down = Vec::new();
        for &code in codes {
            let number = self.buttons.physical_number(code);
            let is_down = if let InputCode::Key(_) = code {
                has_bit(&xtest_keys, number)
                    || (has_bit(&core_keys, number)
                        && !has_bit(&devices::pressed_by_person(display)?.keys, number))
            } else {
                // The core state has buttons 1 to 5 only, from bit 8 on.
                let logical = logical_number(code);
                let is_down_in_core = logical <= 5 && core_mask & 1 << (7 + logical) != 0;
                has_bit(&xtest_buttons, number)
                    || (is_down_in_core && !has_bit(&devices::pressed_by_person(display)?.buttons, number))
            };
            if is_down {
                down.push(code);
            }
        }
        Ok(down)
    }

    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        self.watcher.drain(&self.display, window, deadline)
    }

    fn load_keymap(&mut self) -> Result<Vec<KeyCode>> {
        self.keymap = Keymap::load(&self.display, self.keyboard)?;
        Ok(self.keymap.unused.clone())
    }

    fn stroke(&self, key: Key) -> Option<Stroke> {
        self.keymap.stroke(key)
    }

    fn bind(&mut self, _: &Permit, bindings: &[(KeyCode, Key)]) -> Result<()> {
        let bindings: Vec<_> = bindings.iter().map(|(code, key)| (*code, Some(*key))).collect();
        keymap::bind(&self.display, self.keyboard, &bindings)
    }

    fn unbind(&mut self, codes: &[KeyCode]) -> Result<()> {
        let bindings: Vec<_> = codes.iter().map(|code| (*code, None)).collect();
        keymap::bind(&self.display, self.keyboard, &bindings)
    }

    fn locks(&mut self) -> Result<LockState> {
        let state = reply(self.display.conn.xkb_get_state(xkb::ID::USE_CORE_KBD.into()))?;
        Ok(LockState { group: state.locked_group.into(), caps: state.locked_mods.contains(ModMask::LOCK) })
    }

    fn restore_locks(&mut self, locks: LockState) -> Result<()> {
        let keyboard = xkb::ID::USE_CORE_KBD.into();
        let none = ModMask::default();
        let caps = if locks.caps { ModMask::LOCK } else { none };
        let group = locks.group.into();
        let request = self.display.conn.xkb_latch_lock_state(
            keyboard,
            ModMask::LOCK,
            caps,
            true,
            group,
            none,
            false,
            0,
        );
        request.or_display_lost()?.check().or_display_lost()
    }
}
