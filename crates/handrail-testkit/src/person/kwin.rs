//! A person's devices on KWin: its protocol for fake input, and its interface for screenshots.

use std::collections::HashMap;
use std::io::Read as _;
use std::os::fd::AsFd as _;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Mutex;

use tokio::runtime::Runtime;
use wayland_client::globals::registry_queue_init;
use wayland_client::{Connection, EventQueue, delegate_noop};
use wayland_protocols_plasma::fake_input::client::org_kde_kwin_fake_input::OrgKdeKwinFakeInput;
use zbus::zvariant::{Fd, OwnedValue, Value};

use super::devices::{Devices, EVDEV_OFFSET, LEFT_BUTTON};
use super::sway::IgnoreEvents;

const SCREENSHOTS: &str = "org.kde.KWin.ScreenShot2";
/// The width and height of the monitor that `FullDesktop` gives KWin.
const SIZE: [u32; 2] = [1400, 900];

delegate_noop!(IgnoreEvents: OrgKdeKwinFakeInput);

/// A person's monitor, keyboard and mouse on KWin.
pub(crate) struct KwinDevices {
    queue: Mutex<EventQueue<IgnoreEvents>>,
    input: OrgKdeKwinFakeInput,
    bus: zbus::Connection,
    runtime: Runtime,
}

impl KwinDevices {
    /// Connects to the KWin on this socket and this bus, and adds a keyboard and a pointer to its seat.
    pub fn new(socket: &Path, bus_address: &str) -> Self {
        let connection = Connection::from_socket(UnixStream::connect(socket).unwrap()).unwrap();
        let (globals, queue) = registry_queue_init::<IgnoreEvents>(&connection).unwrap();
        let input: OrgKdeKwinFakeInput = globals.bind(&queue.handle(), 4..=4, ()).unwrap();
        input.authenticate("Person".into(), "To play the owner".into());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let bus = runtime
            .block_on(async { zbus::connection::Builder::address(bus_address)?.build().await })
            .unwrap();
        let devices = Self { queue: Mutex::new(queue), input, bus, runtime };
        // The seat has a pointer only from now on. A click that came along with it would reach no program.
        devices.flush();
        devices
    }

    /// Waits until KWin has handled everything sent so far.
    fn flush(&self) {
        self.queue.lock().unwrap().roundtrip(&mut IgnoreEvents).unwrap();
    }
}

impl Devices for KwinDevices {
    fn screenshot(&self) -> (usize, Vec<u32>) {
        let [width, height] = SIZE;
        let (mut reader, writer) = std::io::pipe().unwrap();
        let arguments = (0, 0, width, height, HashMap::<&str, Value>::new(), Fd::from(writer.as_fd()));
        let call = self.bus.call_method(
            Some("org.kde.KWin"),
            "/org/kde/KWin/ScreenShot2",
            Some(SCREENSHOTS),
            "CaptureArea",
            &arguments,
        );
        let _: HashMap<String, OwnedValue> =
            self.runtime.block_on(call).unwrap().body().deserialize().unwrap();
        let mut bytes = vec![0; (width * height * 4) as usize];
        reader.read_exact(&mut bytes).unwrap();
        let (pixels, _) = bytes.as_chunks();
        (width as usize, pixels.iter().map(|pixel| u32::from_le_bytes(*pixel) & 0xff_ffff).collect())
    }

    fn key(&self, code: u8, down: bool) {
        self.input.keyboard_key(u32::from(code) - EVDEV_OFFSET, down.into());
        self.flush();
    }

    fn button(&self, down: bool) {
        self.input.button(LEFT_BUTTON, down.into());
        self.flush();
    }

    fn move_to(&self, [x, y]: [i64; 2]) {
        self.input.pointer_motion_absolute(x as f64, y as f64);
        self.flush();
    }
}
