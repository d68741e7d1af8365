//! One monitor's pixels as the compositor gives them, which may be turned, of another density, or in another order.

use handrail_desktop::{Frame, Rect};
use wayland_client::protocol::wl_output::Transform;

/// A pixel as a little-endian number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Packing {
    pub bytes: usize,
    /// Where the top eight bits of blue, green and red start.
    pub shifts: [u32; 3],
}

impl Packing {
    pub const BGRX: Self = Self { bytes: 4, shifts: [0, 8, 16] };
    pub const RGBX: Self = Self { bytes: 4, shifts: [16, 8, 0] };
}

pub(super) struct Raster<'a> {
    pub bytes: &'a [u8],
    pub size: [usize; 2],
    pub stride: usize,
    pub packing: Packing,
    pub transform: Transform,
    pub is_upside_down: bool,
}

impl Raster<'_> {
    /// `covers` is the monitor's area of the screen. `None` if the bytes are too few for the size.
    pub fn paint(&self, covers: Rect, frame: &mut Frame) -> Option<()> {
        let Some(shared) = covers.intersection(frame.area) else { return Some(()) };
        let [across, down] = [covers.width, covers.height].map(|it| it as usize);
        let is_plain = (self.size, self.packing, self.transform, self.is_upside_down)
            == ([across, down], Packing::BGRX, Transform::Normal, false);
        let (left, length) = ((shared.x - covers.x) as usize, shared.width as usize * 4);
        for y in shared.y..shared.bottom() {
            let start = ((y - frame.area.y) as usize * frame.area.width as usize
                + (shared.x - frame.area.x) as usize)
                * 4;
            let (row, y) = (&mut frame.pixels[start..start + length], (y - covers.y) as usize);
            if is_plain {
                row.copy_from_slice(self.bytes.get(y * self.stride + left * 4..)?.get(..length)?);
                continue;
            }
            for (pixel, x) in row.chunks_exact_mut(4).zip(left..) {
                pixel[..3].copy_from_slice(&self.colour_at([x, y], [across, down])?);
            }
        }
        Some(())
    }

    fn colour_at(&self, [x, y]: [usize; 2], [across, down]: [usize; 2]) -> Option<[u8; 3]> {
        let (right, bottom) = (across - 1 - x, down - 1 - y);
        // Each is so far along a side that is so long.
        let ((column, columns), (row, rows)) = match self.transform {
            Transform::_90 => ((y, down), (right, across)),
            Transform::_180 => ((right, across), (bottom, down)),
            Transform::_270 => ((bottom, down), (x, across)),
            Transform::Flipped => ((right, across), (y, down)),
            Transform::Flipped90 => ((y, down), (x, across)),
            Transform::Flipped180 => ((x, across), (bottom, down)),
            Transform::Flipped270 => ((bottom, down), (right, across)),
            _ => ((x, across), (y, down)),
        };
        let row = if self.is_upside_down { rows - 1 - row } else { row };
        let start =
            row * self.size[1] / rows * self.stride + column * self.size[0] / columns * self.packing.bytes;
        let bytes = self.bytes.get(start..start + self.packing.bytes)?;
        let number = bytes.iter().rev().fold(0, |number, byte| number << 8 | u32::from(*byte));
        Some(self.packing.shifts.map(|shift| (number >> shift) as u8))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn painted(bytes: &[u8], packing: Packing, is_upside_down: bool, covers: Rect) -> Option<Vec<u8>> {
        let raster =
            Raster { bytes, size: [1, 2], stride: 8, packing, transform: Transform::Normal, is_upside_down };
        let mut frame = Frame::black(Rect::new(5, 0, 1, 4));
        raster.paint(covers, &mut frame).map(|()| frame.pixels.chunks(4).map(|pixel| pixel[0]).collect())
    }

    #[test]
    fn padded_rows_of_any_packing_land_on_their_monitor_s_part_of_the_frame() {
        let (bytes, monitor) = ([1, 2, 3, 0, 9, 9, 9, 9, 4, 5, 6, 0], Rect::new(5, 1, 1, 2));
        assert_eq!(painted(&bytes, Packing::BGRX, false, monitor).unwrap(), [0, 1, 4, 0]);
        assert_eq!(painted(&bytes, Packing::RGBX, true, monitor).unwrap(), [0, 6, 3, 0]);
        assert_eq!(painted(&bytes, Packing::BGRX, false, Rect::new(4, 0, 2, 4)).unwrap(), [1, 1, 4, 4]);
        assert_eq!(painted(&bytes[..10], Packing::BGRX, false, monitor), None);
    }
}
