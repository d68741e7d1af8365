//! The input devices, and what each holds down.

use handrail_desktop::{InputDevices, Result};
use x11rb::protocol::xinput::{self, ConnectionExt as _, DeviceType, InputStateData, XIDeviceInfo};

use crate::display::{Display, reply, reply_if_there};

/// One bit for each key or button.
pub(crate) type Bits = [u8; 32];

pub(crate) fn list(display: &Display) -> Result<Vec<XIDeviceInfo>> {
    // Before 2.2, no raw event arrives during a grab.
    reply(display.x.xinput_xi_query_version(2, 2))?;
    Ok(reply(display.x.xinput_xi_query_device(xinput::Device::ALL))?.infos)
}

pub(crate) fn is_synthetic(device: &XIDeviceInfo) -> bool {
    device.name.ends_with(b"XTEST keyboard") || device.name.ends_with(b"XTEST pointer")
}

pub(crate) fn is_attached_slave(device: &XIDeviceInfo) -> bool {
    [DeviceType::SLAVE_KEYBOARD, DeviceType::SLAVE_POINTER].contains(&device.type_)
}

/// Its keys and its buttons. A device that has just been pulled out holds nothing.
pub(crate) fn held_by(display: &Display, device: u16) -> Result<(Bits, Bits)> {
    let mut held = (Bits::default(), Bits::default());
    for class in reply_if_there(display.x.xinput_query_device_state(device as u8))?
        .into_iter()
        .flat_map(|it| it.classes)
    {
        match class.data {
            InputStateData::Key(state) => held.0 = state.keys,
            InputStateData::Button(state) => held.1 = state.buttons,
            _ => {}
        }
    }
    Ok(held)
}

/// What all the synthetic devices hold, or all the others.
pub(crate) fn held_by_all(display: &Display, synthetic: bool) -> Result<(Bits, Bits)> {
    let mut all = (Bits::default(), Bits::default());
    let merged = |one: Bits, other: Bits| std::array::from_fn(|index| one[index] | other[index]);
    for device in
        list(display)?.iter().filter(|device| is_attached_slave(device) && is_synthetic(device) == synthetic)
    {
        let (keys, buttons) = held_by(display, device.deviceid)?;
        all = (merged(all.0, keys), merged(all.1, buttons));
    }
    Ok(all)
}

pub(crate) fn census(display: &Display) -> Result<InputDevices> {
    let mut census = InputDevices::default();
    for device in list(display)? {
        let name = format!("{} {}", device.deviceid, String::from_utf8_lossy(&device.name));
        match device.type_ {
            DeviceType::MASTER_KEYBOARD | DeviceType::MASTER_POINTER => census.masters.push(name),
            DeviceType::FLOATING_SLAVE => census.attachments.push((name, "nothing".into())),
            _ => census.attachments.push((name, device.attachment.to_string())),
        }
    }
    Ok(census)
}
