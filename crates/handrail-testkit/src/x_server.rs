//! A test's own connection to an X server: to read what is really so, and to disturb the display.

use std::os::unix::net::UnixStream;
use std::path::Path;

use x11rb::connection::Connection as _;
use x11rb::protocol::randr::{ConnectionExt as _, MonitorInfo};
use x11rb::protocol::xinput::{self, ConnectionExt as _};
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    self, AtomEnum, ConnectionExt as _, CreateWindowAux, GrabMode, GrabStatus, ImageFormat, KeyButMask,
    ModMask, PropMode, QueryPointerReply, WindowClass,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::{DefaultStream, RustConnection};
use x11rb::wrapper::ConnectionExt as _;

use crate::waiting::wait_until;

/// The bits of a pointer's state that stand for its five buttons.
const BUTTON_BITS: u16 = 0x1f00;

/// A direct connection to a desktop's X server, which passes through none of Handrail.
pub struct XServer {
    pub(crate) connection: RustConnection,
}

/// Reading the server's state.
impl XServer {
    /// Connects to the X server that listens on this socket.
    pub fn connect(socket: &Path) -> Self {
        let (stream, _) = DefaultStream::from_unix_stream(UnixStream::connect(socket).unwrap()).unwrap();
        let connection = RustConnection::connect_to_stream(stream, 0).unwrap();
        connection.xkb_use_extension(1, 0).unwrap().reply().unwrap();
        Self { connection }
    }

    /// Returns how many keys and buttons are down.
    pub fn held_count(&self) -> u32 {
        let key_bits = self.connection.query_keymap().unwrap().reply().unwrap().keys;
        let keys: u32 = key_bits.iter().map(|byte| byte.count_ones()).sum();
        let buttons = (u16::from(self.query_pointer().mask) & BUTTON_BITS).count_ones();
        keys + buttons
    }

    /// Returns the pointer's position on the screen.
    pub fn pointer_position(&self) -> [i16; 2] {
        let pointer = self.query_pointer();
        [pointer.root_x, pointer.root_y]
    }

    /// Returns whether Caps Lock is on.
    pub fn caps_lock(&self) -> bool {
        self.query_pointer().mask.contains(KeyButMask::LOCK)
    }

    /// Returns the index of the keyboard layout in use, which XKB calls the locked group.
    pub fn layout_group(&self) -> u8 {
        let state = self.connection.xkb_get_state(xkb::ID::USE_CORE_KBD.into()).unwrap().reply().unwrap();
        state.locked_group.into()
    }

    /// Returns the keysyms of all keys.
    pub fn keymap(&self) -> Vec<u32> {
        let setup = self.connection.setup();
        let count = setup.max_keycode - setup.min_keycode + 1;
        self.connection.get_keyboard_mapping(setup.min_keycode, count).unwrap().reply().unwrap().keysyms
    }

    /// Returns each input device's id, its name, and the id of the device that it is attached to.
    pub fn devices(&self) -> Vec<(u16, String, u16)> {
        let devices = self.connection.xinput_xi_query_device(0u16).unwrap().reply().unwrap().infos;
        devices
            .into_iter()
            .map(|device| (device.deviceid, String::from_utf8(device.name).unwrap(), device.attachment))
            .collect()
    }

    /// Captures the screen, and returns its width and its pixels as `0xrrggbb`.
    pub(crate) fn screenshot(&self) -> (usize, Vec<u32>) {
        let screen = &self.connection.setup().roots[0];
        let width = screen.width_in_pixels;
        let height = screen.height_in_pixels;
        let image = self.connection.get_image(ImageFormat::Z_PIXMAP, screen.root, 0, 0, width, height, !0);
        let bytes = image.unwrap().reply().unwrap().data;
        let (pixels, _) = bytes.as_chunks();
        (width.into(), pixels.iter().map(|pixel| u32::from_le_bytes(*pixel) & 0xff_ffff).collect())
    }

    /// Returns whether a window manager has announced itself.
    pub fn has_window_manager(&self) -> bool {
        let property = self.atom("_NET_SUPPORTED");
        let supported = self.connection.get_property(false, self.root(), property, AtomEnum::ANY, 0, 1);
        supported.unwrap().reply().unwrap().value_len > 0
    }

    /// Returns the atom that has this name.
    fn atom(&self, name: &str) -> u32 {
        self.connection.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    /// Returns the root window.
    fn root(&self) -> u32 {
        self.connection.setup().roots[0].root
    }

    /// Asks for the pointer's position, and the state of the buttons and modifiers.
    fn query_pointer(&self) -> QueryPointerReply {
        self.connection.query_pointer(self.root()).unwrap().reply().unwrap()
    }
}

/// Things that other programs do to an owner's display. Most last only as long as this connection.
impl XServer {
    /// Switches Caps Lock on or off, and selects a keyboard layout by its index.
    pub fn set_locks(&self, caps_lock: bool, layout_group: u8) {
        let keyboard = xkb::ID::USE_CORE_KBD.into();
        let none = ModMask::default();
        let locked = if caps_lock { ModMask::LOCK } else { none };
        let group = layout_group.into();
        let request = self.connection.xkb_latch_lock_state(
            keyboard,
            ModMask::LOCK,
            locked,
            true,
            group,
            none,
            false,
            0,
        );
        request.unwrap().check().unwrap();
    }

