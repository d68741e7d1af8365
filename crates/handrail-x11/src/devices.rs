//! The input devices, and what each holds down.

use handrail_desktop::{InputDevices, Result};
use x11rb::protocol::xinput::{self, ConnectionExt as _, DeviceType, InputStateData, XIDeviceInfo};

use crate::display::{Display, optional_reply, reply};

/// The keys and buttons that are down, with one bit for each code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Pressed {
    pub keys: [u8; 32],
    pub buttons: [u8; 32],
}

impl Pressed {
    /// Whether no key and no button is down.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Whether the bit for this key code or button number is set.
pub(crate) fn has_bit(bits: &[u8; 32], number: u8) -> bool {
    bits[usize::from(number / 8)] & 1 << (number % 8) != 0
}

/// Lists every input device, masters and slaves.
pub(crate) fn list(display: &Display) -> Result<Vec<XIDeviceInfo>> {
    // Version 2.2 is asked for, because with an earlier one no raw event arrives during a grab.
    reply(display.conn.xinput_xi_query_version(2, 2))?;
    Ok(reply(display.conn.xinput_xi_query_device(xinput::Device::ALL))?.infos)
}

/// Whether this is an XTEST device, through which programs send input.
pub(crate) fn is_synthetic(device: &XIDeviceInfo) -> bool {
    device.name.ends_with(b"XTEST keyboard") || device.name.ends_with(b"XTEST pointer")
}

/// Whether this is a keyboard or a pointer whose input goes to a master device.
fn is_attached_slave(device: &XIDeviceInfo) -> bool {
    [DeviceType::SLAVE_KEYBOARD, DeviceType::SLAVE_POINTER].contains(&device.type_)
}

/// Returns what one device holds down. A device that has just been unplugged holds nothing.
pub(crate) fn pressed_on(display: &Display, device: u16) -> Result<Pressed> {
    let mut pressed = Pressed::default();
    let Some(state) = optional_reply(display.conn.xinput_query_device_state(device as u8))? else {
        return Ok(pressed);
    };
    for class in state.classes {
        match class.data {
            InputStateData::Key(state) => pressed.keys = state.keys,
            InputStateData::Button(state) => pressed.buttons = state.buttons,
            _ => {}
        }
    }
    Ok(pressed)
}

/// Returns what the person's own devices hold down.
pub(crate) fn pressed_by_person(display: &Display) -> Result<Pressed> {
    pressed_on_all(display, |device| !is_synthetic(device))
}

/// Returns what the XTEST devices hold down.
pub(crate) fn pressed_synthetically(display: &Display) -> Result<Pressed> {
    pressed_on_all(display, is_synthetic)
}

/// Returns everything that is down on any of the attached devices that `is_wanted` picks.
fn pressed_on_all(display: &Display, is_wanted: fn(&XIDeviceInfo) -> bool) -> Result<Pressed> {
    let union = |one: [u8; 32], other: [u8; 32]| std::array::from_fn(|index| one[index] | other[index]);
    let mut all = Pressed::default();
    for device in list(display)? {
        if is_attached_slave(&device) && is_wanted(&device) {
            let pressed = pressed_on(display, device.deviceid)?;
            all.keys = union(all.keys, pressed.keys);
            all.buttons = union(all.buttons, pressed.buttons);
        }
    }
    Ok(all)
}

/// Records the devices and what each is attached to, so that a later change can be noticed.
pub(crate) fn snapshot(display: &Display) -> Result<InputDevices> {
    let mut snapshot = InputDevices::default();
    for device in list(display)? {
        let name = format!("{} {}", device.deviceid, String::from_utf8_lossy(&device.name));
        match device.type_ {
            DeviceType::MASTER_KEYBOARD | DeviceType::MASTER_POINTER => snapshot.masters.push(name),
            DeviceType::FLOATING_SLAVE => snapshot.attachments.push((name, "nothing".into())),
            _ => snapshot.attachments.push((name, device.attachment.to_string())),
        }
    }
    Ok(snapshot)
}
