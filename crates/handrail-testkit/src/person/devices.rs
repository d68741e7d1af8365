//! What a simulated person needs from each kind of display, and helpers for the implementations.

use std::process::Command;

/// The X11 code of the left Control key.
pub const CONTROL: u8 = 37;
/// The X11 code of the left Alt key.
pub const ALT: u8 = 64;
/// The X11 code of the End key.
pub const END: u8 = 115;
/// The X11 code of the Enter key.
pub const ENTER: u8 = 36;
/// The X11 code of the Escape key.
pub const ESCAPE: u8 = 9;
/// The X11 code of the left Super key.
pub const SUPER: u8 = 133;

/// How much larger a key's X11 code is than its evdev code, which Wayland uses.
pub(super) const EVDEV_OFFSET: u32 = 8;
/// The evdev code of the left mouse button.
pub(super) const LEFT_BUTTON: u32 = 0x110;

/// The monitor, keyboard and mouse that a simulated person uses, on one kind of display.
pub(crate) trait Devices: Send + Sync {
    /// Captures the screen, and returns its width and its pixels as `0xrrggbb`.
    fn screenshot(&self) -> (usize, Vec<u32>);

    /// Presses or releases the key with this X11 code.
    fn key(&self, code: u8, down: bool);

    /// Presses or releases the left mouse button.
    fn button(&self, down: bool);

    /// Moves the pointer to this point of the screen.
    fn move_to(&self, point: [i64; 2]);
}

/// Runs a command line with the environment of `template`, and returns its standard output.
pub(super) fn run_with_env(template: &Command, line: &str) -> Vec<u8> {
    let environment = template.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let output = Command::new("env").args(line.split(' ')).env_clear().envs(environment).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Packs each three bytes of red, green and blue into one `0xrrggbb`.
pub(super) fn pack_rgb(rgb: &[u8]) -> Vec<u32> {
    rgb.chunks(3).map(|pixel| u32::from_be_bytes([0, pixel[0], pixel[1], pixel[2]])).collect()
}
