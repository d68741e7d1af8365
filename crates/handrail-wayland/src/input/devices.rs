//! A virtual keyboard and a virtual pointer on the person's own seat, from the first input until the session ends.

use std::collections::BTreeMap;
use std::os::fd::AsFd as _;
use std::sync::Arc;

use handrail_contract::{Button, Key};
use handrail_desktop::{InputCode, KeyCode, Point, Rect, Result, Wheel};
use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use wayland_client::WEnum;
use wayland_client::protocol::wl_keyboard::KeymapFormat;
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::idle_monitor::OwnInputMarker;
use super::keymap;
use crate::buttons::button_code;
use crate::connection::{Connection, ignore_events, on_event};
use crate::shm::create_memory_file;

/// The angle that a wheel turns for one click.
const DEGREES_PER_WHEEL_CLICK: f64 = 15.0;
/// Pointer positions are sent in this many steps for each pixel.
const STEPS_PER_PIXEL: u32 = 16;

/// Handrail's virtual keyboard and pointer, with a record of what they hold down.
pub(super) struct VirtualDevices {
    /// Whether plugging in gave the seat its first keyboard or its first pointer.
    pub added_capability: bool,
    /// Whether the devices stay for as long as this process, which they do on a seat with no keyboard of its own.
    ///
    /// With no keyboard on the seat, no tree says which field has the focus, so a password field would go unnoticed.
    is_permanent: bool,
    connection: Arc<Connection>,
    marker: OwnInputMarker,
    seat: WlSeat,
    seat_capabilities: Arc<Mutex<Capability>>,
    keyboard_manager: ZwpVirtualKeyboardManagerV1,
    pointer_manager: ZwlrVirtualPointerManagerV1,
    plugged: Option<(ZwpVirtualKeyboardV1, ZwlrVirtualPointerV1)>,
    /// What the spare key codes type.
    bindings: BTreeMap<KeyCode, Key>,
    held_keys: Vec<KeyCode>,
    /// The codes whose last event was a release. The compositor may not have received that yet.
    released: Vec<InputCode>,
}

/// Returns the time in milliseconds, on the clock that stamps real devices' events.
fn timestamp() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1_000 + time.tv_nsec / 1_000_000) as u32
}

impl VirtualDevices {
    /// Binds the seat and the device managers. It plugs the devices in at once only if the seat has no keyboard.
    pub fn new(connection: Arc<Connection>, marker: OwnInputMarker) -> Result<Self> {
        let seat_capabilities = Arc::new(Mutex::new(Capability::empty()));
        let latest_capabilities = seat_capabilities.clone();
        let seat_handler = on_event(move |_, event| {
            if let wl_seat::Event::Capabilities { capabilities: WEnum::Value(present) } = event {
                *latest_capabilities.lock() = present;
            }
        });
        let seat = connection.bind_with(1, seat_handler)?;
        let keyboard_manager = connection.bind(1)?;
        let pointer_manager = connection.bind(1)?;
        connection.round_trip()?;
        let is_permanent = !seat_capabilities.lock().contains(Capability::Keyboard);
        let mut devices = Self {
            added_capability: false,
            is_permanent,
            connection,
            marker,
            seat,
            seat_capabilities,
            keyboard_manager,
            pointer_manager,
            plugged: None,
            bindings: BTreeMap::new(),
            held_keys: Vec::new(),
            released: Vec::new(),
        };
        if is_permanent {
            devices.plug_in()?;
        }
        devices.connection.flush()?;
        Ok(devices)
    }

    /// Creates the keyboard and the pointer, unless they exist already.
    pub fn plug_in(&mut self) -> Result<()> {
        if self.plugged.is_some() {
            return Ok(());
        }
        self.added_capability =
            !self.seat_capabilities.lock().contains(Capability::Keyboard | Capability::Pointer);
        let queue = &self.connection.queue;
        self.marker.mark(&self.connection, || {
            let keyboard = self.keyboard_manager.create_virtual_keyboard(&self.seat, queue, ignore_events());
            let pointer =
                self.pointer_manager.create_virtual_pointer(Some(&self.seat), queue, ignore_events());
            self.plugged = Some((keyboard, pointer));
        });
        self.send_keymap()
    }

    /// Destroys the keyboard and the pointer, unless they are permanent.
    pub fn unplug(&mut self) -> Result<()> {
        if self.is_permanent {
            return Ok(());
        }
        let Some((keyboard, pointer)) = self.plugged.take() else { return Ok(()) };
        self.marker.mark(&self.connection, || {
            keyboard.destroy();
            pointer.destroy();
        });
        self.connection.round_trip()
    }

    /// Makes spare key codes type these keys.
    pub fn bind(&mut self, bindings: &[(KeyCode, Key)]) -> Result<()> {
        self.bindings.extend(bindings.iter().copied());
        self.send_keymap()
    }

    /// Makes bound key codes spare again.
    pub fn unbind(&mut self, codes: &[KeyCode]) -> Result<()> {
        for code in codes {
            self.bindings.remove(code);
        }
        self.send_keymap()
    }

