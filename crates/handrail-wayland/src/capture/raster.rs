//! Converts a monitor's pixels as the compositor supplies them: perhaps rotated, scaled, or in another channel order.

use handrail_desktop::{Frame, Rect};
use wayland_client::protocol::wl_output::Transform;

/// How a pixel is stored, when its bytes are read as a little-endian number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PixelFormat {
    /// The size of one pixel.
    pub bytes: usize,
    /// Where the top eight bits of blue, green and red start.
    pub shifts: [u32; 3],
}

impl PixelFormat {
    pub const BGRX: Self = Self { bytes: 4, shifts: [0, 8, 16] };
    pub const RGBX: Self = Self { bytes: 4, shifts: [16, 8, 0] };
}

/// A borrowed image of one monitor, with what is needed to interpret its bytes.
pub(crate) struct Raster<'a> {
    pub bytes: &'a [u8],
    /// The width and height as stored, before `transform` is undone.
    pub size: [usize; 2],
    pub stride: usize,
    pub format: PixelFormat,
    pub transform: Transform,
    pub is_upside_down: bool,
}

impl Raster<'_> {
    /// Copies the image into `frame`, where it shows `screen_area`. Returns `None` if it has too few bytes.
    pub fn paint(&self, screen_area: Rect, frame: &mut Frame) -> Option<()> {
        let Some(overlap) = screen_area.intersection(frame.area) else { return Some(()) };
        let covered_size = [screen_area.width as usize, screen_area.height as usize];
        let needs_no_conversion = self.size == covered_size
            && self.format == PixelFormat::BGRX
            && self.transform == Transform::Normal
            && !self.is_upside_down;
        let left = (overlap.x - screen_area.x) as usize;
        let row_bytes = overlap.width as usize * 4;
        for screen_y in overlap.y..overlap.bottom() {
            let frame_x = (overlap.x - frame.area.x) as usize;
            let frame_y = (screen_y - frame.area.y) as usize;
            let start = (frame_y * frame.area.width as usize + frame_x) * 4;
            let row = &mut frame.pixels[start..start + row_bytes];
            let y = (screen_y - screen_area.y) as usize;
            if needs_no_conversion {
                row.copy_from_slice(self.bytes.get(y * self.stride + left * 4..)?.get(..row_bytes)?);
                continue;
            }
            for (pixel, x) in row.chunks_exact_mut(4).zip(left..) {
                pixel[..3].copy_from_slice(&self.colour_at([x, y], covered_size)?);
            }
        }
        Some(())
    }

    /// Returns the blue, green and red at a point of the image, when that is shown upright at this width and height.
    fn colour_at(&self, [x, y]: [usize; 2], [width, height]: [usize; 2]) -> Option<[u8; 3]> {
        let from_right = width - 1 - x;
        let from_bottom = height - 1 - y;
        // Each pair is a position along one of the stored image's axes, and that axis's length on screen.
        let ((column, columns), (row, rows)) = match self.transform {
            Transform::_90 => ((y, height), (from_right, width)),
            Transform::_180 => ((from_right, width), (from_bottom, height)),
            Transform::_270 => ((from_bottom, height), (x, width)),
            Transform::Flipped => ((from_right, width), (y, height)),
            Transform::Flipped90 => ((y, height), (x, width)),
            Transform::Flipped180 => ((x, width), (from_bottom, height)),
            Transform::Flipped270 => ((from_bottom, height), (from_right, width)),
            _ => ((x, width), (y, height)),
        };
        let row = if self.is_upside_down { rows - 1 - row } else { row };
        let start =
            row * self.size[1] / rows * self.stride + column * self.size[0] / columns * self.format.bytes;
        let bytes = self.bytes.get(start..start + self.format.bytes)?;
        let number = bytes.iter().rev().fold(0, |number, byte| number << 8 | u32::from(*byte));
        Some(self.format.shifts.map(|shift| (number >> shift) as u8))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn painted(
        bytes: &[u8],
        format: PixelFormat,
        is_upside_down: bool,
        screen_area: Rect,
    ) -> Option<Vec<u8>> {
        let raster =
            Raster { bytes, size: [1, 2], stride: 8, format, transform: Transform::Normal, is_upside_down };
        let mut frame = Frame::black(Rect::new(5, 0, 1, 4));
        raster.paint(screen_area, &mut frame).map(|()| frame.pixels.chunks(4).map(|pixel| pixel[0]).collect())
    }

    #[test]
    fn padded_rows_of_any_format_land_on_their_monitor_s_part_of_the_frame() {
        let (bytes, monitor) = ([1, 2, 3, 0, 9, 9, 9, 9, 4, 5, 6, 0], Rect::new(5, 1, 1, 2));
        assert_eq!(painted(&bytes, PixelFormat::BGRX, false, monitor).unwrap(), [0, 1, 4, 0]);
        assert_eq!(painted(&bytes, PixelFormat::RGBX, true, monitor).unwrap(), [0, 6, 3, 0]);
        assert_eq!(painted(&bytes, PixelFormat::BGRX, false, Rect::new(4, 0, 2, 4)).unwrap(), [1, 1, 4, 4]);
        assert_eq!(painted(&bytes[..10], PixelFormat::BGRX, false, monitor), None);
    }
}
