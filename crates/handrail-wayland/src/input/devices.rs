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

use super::activity::Brackets;
use super::keymap;
use crate::link::{Link, ignore, on};
use crate::shm::file_of;

pub(crate) const LEFT_BUTTON: u32 = 0x110;
pub(crate) const RIGHT_BUTTON: u32 = 0x111;
/// The degrees that a wheel turns for one click.
const WHEEL_CLICK: f64 = 15.0;

pub(super) struct Devices {
    /// The seat had no keyboard or no pointer before ours.
    pub are_news: bool,
    /// With no keyboard on the seat, no tree says which field has the focus, so a password field would go unnoticed.
    /// Ours are then there for as long as this process.
    stays: bool,
    link: Arc<Link>,
    brackets: Brackets,
    seat: WlSeat,
    capabilities: Arc<Mutex<Capability>>,
    managers: (ZwpVirtualKeyboardManagerV1, ZwlrVirtualPointerManagerV1),
    plugged: Option<(ZwpVirtualKeyboardV1, ZwlrVirtualPointerV1)>,
    bound: BTreeMap<KeyCode, Key>,
    held: Vec<KeyCode>,
    /// Those whose last event was a release. The compositor may not have got that yet.
    released: Vec<InputCode>,
}

/// On the clock that real devices' events are stamped by.
fn now() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1_000 + time.tv_nsec / 1_000_000) as u32
}

impl Devices {
    pub fn are_offered(link: &Link) -> bool {
        link.offers::<ZwpVirtualKeyboardManagerV1>() && link.offers::<ZwlrVirtualPointerManagerV1>()
    }

    pub fn new(link: Arc<Link>, brackets: Brackets) -> Result<Self> {
        let capabilities = Arc::new(Mutex::new(Capability::empty()));
        let for_events = capabilities.clone();
        let follow = on(move |_, event| {
            if let wl_seat::Event::Capabilities { capabilities: WEnum::Value(present) } = event {
                *for_events.lock() = present;
            }
        });
        let (seat, managers) = (link.bind(1, follow)?, (link.get(1)?, link.get(1)?));
        let (bound, held, released) = Default::default();
        link.round_trip()?;
        let stays = !capabilities.lock().contains(Capability::Keyboard);
        let mut devices = Self {
            are_news: false,
            stays,
            link,
            brackets,
            seat,
            capabilities,
            managers,
            plugged: None,
            bound,
            held,
            released,
        };
        if stays {
            devices.plug_in()?;
        }
        devices.link.flush().map(|()| devices)
    }

    pub fn plug_in(&mut self) -> Result<()> {
        if self.plugged.is_some() {
            return Ok(());
        }
        self.are_news = !self.capabilities.lock().contains(Capability::Keyboard | Capability::Pointer);
        let ((keyboards, pointers), queue) = (&self.managers, &self.link.queue);
        self.brackets.around(&self.link, || {
            let keyboard = keyboards.create_virtual_keyboard(&self.seat, queue, ignore());
            self.plugged =
                Some((keyboard, pointers.create_virtual_pointer(Some(&self.seat), queue, ignore())));
        });
        self.send_keymap()
    }

    pub fn unplug(&mut self) -> Result<()> {
        let Some((keyboard, pointer)) = self.plugged.take_if(|_| !self.stays) else { return Ok(()) };
        self.brackets.around(&self.link, || {
            keyboard.destroy();
            pointer.destroy();
        });
        self.link.round_trip()
    }

    pub fn bind(&mut self, bindings: &[(KeyCode, Option<Key>)]) -> Result<()> {
        for (code, key) in bindings {
            self.bound.remove(code);
            self.bound.extend(key.map(|key| (*code, key)));
        }
        self.send_keymap()
    }

    pub fn move_to(&mut self, point: Point, screen: Rect) -> Result<()> {
        const PARTS: u32 = 16;
        let [x, y] = [point.x - screen.x, point.y - screen.y].map(|it| it.max(0) as u32 * PARTS);
        self.send(|_, pointer| {
            // Twice within the pixel: the first may only enter a surface, and a menu waits for a motion.
            for part in [2, 1] {
                pointer.motion_absolute(
                    now(),
                    x + part,
                    y + part,
                    screen.width as u32 * PARTS,
                    screen.height as u32 * PARTS,
                );
                pointer.frame();
            }
        })
    }

    pub fn set_down(&mut self, control: InputCode, down: bool) -> Result<()> {
        if !down && self.released.contains(&control) {
            return Ok(());
        }
        self.released.retain(|other| *other != control);
        match control {
            InputCode::Key(code) => {
                let before = keymap::modifiers(&self.held);
                self.held.retain(|other| *other != code);
                self.held.extend(down.then_some(code));
                let modifiers = keymap::modifiers(&self.held);
                self.send(|keyboard, _| {
                    keyboard.key(now(), code.into(), down.into());
                    // The compositor leaves these to us. A dead guardian's are still in force when we release its keys.
                    if modifiers != before || keymap::modifiers(&[code]) != 0 {
                        keyboard.modifiers(modifiers, 0, 0, 0);
                    }
                })?;
            }
            InputCode::Button(button) => self.send(|_, pointer| {
                pointer.button(
                    now(),
                    code_of(button),
                    if down { ButtonState::Pressed } else { ButtonState::Released },
                );
                pointer.frame();
            })?,
            InputCode::Wheel(wheel) if down => self.send(|_, pointer| {
                let axis = if matches!(wheel, Wheel::Up | Wheel::Down) {
                    Axis::VerticalScroll
                } else {
                    Axis::HorizontalScroll
                };
                let clicks = if matches!(wheel, Wheel::Up | Wheel::Left) { -1 } else { 1 };
                pointer.axis_discrete(now(), axis, WHEEL_CLICK * f64::from(clicks), clicks);
                pointer.axis_source(AxisSource::Wheel);
                pointer.frame();
            })?,
            InputCode::Wheel(_) => {}
        }
        self.released.extend((!down).then_some(control));
        Ok(())
    }

    pub fn not_known_to_be_up(&self, controls: &[InputCode]) -> Vec<InputCode> {
        let is_acknowledged =
            controls.iter().any(|it| self.released.contains(it)) && self.link.round_trip().is_ok();
        controls.iter().copied().filter(|it| !(is_acknowledged && self.released.contains(it))).collect()
    }

    fn send(&mut self, events: impl FnOnce(&ZwpVirtualKeyboardV1, &ZwlrVirtualPointerV1)) -> Result<()> {
        self.plug_in()?;
        if let Some((keyboard, pointer)) = &self.plugged {
            self.brackets.around(&self.link, || events(keyboard, pointer));
        }
        Ok(())
    }

    fn send_keymap(&self) -> Result<()> {
        let Some((keyboard, _)) = &self.plugged else { return Ok(()) };
        let text = keymap::text(&self.bound) + "\0";
        let file = file_of(text.as_bytes())?;
        self.brackets.around(&self.link, || {
            keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32)
        });
        Ok(())
    }
}

impl Drop for Devices {
    /// A compositor that wakes to find a client gone throws its requests away unread, releases and all.
    fn drop(&mut self) {
        while !self.released.is_empty() && self.link.round_trip().is_err() && self.link.flush().is_ok() {}
    }
}

fn code_of(button: Button) -> u32 {
    match button {
        Button::Right => RIGHT_BUTTON,
        Button::Middle => 0x112,
        Button::Back => 0x113,
        Button::Forward => 0x114,
        _ => LEFT_BUTTON,
    }
}
