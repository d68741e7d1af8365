//! Converts keys to the keysyms of X11 and Wayland.

use handrail_contract::{Key, NamedKey};
use xkeysym::Keysym;

/// Returns the keysym that types `key`, as for binding it to a spare key code.
///
/// It prefers Unicode keysyms, which are exact in every toolkit. The legacy ones are not.
pub fn to_keysym(key: Key) -> Option<Keysym> {
    const UNICODE: u32 = 0x0100_0000;
    const KEYPAD: u32 = 0xff80;
    Some(match key {
        Key::Char(character) if u32::from(character) < 0x100 => Keysym::from_char(character),
        Key::Char(character) => Keysym::new(UNICODE | u32::from(character)),
        Key::Function(number) => Keysym::new(Keysym::F1.raw() + u32::from(number) - 1),
        Key::Keypad(character) => Keysym::new(KEYPAD + u32::from(character)),
        Key::Named(named) => named_keysym(named)?,
        _ => return None,
    })
}

/// Returns the keysym of a named key.
fn named_keysym(key: NamedKey) -> Option<Keysym> {
    Some(match key {
        NamedKey::Control => Keysym::Control_L,
        NamedKey::Shift => Keysym::Shift_L,
        NamedKey::Alt => Keysym::Alt_L,
        NamedKey::Super => Keysym::Super_L,
        NamedKey::RightControl => Keysym::Control_R,
        NamedKey::RightShift => Keysym::Shift_R,
        NamedKey::RightAlt => Keysym::Alt_R,
        NamedKey::RightSuper => Keysym::Super_R,
        NamedKey::AltGr => Keysym::ISO_Level3_Shift,
        NamedKey::Enter => Keysym::Return,
        NamedKey::KeypadEnter => Keysym::KP_Enter,
        NamedKey::Tab => Keysym::Tab,
        NamedKey::Escape => Keysym::Escape,
        NamedKey::Backspace => Keysym::BackSpace,
        NamedKey::Delete => Keysym::Delete,
        NamedKey::Insert => Keysym::Insert,
        NamedKey::Home => Keysym::Home,
        NamedKey::End => Keysym::End,
        NamedKey::PageUp => Keysym::Page_Up,
        NamedKey::PageDown => Keysym::Page_Down,
        NamedKey::Left => Keysym::Left,
        NamedKey::Right => Keysym::Right,
        NamedKey::Up => Keysym::Up,
        NamedKey::Down => Keysym::Down,
        NamedKey::CapsLock => Keysym::Caps_Lock,
        NamedKey::NumLock => Keysym::Num_Lock,
        NamedKey::ScrollLock => Keysym::Scroll_Lock,
        NamedKey::PrintScreen => Keysym::Print,
        NamedKey::Pause => Keysym::Pause,
        NamedKey::Menu => Keysym::Menu,
        _ => return None,
    })
}
