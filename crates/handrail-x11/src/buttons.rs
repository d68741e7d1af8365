//! The numbers of the pointer's buttons, which the owner may have swapped, as for a left hand.

use handrail_contract::Button;
use handrail_desktop::{InputCode, Result, Wheel};
use x11rb::protocol::xinput::ConnectionExt as _;
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::display::{Display, reply};

/// For each physical button of the XTEST pointer, from 1 on, the logical button that applications get.
pub(crate) struct ButtonMap(Vec<u8>);

impl ButtonMap {
    /// Reads the map. An event goes through the device's own map, and then through the core pointer's.
    pub fn load(display: &Display, device: u16) -> Result<Self> {
        let own = display.conn.xinput_get_device_button_mapping(device as u8);
        let core = reply(display.conn.get_pointer_mapping())?.map;
        let through_core = |number: u8| {
            let mapped = number.checked_sub(1).and_then(|index| core.get(usize::from(index)));
            mapped.copied().unwrap_or(number)
        };
        Ok(Self(reply(own)?.map.into_iter().map(through_core).collect()))
    }

    /// Returns the number to send so that applications get this key or button.
    pub fn physical_number(&self, code: InputCode) -> u8 {
        let logical = logical_number(code);
        if let InputCode::Key(_) = code {
            return logical;
        }
        match self.0.iter().position(|mapped| *mapped == logical) {
            Some(index) => index as u8 + 1,
            None => logical,
        }
    }
}

/// Returns the key code or button number that applications know. Each direction of the wheel is a button.
pub(crate) fn logical_number(code: InputCode) -> u8 {
    match code {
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
