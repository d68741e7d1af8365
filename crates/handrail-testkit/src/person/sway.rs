//! A virtual keyboard and pointer of the person's own. To sway they are like any other.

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

use super::{Body, LEFT_BUTTON, output_in, pixels_of};

/// German, so that an agent that relied on the person's layout would be found out.
const KEYMAP: &str = r#"xkb_keymap {
    xkb_keycodes { include "evdev" }; xkb_types { include "complete" };
    xkb_compat { include "complete" }; xkb_symbols { include "pc+de" };
};"#;

struct Deaf;

impl Dispatch<WlRegistry, GlobalListContents> for Deaf {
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

delegate_noop!(Deaf: ZwlrVirtualPointerManagerV1);
delegate_noop!(Deaf: ZwlrVirtualPointerV1);
delegate_noop!(Deaf: ZwpVirtualKeyboardManagerV1);
delegate_noop!(Deaf: ZwpVirtualKeyboardV1);
delegate_noop!(Deaf: ignore WlSeat);

pub(crate) struct AtSway {
    queue: Mutex<EventQueue<Deaf>>,
    keyboard: ZwpVirtualKeyboardV1,
    pointer: ZwlrVirtualPointerV1,
    login: Command,
}

impl AtSway {
    pub fn new(socket: &Path, login: Command) -> Self {
        let connection = Connection::from_socket(UnixStream::connect(socket).unwrap()).unwrap();
        let (globals, queue) = registry_queue_init::<Deaf>(&connection).unwrap();
        let pointers: ZwlrVirtualPointerManagerV1 = globals.bind(&queue.handle(), 1..=1, ()).unwrap();
        let keyboards: ZwpVirtualKeyboardManagerV1 = globals.bind(&queue.handle(), 1..=1, ()).unwrap();
        let seat = globals.bind(&queue.handle(), 1..=1, ()).unwrap();
        let (keyboard, mut keymap) =
            (keyboards.create_virtual_keyboard(&seat, &queue.handle(), ()), tempfile::tempfile().unwrap());
        write!(keymap, "{KEYMAP}\0").unwrap();
        keyboard.keymap(1, keymap.as_fd(), KEYMAP.len() as u32 + 1);
        let person = Self {
            keyboard,
            pointer: pointers.create_virtual_pointer(None, &queue.handle(), ()),
            queue: Mutex::new(queue),
            login,
        };
        person.finish();
        person
    }

    fn finish(&self) {
        self.pointer.frame();
        self.queue.lock().unwrap().roundtrip(&mut Deaf).unwrap();
    }
}

impl Body for AtSway {
    fn picture(&self) -> (usize, Vec<u32>) {
        let picture = output_in(&self.login, "grim -t ppm -");
        let [_, size, _, pixels] = picture.splitn(4, |byte| *byte == b'\n').collect::<Vec<_>>()[..] else {
            panic!("no picture")
        };
        (str::from_utf8(size).unwrap().split(' ').next().unwrap().parse().unwrap(), pixels_of(pixels))
    }

    fn key(&self, code: u8, down: bool) {
        self.keyboard.key(0, u32::from(code) - 8, down.into());
        self.finish();
    }

    fn button(&self, down: bool) {
        self.pointer.button(0, LEFT_BUTTON, if down { ButtonState::Pressed } else { ButtonState::Released });
        self.finish();
    }

    fn move_to(&self, [x, y]: [i64; 2]) {
        let (width, pixels) = self.picture();
        self.pointer.motion_absolute(0, x as u32, y as u32, width as u32, (pixels.len() / width) as u32);
        self.finish();
    }
}
