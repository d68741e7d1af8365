//! Finds the panel's buttons by their colours, as a person would, and clicks them.

use handrail_desktop::{Frame, Point};
use handrail_fake::FakeDesktop;

/// The colour of Allow and Resume, once they take clicks.
pub const ALLOW: [u8; 3] = [0x1a, 0x7f, 0x4b];
/// The colour of Stop and Deny.
pub const STOP: [u8; 3] = [0xc4, 0x30, 0x38];
/// The colour of a monitor's check box while it is ticked.
pub const TICKED_MONITOR: [u8; 3] = [0x2f, 0x6f, 0xdd];

/// Waits for a button of this colour, and returns a point on the lowest one, measured from the panel's corner.
#[track_caller]
pub fn wait_for_button(desktop: &FakeDesktop, colour: [u8; 3]) -> Point {
    let mut found = None;
    desktop.wait_until(|state| {
        found = state.panel.as_ref().and_then(|panel| find_button(&panel.frame, colour));
        found.is_some()
    });
    found.unwrap()
}

/// Has the person click the lowest button of this colour, and waits until the panel has been redrawn or removed.
#[track_caller]
pub fn click(desktop: &FakeDesktop, colour: [u8; 3]) {
    let point = wait_for_button(desktop, colour);
    let frames_before = desktop.read(|state| state.panel.as_ref().unwrap().frames_shown);
    desktop.person().click_panel(point);
    desktop.wait_until(|state| state.panel.as_ref().is_none_or(|panel| panel.frames_shown > frames_before));
}

/// Returns a point a little above the last run of pixels in this colour.
fn find_button(frame: &Frame, [red, green, blue]: [u8; 3]) -> Option<Point> {
    let run = [blue, green, red, 0xff].repeat(6);
    let pixel = frame.pixels.windows(run.len()).step_by(4).rposition(|pixels| pixels == run)? as i32;
    Some(Point { x: pixel % frame.area.width, y: pixel / frame.area.width - 4 })
}
