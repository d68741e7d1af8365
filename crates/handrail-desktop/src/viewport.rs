//! Converts between the pixels of a picture and those of the screen.

use handrail_contract::limits;
use handrail_core::{Point, Rect};

/// The part of the screen that a picture shows, and the picture's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewport {
    pub area: Rect,
    pub size: [u32; 2],
}

impl Viewport {
    /// Scales `area` down to `max_size` on its long edge, or to what models read well. Never enlarges.
    pub fn fit(area: Rect, max_size: Option<u32>) -> Self {
        let width = f64::from(area.width);
        let height = f64::from(area.height);
        let by_edge = f64::from(max_size.unwrap_or(limits::PICTURE_DEFAULT_EDGE)) / width.max(height);
        let by_pixels = match max_size {
            Some(_) => 1.0,
            None => (f64::from(limits::PICTURE_DEFAULT_PIXELS) / (width * height)).sqrt(),
        };
        let scale = by_edge.min(by_pixels).min(1.0);
        // The nudge keeps an exact fit from flooring to one pixel less.
        Self { area, size: [width, height].map(|edge| ((edge * scale + 1e-6) as u32).max(1)) }
    }

    /// Scales `area` up or down, so that it just fits in a picture of this size.
    pub fn fill(area: Rect, [width, height]: [u32; 2]) -> Self {
        let edges = [area.width, area.height].map(f64::from);
        let scale = (f64::from(width) / edges[0]).min(f64::from(height) / edges[1]);
        Self { area, size: edges.map(|edge| ((edge * scale).round() as u32).max(1)) }
    }

    /// Returns the number of screen pixels per picture pixel, horizontally and vertically.
    fn scale(self) -> [f64; 2] {
        [
            f64::from(self.area.width) / f64::from(self.size[0]),
            f64::from(self.area.height) / f64::from(self.size[1]),
        ]
    }

    /// Returns the screen pixel under the middle of a picture pixel.
    pub fn to_screen(self, [x, y]: [f64; 2]) -> Point {
        let [scale_x, scale_y] = self.scale();
        Point {
            x: self.area.x + ((x.floor() + 0.5) * scale_x) as i32,
            y: self.area.y + ((y.floor() + 0.5) * scale_y) as i32,
        }
    }

    /// Returns the area of the screen that a box in the picture covers. It is never empty.
    pub fn box_to_screen(self, [x0, y0, x1, y1]: [f64; 4]) -> Rect {
        let [scale_x, scale_y] = self.scale();
        let [x0, y0] = [x0 * scale_x, y0 * scale_y].map(|edge| edge.floor() as i32);
        let [x1, y1] = [x1 * scale_x, y1 * scale_y].map(|edge| (edge - 1e-6).ceil() as i32);
        Rect::from_corners(x0, y0, x1.max(x0 + 1), y1.max(y0 + 1))
            .moved_by(Point { x: self.area.x, y: self.area.y })
    }

    /// Returns the picture pixel that shows a point on the screen.
    pub fn to_picture(self, point: Point) -> [i32; 2] {
        let [scale_x, scale_y] = self.scale();
        let convert =
            |at: i32, from: i32, scale: f64| ((f64::from(at) - f64::from(from) + 0.5) / scale).floor() as i32;
        [convert(point.x, self.area.x, scale_x), convert(point.y, self.area.y, scale_y)]
    }

    /// Returns the corners, in the picture, of an area of the screen.
    pub fn box_to_picture(self, rect: Rect) -> [i32; 4] {
        let [x0, y0] = self.to_picture(Point { x: rect.x, y: rect.y });
        let [x1, y1] = self.to_picture(Point { x: rect.right(), y: rect.bottom() });
        [x0, y0, x1, y1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_fits_the_default_bounds_and_is_never_enlarged() {
        let size = |width, height, max_size| Viewport::fit(Rect::new(0, 0, width, height), max_size).size;
        assert_eq!(size(1280, 800, None), [1280, 800]);
        assert_eq!(size(1920, 1080, None), [1429, 804]);
        assert_eq!(size(3136, 200, None), [1568, 100]);
        assert_eq!(size(1920, 1080, Some(1280)), [1280, 720]);
        assert_eq!(size(1920, 1080, Some(4000)), [1920, 1080]);
    }

    #[test]
    fn every_picture_pixel_maps_to_a_screen_pixel_that_maps_back() {
        for max_size in [97, 640, 1429, 1920] {
            let view = Viewport::fit(Rect::new(-300, 40, 1920, 1080), Some(max_size));
            for x in 0..view.size[0] as i32 {
                let y = x % view.size[1] as i32;
                let on_screen = view.to_screen([x.into(), y.into()]);
                assert!(view.area.contains(on_screen));
                assert_eq!(view.to_picture(on_screen), [x, y]);
            }
        }
    }
}
