//! A person's devices on sway: a virtual keyboard and pointer, which sway treats like any other.

use std::io::Write as _;
use std::os::fd::AsFd as _;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_pointer::ButtonState;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, EventQueue, QueueHandle, delegate_noop};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::devices::{Devices, EVDEV_OFFSET, LEFT_BUTTON, pack_rgb, run_with_env};

/// The person's keyboard layout. It is German, so that a test fails if Handrail's typing depends on it.
const KEYMAP: &str = r#"xkb_keymap {
    xkb_keycodes { include "evdev" }; xkb_types { include "complete" };
    xkb_compat { include "complete" }; xkb_symbols { include "pc+de" };
};"#;

/// The state of a Wayland event queue that ignores every event.
pub(super) struct IgnoreEvents;

impl Dispatch<WlRegistry, GlobalListContents> for IgnoreEvents {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(IgnoreEvents: ZwlrVirtualPointerManagerV1);
delegate_noop!(IgnoreEvents: ZwlrVirtualPointerV1);
delegate_noop!(IgnoreEvents: ZwpVirtualKeyboardManagerV1);
delegate_noop!(IgnoreEvents: ZwpVirtualKeyboardV1);
delegate_noop!(IgnoreEvents: ignore WlSeat);

/// A person's monitor, keyboard and mouse on sway.
pub(crate) struct SwayDevices {
    queue: Mutex<EventQueue<IgnoreEvents>>,
    keyboard: ZwpVirtualKeyboardV1,
    pointer: ZwlrVirtualPointerV1,
    /// A command that has the login session's environment.
    template: Command,
}

impl SwayDevices {
    /// Connects to the sway on this socket, and adds a keyboard and a pointer to its seat.
    pub fn new(socket: &Path, template: Command) -> Self {
        let connection = Connection::from_socket(UnixStream::connect(socket).unwrap()).unwrap();
        let (globals, queue) = registry_queue_init::<IgnoreEvents>(&connection).unwrap();
        let handle = queue.handle();
        let pointers: ZwlrVirtualPointerManagerV1 = globals.bind(&handle, 1..=1, ()).unwrap();
        let keyboards: ZwpVirtualKeyboardManagerV1 = globals.bind(&handle, 1..=1, ()).unwrap();
        let seat = globals.bind(&handle, 1..=1, ()).unwrap();

        let keyboard = keyboards.create_virtual_keyboard(&seat, &handle, ());
        let mut keymap = tempfile::tempfile().unwrap();
        write!(keymap, "{KEYMAP}\0").unwrap();
        keyboard.keymap(1, keymap.as_fd(), KEYMAP.len() as u32 + 1);
        let pointer = pointers.create_virtual_pointer(None, &handle, ());

        let devices = Self { queue: Mutex::new(queue), keyboard, pointer, template };
        devices.flush();
        devices
    }

    /// Ends the pointer's frame, and waits until sway has handled everything sent so far.
    fn flush(&self) {
        self.pointer.frame();
        self.queue.lock().unwrap().roundtrip(&mut IgnoreEvents).unwrap();
    }
}

impl Devices for SwayDevices {
    fn screenshot(&self) -> (usize, Vec<u32>) {
        let ppm = run_with_env(&self.template, "grim -t ppm -");
        let parts: Vec<&[u8]> = ppm.splitn(4, |byte| *byte == b'\n').collect();
        let [_format, size, _depth, rgb] = parts[..] else { panic!("no picture") };
        let (width, _height) = str::from_utf8(size).unwrap().split_once(' ').unwrap();
        (width.parse().unwrap(), pack_rgb(rgb))
    }

    fn key(&self, code: u8, down: bool) {
        self.keyboard.key(0, u32::from(code) - EVDEV_OFFSET, down.into());
        self.flush();
    }

    fn button(&self, down: bool) {
        let state = if down { ButtonState::Pressed } else { ButtonState::Released };
        self.pointer.button(0, LEFT_BUTTON, state);
        self.flush();
    }

    fn move_to(&self, [x, y]: [i64; 2]) {
        let (width, pixels) = self.screenshot();
        let height = pixels.len() / width;
        self.pointer.motion_absolute(0, x as u32, y as u32, width as u32, height as u32);
        self.flush();
    }
}
