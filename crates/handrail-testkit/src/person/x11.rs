//! The X server's own mouse and keyboard, not its XTEST devices.

use std::io::IoSlice;

use x11rb::connection::RequestConnection as _;
use x11rb::cookie::VoidCookie;
use x11rb::protocol::xinput::{self, ConnectionExt as _};
use x11rb::protocol::xtest::{self, ConnectionExt as _};

use super::Body;
use crate::XServer;

pub(crate) struct AtX11 {
    x: XServer,
    mouse: u8,
    keyboard: u8,
    first_event: u8,
}

impl AtX11 {
    pub fn new(x: XServer) -> Self {
        let devices = x.devices();
        let device = |name: &str| devices.iter().find(|device| device.1 == name).unwrap().0 as u8;
        let first_event = x.0.extension_information(xinput::X11_EXTENSION_NAME).unwrap().unwrap().first_event;
        x.0.xinput_xi_query_version(2, 2).unwrap().reply().unwrap();
        Self { mouse: device("Xvfb mouse"), keyboard: device("Xvfb keyboard"), first_event, x }
    }

    fn fake(&self, event: u8, detail: u8, device: u8) {
        self.x
            .0
            .xtest_fake_input(self.first_event + event, detail, 0, x11rb::NONE, 0, 0, device)
            .unwrap()
            .check()
            .unwrap();
    }
}

impl Body for AtX11 {
    fn picture(&self) -> (usize, Vec<u32>) {
        self.x.picture()
    }

    fn key(&self, code: u8, down: bool) {
        self.fake(
            if down { xinput::DEVICE_KEY_PRESS_EVENT } else { xinput::DEVICE_KEY_RELEASE_EVENT },
            code,
            self.keyboard,
        );
    }

    fn button(&self, down: bool) {
        self.fake(
            if down { xinput::DEVICE_BUTTON_PRESS_EVENT } else { xinput::DEVICE_BUTTON_RELEASE_EVENT },
            1,
            self.mouse,
        );
    }

    /// A device's motion is two events in one request, which `x11rb` has no call for.
    fn move_to(&self, [x, y]: [i64; 2]) {
        const MORE_EVENTS: u8 = 0x80;
        let mut request = [0; 68];
        request[..2].copy_from_slice(&[
            self.x.0.extension_information(xtest::X11_EXTENSION_NAME).unwrap().unwrap().major_opcode,
            xtest::FAKE_INPUT_REQUEST,
        ]);
        request[2..4].copy_from_slice(&17u16.to_ne_bytes());
        (request[4], request[35]) =
            (self.first_event + xinput::DEVICE_MOTION_NOTIFY_EVENT, self.mouse | MORE_EVENTS);
        (request[36], request[37], request[42]) =
            (self.first_event + xinput::DEVICE_VALUATOR_EVENT, self.mouse, 2);
        request[44..52].copy_from_slice([x as i32, y as i32].map(i32::to_ne_bytes).as_flattened());
        let sent: VoidCookie<_> =
            self.x.0.send_request_without_reply(&[IoSlice::new(&request)], Vec::new()).unwrap();
        sent.check().unwrap();
    }
}
