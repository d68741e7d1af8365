//! A person's devices on X11: the server's own mouse and keyboard, not its XTEST devices.

use std::io::IoSlice;

use x11rb::connection::RequestConnection as _;
use x11rb::cookie::VoidCookie;
use x11rb::protocol::xinput::{self, ConnectionExt as _};
use x11rb::protocol::xtest::{self, ConnectionExt as _};

use super::devices::Devices;
use crate::x_server::XServer;

/// A person's monitor, keyboard and mouse on Xvfb.
pub(crate) struct X11Devices {
    server: XServer,
    /// The device id of Xvfb's mouse.
    mouse: u8,
    /// The device id of Xvfb's keyboard.
    keyboard: u8,
    /// The number of the XInput extension's first event.
    first_event: u8,
}

impl X11Devices {
    /// Finds this server's own mouse and keyboard.
    pub fn new(server: XServer) -> Self {
        let devices = server.devices();
        let find_id = |wanted: &str| {
            let (id, _, _) = devices.iter().find(|(_, name, _)| name == wanted).unwrap();
            *id as u8
        };
        let extension = server.connection.extension_information(xinput::X11_EXTENSION_NAME).unwrap().unwrap();
        server.connection.xinput_xi_query_version(2, 2).unwrap().reply().unwrap();
        Self {
            server,
            mouse: find_id("Xvfb mouse"),
            keyboard: find_id("Xvfb keyboard"),
            first_event: extension.first_event,
        }
    }

    /// Sends an XInput event as if it came from this device. `detail` is the key's code or the button's number.
    fn send_device_event(&self, event: u8, detail: u8, device: u8) {
        let kind = self.first_event + event;
        let request = self.server.connection.xtest_fake_input(kind, detail, 0, x11rb::NONE, 0, 0, device);
        request.unwrap().check().unwrap();
    }
}

impl Devices for X11Devices {
    fn screenshot(&self) -> (usize, Vec<u32>) {
        self.server.screenshot()
    }

    fn key(&self, code: u8, down: bool) {
        let event = if down { xinput::DEVICE_KEY_PRESS_EVENT } else { xinput::DEVICE_KEY_RELEASE_EVENT };
        self.send_device_event(event, code, self.keyboard);
    }

    fn button(&self, down: bool) {
        let event =
            if down { xinput::DEVICE_BUTTON_PRESS_EVENT } else { xinput::DEVICE_BUTTON_RELEASE_EVENT };
        self.send_device_event(event, 1, self.mouse);
    }

    /// Writes the request by hand: a device's motion is two events in one request, which `x11rb` has no call for.
    fn move_to(&self, [x, y]: [i64; 2]) {
        const MORE_EVENTS: u8 = 0x80;
        let connection = &self.server.connection;
        let mut request = [0; 68];

        // The header, with the request's length in units of four bytes.
        request[0] =
            connection.extension_information(xtest::X11_EXTENSION_NAME).unwrap().unwrap().major_opcode;
        request[1] = xtest::FAKE_INPUT_REQUEST;
        request[2..4].copy_from_slice(&17u16.to_ne_bytes());

        // The motion event, whose last byte names the device and says that another event follows.
        request[4] = self.first_event + xinput::DEVICE_MOTION_NOTIFY_EVENT;
        request[35] = self.mouse | MORE_EVENTS;

        // The valuator event, with its two axes.
        request[36] = self.first_event + xinput::DEVICE_VALUATOR_EVENT;
        request[37] = self.mouse;
        request[42] = 2;
        request[44..48].copy_from_slice(&(x as i32).to_ne_bytes());
        request[48..52].copy_from_slice(&(y as i32).to_ne_bytes());

        let sent: VoidCookie<_> =
            connection.send_request_without_reply(&[IoSlice::new(&request)], Vec::new()).unwrap();
        sent.check().unwrap();
    }
}
