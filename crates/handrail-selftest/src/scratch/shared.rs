//! What the scratch window shows and reports, in every toolkit.

use handrail_os::json_lines;
use serde::{Deserialize, Serialize};

pub(crate) const TITLE: &str = "Handrail scratch window";
/// The password field's text, which no check may be able to read.
pub(crate) const PASSWORD: &str = "not-to-be-read";
/// The red, green and blue of the empty area.
pub(crate) const BACKGROUND_COLOUR: [u8; 3] = [0xe8, 0xc0, 0x60];

/// Something that happened in the scratch window, which it prints as a line of JSON.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ScratchEvent {
    /// The window has opened.
    Ready,
    /// Its button was pressed.
    Pressed,
    /// The text field's text changed to this.
    Text(String),
    /// A mouse button went down on the empty area.
    Down,
    /// A mouse button was released there.
    Up,
}

/// Prints an event on standard output, for the self-test to read.
pub(super) fn report_event(event: ScratchEvent) {
    // It fails only if the self-test has gone, and this process then exits too.
    let _ = json_lines::write(std::io::stdout(), &event);
}
