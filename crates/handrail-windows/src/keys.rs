//! Virtual keys, and the pointer's coordinates, as `SendInput` takes them.

use std::ops::Range;

use handrail_contract::{Button, Key, NamedKey};
use handrail_desktop::{KeyCode, Point, Rect, Stroke};

pub const SHIFT: KeyCode = 0xa0;
pub const CAPS_LOCK: KeyCode = 0x14;
/// Handrail's own code for the keypad's Enter. Windows has one code for both, and a flag that tells them apart.
const KEYPAD_ENTER: KeyCode = 0x10d;
/// Codes that no keyboard has. Each stands for a character that is sent as itself, and all of them fit in the ledger.
pub const SPARE: Range<KeyCode> = 0x200..0x260;
/// `VK_PACKET`, the code under which Windows reports any character that was sent as itself.
const PACKET: KeyCode = 0xe7;

/// Returns the code of a key that is the same in every layout. Returns `None` for a character.
pub fn fixed_code(key: Key) -> Option<KeyCode> {
    use NamedKey::*;
    Some(match key {
        Key::Function(number @ 1..=24) => 0x6f + KeyCode::from(number),
        Key::Keypad(sign) => 0x60 + "0123456789*+,-./".find(sign)? as KeyCode,
        Key::Named(named) => match named {
            Backspace => 0x08,
            Tab => 0x09,
            Enter => 0x0d,
            KeypadEnter => KEYPAD_ENTER,
            Pause => 0x13,
            CapsLock => CAPS_LOCK,
            Escape => 0x1b,
            PageUp => 0x21,
            PageDown => 0x22,
            End => 0x23,
            Home => 0x24,
            Left => 0x25,
            Up => 0x26,
            Right => 0x27,
            Down => 0x28,
            PrintScreen => 0x2c,
            Insert => 0x2d,
            Delete => 0x2e,
            Super => 0x5b,
            RightSuper => 0x5c,
            Menu => 0x5d,
            NumLock => 0x90,
            ScrollLock => 0x91,
            Shift => SHIFT,
            RightShift => 0xa1,
            Control => 0xa2,
            RightControl => 0xa3,
            Alt => 0xa4,
            RightAlt | AltGr => 0xa5,
            _ => return None,
        },
        _ => return None,
    })
}

/// Converts the result of `VkKeyScanExW` to the keys to press.
///
/// Returns `None` for a character that needs Ctrl or Alt, since those could trigger a shortcut.
pub fn stroke_from_scan(answer: i16) -> Option<Stroke> {
    match answer.to_le_bytes() {
        [code, 0] => Some(vec![code.into()]),
        [code, 1] => Some(vec![SHIFT, code.into()]),
        _ => None,
    }
}

/// Returns the virtual key under which Windows reports the state of `code`.
pub fn virtual_key(code: KeyCode) -> KeyCode {
    if SPARE.contains(&code) { PACKET } else { code & 0xff }
}

/// Whether a key must be sent with the extended-key flag.
///
/// Without that flag, an arrow would be the keypad's, and a right modifier would be the left one.
pub fn is_extended(code: KeyCode) -> bool {
    matches!(code, 0x21..=0x28 | 0x2c..=0x2e | 0x5b..=0x5d | 0x6f | 0x90 | 0xa3 | 0xa5 | KEYPAD_ENTER)
}

/// Returns the virtual key of the physical mouse button that acts as `button`.
///
/// `SendInput` and the key state use physical buttons, whichever of them the owner has made the primary one.
pub fn physical_button(button: Button, are_swapped: bool) -> KeyCode {
    match (button, are_swapped) {
        (Button::Right, false) | (Button::Left, true) => 2,
        (Button::Middle, _) => 4,
        (Button::Back, _) => 5,
        (Button::Forward, _) => 6,
        _ => 1,
    }
}

/// Converts a pixel to `SendInput`'s absolute coordinates.
///
/// These count in 65,536ths of all the monitors together. The result aims at the middle of the pixel.
pub fn to_absolute(point: Point, screen: Rect) -> [i32; 2] {
    let along = |at: i32, from: i32, size: i32| {
        ((i64::from(at - from) * 65_536 + 32_768) / i64::from(size.max(1))) as i32
    };
    [along(point.x, screen.x, screen.width), along(point.y, screen.y, screen.height)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_have_their_documented_codes_and_flags() {
        let code = |name| fixed_code(handrail_contract::parse_chord(name).unwrap()[0]);
        assert_eq!(
            ["F1", "F24", "KP_0", "KP_Add", "KP_Divide", "a"].map(code),
            [Some(0x70), Some(0x87), Some(0x60), Some(0x6b), Some(0x6f), None]
        );
        assert_eq!(
            ["Left", "KP_4", "Enter", "KP_Enter"].map(|name| is_extended(code(name).unwrap())),
            [true, false, false, true]
        );
        assert_eq!([KEYPAD_ENTER, SPARE.start].map(virtual_key), [0x0d, PACKET]);
        assert_eq!(
            [0x41, 0x141, 0x651, -1].map(stroke_from_scan),
            [Some(vec![0x41]), Some(vec![SHIFT, 0x41]), None, None]
        );
        assert_eq!([false, true].map(|swapped| physical_button(Button::Left, swapped)), [1, 2]);
    }

    #[test]
    fn every_pixel_of_monitors_with_a_negative_origin_is_reached() {
        let screen = Rect::new(-2560, -360, 6400, 2160);
        for x in screen.x..screen.right() {
            let [across, down] = to_absolute(Point { x, y: -360 }, screen).map(i64::from);
            assert_eq!([(across * 6400) >> 16, (down * 2160) >> 16], [i64::from(x + 2560), 0]);
        }
    }
}
