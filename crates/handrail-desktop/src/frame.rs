//! A buffer of pixels.

use crate::Rect;

/// How far a captured colour channel may be from the drawn one, and still match.
const COLOUR_TOLERANCE: u8 = 24;

/// Pixels of an area of the screen: blue, green, red and a fourth byte each, with no gaps between rows.
#[derive(Clone, Debug)]
pub struct Frame {
    pub area: Rect,
    pub pixels: Vec<u8>,
}

impl Frame {
    /// Creates a black frame that covers `area`.
    pub fn black(area: Rect) -> Self {
        Self { area, pixels: vec![0; area.width as usize * area.height as usize * 4] }
    }

    /// Whether a capture of the same size shows at least nine tenths of a sample of this frame's opaque pixels.
    ///
    /// The panel's dark background alone looks like a dark lock screen, so nearly all of it must match.
    pub fn is_shown_in(&self, captured: &Self) -> bool {
        let pairs = self.pixels.chunks(4).zip(captured.pixels.chunks(4));
        let mut matching = 0_usize;
        let mut different = 0_usize;
        for (expected, actual) in pairs.filter(|(pixel, _)| pixel[3] == u8::MAX).step_by(16) {
            if expected[..3].iter().zip(actual).all(|(one, other)| one.abs_diff(*other) <= COLOUR_TOLERANCE) {
                matching += 1;
            } else {
                different += 1;
            }
        }
        different * 9 <= matching
    }

    /// Draws the part of `other` that lies in both this frame and `clip`.
    pub fn paste_within(&mut self, other: &Self, clip: Rect) {
        let Some(overlap) = self.area.intersection(other.area).and_then(|both| both.intersection(clip))
        else {
            return;
        };
        let row_range = |area: Rect, y: i32| {
            let start = ((y - area.y) as usize * area.width as usize + (overlap.x - area.x) as usize) * 4;
            start..start + overlap.width as usize * 4
        };
        for y in overlap.y..overlap.bottom() {
            self.pixels[row_range(self.area, y)].copy_from_slice(&other.pixels[row_range(other.area, y)]);
        }
    }
}
