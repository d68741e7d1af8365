use std::os::unix::net::UnixStream;
use std::path::Path;

use x11rb::connection::Connection as _;
use x11rb::protocol::xinput::ConnectionExt as _;
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, ImageFormat, KeyButMask, ModMask};
use x11rb::rust_connection::{DefaultStream, RustConnection};

/// A desktop's X server, asked directly.
pub struct XServer(pub(crate) RustConnection);

impl XServer {
    pub fn connect(socket: &Path) -> Self {
        let (stream, _) = DefaultStream::from_unix_stream(UnixStream::connect(socket).unwrap()).unwrap();
        let connection = RustConnection::connect_to_stream(stream, 0).unwrap();
        connection.xkb_use_extension(1, 0).unwrap().reply().unwrap();
        Self(connection)
    }

    /// How many keys and buttons are down.
    pub fn held(&self) -> u32 {
        let keys = self.0.query_keymap().unwrap().reply().unwrap().keys;
        keys.iter().map(|byte| byte.count_ones()).sum::<u32>()
            + (u16::from(self.pointer().1) & 0x1f00).count_ones()
    }

    pub fn pointer_at(&self) -> [i16; 2] {
        self.pointer().0
    }

    pub fn caps_lock(&self) -> bool {
        self.pointer().1.contains(KeyButMask::LOCK)
    }

    pub fn group(&self) -> u8 {
        self.0.xkb_get_state(xkb::ID::USE_CORE_KBD.into()).unwrap().reply().unwrap().locked_group.into()
    }

    pub fn set_locks(&self, on: bool, group: u8) {
        let (core, none) = (xkb::ID::USE_CORE_KBD.into(), ModMask::default());
        let locked = if on { ModMask::LOCK } else { none };
        self.0
            .xkb_latch_lock_state(core, ModMask::LOCK, locked, true, group.into(), none, false, 0)
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn keymap(&self) -> Vec<u32> {
        let (first, last) = (self.0.setup().min_keycode, self.0.setup().max_keycode);
        self.0.get_keyboard_mapping(first, last - first + 1).unwrap().reply().unwrap().keysyms
    }

    /// Each device's id, name and attachment.
    pub fn devices(&self) -> Vec<(u16, String, u16)> {
        let devices = self.0.xinput_xi_query_device(0u16).unwrap().reply().unwrap().infos;
        devices
            .into_iter()
            .map(|it| (it.deviceid, String::from_utf8(it.name).unwrap(), it.attachment))
            .collect()
    }

    /// The screen's width, and its pixels as 0xRRGGBB.
    pub(crate) fn picture(&self) -> (usize, Vec<u32>) {
        let screen = &self.0.setup().roots[0];
        let image = self.0.get_image(
            ImageFormat::Z_PIXMAP,
            screen.root,
            0,
            0,
            screen.width_in_pixels,
            screen.height_in_pixels,
            !0,
        );
        let bytes = image.unwrap().reply().unwrap().data;
        (
            screen.width_in_pixels.into(),
            bytes.as_chunks().0.iter().map(|pixel| u32::from_le_bytes(*pixel) & 0xff_ffff).collect(),
        )
    }

    pub fn has_window_manager(&self) -> bool {
        let list = self.0.get_property(false, self.root(), self.atom("_NET_SUPPORTED"), AtomEnum::ANY, 0, 1);
        list.unwrap().reply().unwrap().value_len > 0
    }

    pub(crate) fn atom(&self, name: &str) -> u32 {
        self.0.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    pub(crate) fn root(&self) -> u32 {
        self.0.setup().roots[0].root
    }

    fn pointer(&self) -> ([i16; 2], KeyButMask) {
        let pointer = self.0.query_pointer(self.root()).unwrap().reply().unwrap();
        ([pointer.root_x, pointer.root_y], pointer.mask)
    }
}