    /// Moves the pointer to a point of `screen`.
    pub fn move_to(&mut self, point: Point, screen: Rect) -> Result<()> {
        let x = (point.x - screen.x).max(0) as u32 * STEPS_PER_PIXEL;
        let y = (point.y - screen.y).max(0) as u32 * STEPS_PER_PIXEL;
        let width = screen.width as u32 * STEPS_PER_PIXEL;
        let height = screen.height as u32 * STEPS_PER_PIXEL;
        self.send(|_, pointer| {
            // Move twice within the pixel: the first move may only enter a surface, and a menu waits for a motion.
            for step in [2, 1] {
                pointer.motion_absolute(timestamp(), x + step, y + step, width, height);
                pointer.frame();
            }
        })
    }

    /// Presses or releases a key or a button. Pressing the wheel turns it by one click. A repeated release is not sent.
    pub fn set_down(&mut self, code: InputCode, down: bool) -> Result<()> {
        if !down && self.released.contains(&code) {
            return Ok(());
        }
        self.released.retain(|other| *other != code);
        match code {
            InputCode::Key(key_code) => self.send_key(key_code, down)?,
            InputCode::Button(button) => self.send_button(button, down)?,
            InputCode::Wheel(wheel) if down => self.send_wheel_click(wheel)?,
            InputCode::Wheel(_) => {}
        }
        if !down {
            self.released.push(code);
        }
        Ok(())
    }

    /// Returns those of `codes` whose release the compositor has not acknowledged.
    pub fn possibly_down(&self, codes: &[InputCode]) -> Vec<InputCode> {
        let is_acknowledged =
            codes.iter().any(|code| self.released.contains(code)) && self.connection.round_trip().is_ok();
        codes.iter().copied().filter(|code| !(is_acknowledged && self.released.contains(code))).collect()
    }

    /// Sends a key's press or release, and the state of the modifiers if that may have changed.
    fn send_key(&mut self, code: KeyCode, down: bool) -> Result<()> {
        let modifiers_before = keymap::modifier_mask(&self.held_keys);
        self.held_keys.retain(|other| *other != code);
        if down {
            self.held_keys.push(code);
        }
        let modifiers = keymap::modifier_mask(&self.held_keys);
        self.send(|keyboard, _| {
            keyboard.key(timestamp(), code.into(), down.into());
            // The compositor leaves modifiers to the client. A dead guardian's are still in force when its
            // successor releases its keys, so every event of a modifier key sends the state.
            if modifiers != modifiers_before || keymap::modifier_mask(&[code]) != 0 {
                keyboard.modifiers(modifiers, 0, 0, 0);
            }
        })
    }

    /// Sends a mouse button's press or release.
    fn send_button(&mut self, button: Button, down: bool) -> Result<()> {
        let state = if down { ButtonState::Pressed } else { ButtonState::Released };
        self.send(|_, pointer| {
            pointer.button(timestamp(), button_code(button), state);
            pointer.frame();
        })
    }

    /// Turns the wheel by one click.
    fn send_wheel_click(&mut self, wheel: Wheel) -> Result<()> {
        let (axis, clicks) = match wheel {
            Wheel::Up => (Axis::VerticalScroll, -1),
            Wheel::Down => (Axis::VerticalScroll, 1),
            Wheel::Left => (Axis::HorizontalScroll, -1),
            Wheel::Right => (Axis::HorizontalScroll, 1),
        };
        self.send(|_, pointer| {
            pointer.axis_discrete(timestamp(), axis, DEGREES_PER_WHEEL_CLICK * f64::from(clicks), clicks);
            pointer.axis_source(AxisSource::Wheel);
            pointer.frame();
        })
    }

    /// Plugs the devices in if necessary, and makes `requests` on them, marked as Handrail's own input.
    fn send(&mut self, requests: impl FnOnce(&ZwpVirtualKeyboardV1, &ZwlrVirtualPointerV1)) -> Result<()> {
        self.plug_in()?;
        if let Some((keyboard, pointer)) = &self.plugged {
            self.marker.mark(&self.connection, || requests(keyboard, pointer));
        }
        Ok(())
    }

    /// Gives the keyboard, if it is plugged in, a keymap with the current bindings.
    fn send_keymap(&self) -> Result<()> {
        let Some((keyboard, _)) = &self.plugged else { return Ok(()) };
        let text = keymap::to_xkb_text(&self.bindings) + "\0";
        let file = create_memory_file(text.as_bytes())?;
        self.marker.mark(&self.connection, || {
            keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32)
        });
        Ok(())
    }
}

impl Drop for VirtualDevices {
    /// Waits until the compositor has read the releases, or has gone.
    ///
    /// A stalled compositor that resumes to find a client gone discards its requests unread, releases included.
    fn drop(&mut self) {
        while !self.released.is_empty()
            && self.connection.round_trip().is_err()
            && self.connection.flush().is_ok()
        {}
    }
}
