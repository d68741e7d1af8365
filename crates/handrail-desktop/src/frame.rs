//! A buffer of pixels.

use crate::Rect;

/// Pixels of an area of the screen: blue, green, red and a fourth byte each, with no gaps between rows.
#[derive(Debug)]
pub struct Frame {
    pub area: Rect,
    pub pixels: Vec<u8>,
}

impl Frame {
    /// Creates a black frame that covers `area`.
    pub fn black(area: Rect) -> Self {
        Self { area, pixels: vec![0; area.width as usize * area.height as usize * 4] }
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
