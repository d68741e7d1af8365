use handrail_contract::{Button, Key, Reason};
use handrail_desktop::{
    Deadline, DisplayAddress, DrainStatus, Input, InputCode, KeyCode, LockState, Permit, Point, Result,
    Stroke, Surface, Wheel, WindowKey,
};
use x11rb::connection::Connection as _;
use x11rb::protocol::xinput::DeviceType;
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{self, ConnectionExt as _, ModMask};
use x11rb::protocol::xtest::ConnectionExt as _;

use crate::devices;
use crate::display::{Display, OrLost, outline, reply, reply_if_there};
use crate::keymap::{self, Keymap};
use crate::watcher::Watcher;

/// Input through XTEST.
pub struct X11Input {
    display: Display,
    watcher: Watcher,
    /// The XTEST devices. Keymaps and held keys are per device.
    keyboard: u16,
    pointer: u16,
    keymap: Keymap,
    /// The window last found to have the focus, and the top-level window that holds it.
    focus: Option<(xproto::Window, WindowKey)>,
}

impl X11Input {
    /// It waits on a frozen server for as long as that takes, and so is there to release when it thaws.
    pub fn connect(address: &DisplayAddress) -> Result<Self> {
        let display = Display::connect(address, None)?;
        reply(display.x.xkb_use_extension(1, 0))?;
        let devices = devices::list(&display)?;
        let xtest = |kind, name: &[u8]| {
            let device = devices.iter().find(|device| device.type_ == kind && device.name == name);
            device
                .map(|device| device.deviceid)
                .ok_or(Reason::UnsupportedPlatform.because("the display lacks XTEST"))
        };
        let keyboard = xtest(DeviceType::SLAVE_KEYBOARD, b"Virtual core XTEST keyboard")?;
        let pointer = xtest(DeviceType::SLAVE_POINTER, b"Virtual core XTEST pointer")?;
        let watcher = Watcher::start(address, false)?;
        Ok(Self { display, watcher, keyboard, pointer, keymap: Keymap::default(), focus: None })
    }

    fn fake(&self, kind: u8, detail: u8, at: Point) -> Result<()> {
        let (x, y) = (at.x as i16, at.y as i16);
        self.display
            .x
            .xtest_fake_input(kind, detail, x11rb::CURRENT_TIME, self.display.root, x, y, 0)
            .or_lost()?;
        Ok(())
    }
}

fn number_of(control: InputCode) -> u8 {
    match control {
        InputCode::Key(code) => code as u8,
        InputCode::Button(Button::Middle) => 2,
        InputCode::Button(Button::Right) => 3,
        InputCode::Button(Button::Back) => 8,
        InputCode::Button(Button::Forward) => 9,
        InputCode::Button(_) => 1,
        InputCode::Wheel(Wheel::Up) => 4,
        InputCode::Wheel(Wheel::Down) => 5,
        InputCode::Wheel(Wheel::Left) => 6,
        InputCode::Wheel(Wheel::Right) => 7,
    }
}

impl Input for X11Input {
    fn exclusive(&mut self, on: bool) -> Result<()> {
        if on { self.display.x.grab_server() } else { self.display.x.ungrab_server() }.or_lost()?;
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.display.x.flush().or_lost()
    }

    fn has_focus(&mut self, window: WindowKey) -> Result<bool> {
        let focus = reply(self.display.x.get_input_focus())?.focus;
        if self.focus != Some((focus, window)) {
            let inside = self.display.ancestry(focus)?.contains(&(window.handle as xproto::Window));
            self.focus = inside.then_some((focus, window));
        }
        Ok(self.focus.is_some())
    }

    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>> {
        let (x, root) = (&self.display.x, self.display.root);
        let top = reply(x.translate_coordinates(root, root, point.x as i16, point.y as i16))?.child;
        Ok(reply_if_there(x.get_geometry(top))?.map(|it| Surface { handle: top.into(), frame: outline(&it) }))
    }

    fn move_to(&mut self, _: &Permit, point: Point) -> Result<()> {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, point)
    }

    fn press(&mut self, _: &Permit, code: InputCode) -> Result<()> {
        let kind = match code {
            InputCode::Key(_) => xproto::KEY_PRESS_EVENT,
            InputCode::Button(_) | InputCode::Wheel(_) => xproto::BUTTON_PRESS_EVENT,
        };
        self.fake(kind, number_of(code), Point::default())
    }

    fn release(&mut self, code: InputCode) -> Result<()> {
        let kind = match code {
            InputCode::Key(_) => xproto::KEY_RELEASE_EVENT,
            InputCode::Button(_) | InputCode::Wheel(_) => xproto::BUTTON_RELEASE_EVENT,
        };
        self.fake(kind, number_of(code), Point::default())
    }

    /// The core state counts too: under another client's synchronous grab, the device reads released while
    /// the release itself still waits in the server.
    fn still_down(&mut self, controls: &[InputCode]) -> Result<Vec<InputCode>> {
        let (x, root) = (&self.display.x, self.display.root);
        let (core_keys, core_pointer) = (x.query_keymap(), x.query_pointer(root));
        let ((keys, _), (_, buttons)) =
            (devices::held_by(&self.display, self.keyboard)?, devices::held_by(&self.display, self.pointer)?);
        let (core_keys, core_buttons) =
            (reply(core_keys)?.keys, u32::from(u16::from(reply(core_pointer)?.mask)));
        let has = |bits: &[u8; 32], number: u8| bits[usize::from(number / 8)] & 1 << (number % 8) != 0;
        let mut down = Vec::new();
        for (control, number) in controls.iter().map(|control| (*control, number_of(*control))) {
            let theirs = || devices::held_by_all(&self.display, false);
            let is_down = match control {
                InputCode::Key(_) => {
                    has(&keys, number) || (has(&core_keys, number) && !has(&theirs()?.0, number))
                }
                _ => {
                    has(&buttons, number)
                        || (number <= 5
                            && core_buttons & 1 << (7 + number) != 0
                            && !has(&theirs()?.1, number))
                }
            };
            down.extend(is_down.then_some(control));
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
        let state = reply(self.display.x.xkb_get_state(xkb::ID::USE_CORE_KBD.into()))?;
        Ok(LockState { group: state.locked_group.into(), caps: state.locked_mods.contains(ModMask::LOCK) })
    }

    fn restore_locks(&mut self, locks: LockState) -> Result<()> {
        let (core, none) = (xkb::ID::USE_CORE_KBD.into(), ModMask::default());
        let caps = if locks.caps { ModMask::LOCK } else { none };
        let request = self.display.x.xkb_latch_lock_state(
            core,
            ModMask::LOCK,
            caps,
            true,
            locks.group.into(),
            none,
            false,
            0,
        );
        request.or_lost()?.check().or_lost()
    }
}