    /// Locks the screen as i3lock does: covers it, and grabs the keyboard.
    pub fn lock_screen(&self) {
        self.grab_keyboard_on(self.cover_screen(0x000000));
    }

    /// Grabs the keyboard, and shows nothing.
    pub fn grab_keyboard(&self) {
        self.grab_keyboard_on(self.root());
    }

    /// Waits until the keyboard can be grabbed for this window, and grabs it.
    fn grab_keyboard_on(&self, window: u32) {
        wait_until("the keyboard is grabbed", || {
            let grab = self.connection.grab_keyboard(false, window, 0u32, GrabMode::ASYNC, GrabMode::ASYNC);
            grab.unwrap().reply().unwrap().status == GrabStatus::SUCCESS
        });
    }

    /// Activates the server's screen saver.
    pub fn blank_screen(&self) {
        self.connection.force_screen_saver(xproto::ScreenSaver::ACTIVE).unwrap().check().unwrap();
    }

    /// Shows an unmanaged window of this colour over the whole screen, and returns its id.
    pub fn cover_screen(&self, colour: u32) -> u32 {
        let window = self.connection.generate_id().unwrap();
        let attributes = CreateWindowAux::new().override_redirect(1).background_pixel(colour);
        let class = WindowClass::INPUT_OUTPUT;
        self.connection
            .create_window(0, window, self.root(), 0, 0, 4000, 4000, 0, class, 0, &attributes)
            .unwrap();
        self.connection.map_window(window).unwrap().check().unwrap();
        window
    }

    /// Adds a RandR monitor, or replaces the one with this name.
    ///
    /// The primary one claims the screen's only output, and so replaces the monitor that the server made for it.
    pub fn set_monitor(&self, name: &str, primary: bool, [x, y, width, height]: [u16; 4]) {
        let name = self.atom(name);
        let outputs = if primary {
            self.connection.randr_get_screen_resources(self.root()).unwrap().reply().unwrap().outputs
        } else {
            Vec::new()
        };
        let monitor = MonitorInfo {
            name,
            primary,
            automatic: false,
            x: x as i16,
            y: y as i16,
            width,
            height,
            width_in_millimeters: 1,
            height_in_millimeters: 1,
            outputs,
        };
        // In one grab, so that no one sees the monitor missing.
        self.connection.grab_server().unwrap();
        self.connection.randr_delete_monitor(self.root(), name).unwrap().ignore_error();
        self.connection.randr_set_monitor(self.root(), monitor).unwrap();
        self.connection.ungrab_server().unwrap().check().unwrap();
    }

    /// Sets a text property of the root window.
    pub fn set_root_property(&self, name: &str, text: &str) {
        let property = self.atom(name);
        self.connection
            .change_property8(PropMode::REPLACE, self.root(), property, AtomEnum::STRING, text.as_bytes())
            .unwrap()
            .check()
            .unwrap();
    }

    /// Presses or releases a key through XTEST, as a program would and a person could not.
    pub fn synthetic_key(&self, code: u8, down: bool) {
        let kind = if down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
        self.send_xtest_event(kind, code, [0, 0]);
    }

    /// Clicks at this point through XTEST, as a program would and a person could not.
    pub fn synthetic_click(&self, point: [i64; 2]) {
        self.send_xtest_event(xproto::MOTION_NOTIFY_EVENT, 0, point);
        self.send_xtest_event(xproto::BUTTON_PRESS_EVENT, 1, point);
        self.send_xtest_event(xproto::BUTTON_RELEASE_EVENT, 1, point);
    }

    /// Adds an XInput master device, which is a second pointer with its keyboard.
    pub fn add_master_device(&self, name: &str) {
        let master =
            xinput::HierarchyChangeDataAddMaster { send_core: true, enable: true, name: name.into() };
        let change = xinput::HierarchyChange {
            len: 2 + name.len().div_ceil(4) as u16,
            data: xinput::HierarchyChangeData::AddMaster(master),
        };
        self.connection.xinput_xi_change_hierarchy(&[change]).unwrap().check().unwrap();
    }

    /// Destroys the top-level window at this point.
    pub fn destroy_window_at(&self, [x, y]: [i64; 2]) {
        let request = self.connection.translate_coordinates(self.root(), self.root(), x as i16, y as i16);
        let window = request.unwrap().reply().unwrap().child;
        self.connection.destroy_window(window).unwrap().check().unwrap();
    }

    /// Sends one core input event through XTEST. `detail` is the key's code or the button's number.
    fn send_xtest_event(&self, kind: u8, detail: u8, [x, y]: [i64; 2]) {
        let request = self.connection.xtest_fake_input(kind, detail, 0, self.root(), x as i16, y as i16, 0);
        request.unwrap().check().unwrap();
    }
}
