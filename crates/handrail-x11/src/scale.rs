//! The desktop's scale factor, which X itself does not know. Desktops state it in two ways.

use handrail_desktop::Result;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _};

use crate::display::{Display, optional_reply, reply, reply_text};

/// The resolution that stands for a scale of 1.
const PLAIN_DPI: f32 = 96.0;
/// The name of the XSETTINGS entry that holds a whole scale factor. Xfce sets only this.
const SCALING_FACTOR: &[u8] = b"Gdk/WindowScalingFactor";

/// Reads the scale: the greater of what the `Xft.dpi` resource and XSETTINGS say, from 1 to 4.
pub(crate) fn read(display: &Display) -> Result<f32> {
    let resources = reply_text(display.property(display.root, AtomEnum::RESOURCE_MANAGER))?;
    let dpi = resources.lines().find_map(|line| line.strip_prefix("Xft.dpi:")?.trim().parse::<f32>().ok());
    let mut scale = dpi.filter(|dpi| dpi.is_finite()).map_or(1.0, |dpi| dpi / PLAIN_DPI);
    let owner = reply(display.conn.get_selection_owner(display.atoms._XSETTINGS_S0))?.owner;
    if owner != x11rb::NONE
        && let Some(settings) = optional_reply(display.property(owner, display.atoms._XSETTINGS_SETTINGS))?
        && let Some(factor) = find_integer(&settings.value, SCALING_FACTOR)
    {
        scale = scale.max(factor as f32);
    }
    Ok(scale.clamp(1.0, 4.0))
}

/// Finds an integer among the bytes of XSETTINGS.
///
/// The first byte gives their order. An entry's name is padded to four bytes, and followed by a serial number and its value.
fn find_integer(settings: &[u8], name: &[u8]) -> Option<u32> {
    let start = settings.windows(name.len()).position(|bytes| bytes == name)?;
    let value = *settings.get(start + name.len().next_multiple_of(4) + 4..)?.first_chunk()?;
    Some(if settings[0] == 0 { u32::from_le_bytes(value) } else { u32::from_be_bytes(value) })
}
