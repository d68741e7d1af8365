//! The evdev codes of mouse buttons, which Wayland's pointer protocols use.

use handrail_contract::Button;

pub(crate) const LEFT_BUTTON: u32 = 0x110;
pub(crate) const RIGHT_BUTTON: u32 = 0x111;

/// Returns a button's evdev code.
pub(crate) fn button_code(button: Button) -> u32 {
    match button {
        Button::Right => RIGHT_BUTTON,
        Button::Middle => 0x112,
        Button::Back => 0x113,
        Button::Forward => 0x114,
        _ => LEFT_BUTTON,
    }
}
