//! Converts between points and pixels.
//!
//! macOS measures in points, from the main display's top left corner. Handrail measures in pixels.

use handrail_desktop::{Point, Rect};

/// A rectangle in points: left, top, width and height.
pub type PointRect = [f64; 4];

/// The mapping between macOS's points and Handrail's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoordinateSpace {
    /// Pixels per point. All displays share the finest one's scale, so that they still meet edge to edge and none loses
    /// detail.
    pub scale: f64,
    /// The height of the main display, in points.
    pub main_height: f64,
}

impl CoordinateSpace {
    /// Returns the pixel that holds a position given in points.
    pub fn to_pixel(self, x: f64, y: f64) -> Point {
        Point { x: (x * self.scale).floor() as i32, y: (y * self.scale).floor() as i32 }
    }

    /// Converts a rectangle from points to pixels.
    pub fn to_pixel_rect(self, area: PointRect) -> Rect {
        let [x, y, width, height] = area.map(|points| (points * self.scale).round() as i32);
        Rect::new(x, y, width, height)
    }

    /// Converts a rectangle from pixels to points.
    pub fn to_point_rect(self, Rect { x, y, width, height }: Rect) -> PointRect {
        [x, y, width, height].map(|pixels| f64::from(pixels) / self.scale)
    }

    /// Converts a rectangle from pixels to AppKit's points, which count upwards from the main display's bottom.
    pub fn to_appkit_rect(self, rect: Rect) -> PointRect {
        let [x, y, width, height] = self.to_point_rect(rect);
        [x, self.main_height - y - height, width, height]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_display_above_and_left_of_a_retina_one_still_meets_it() {
        let space = CoordinateSpace { scale: 2.0, main_height: 900.0 };
        let main = space.to_pixel_rect([0.0, 0.0, 1440.0, 900.0]);
        let other = space.to_pixel_rect([-1920.0, -180.0, 1920.0, 1080.0]);
        assert_eq!([other.right(), other.bottom()], [main.x, main.bottom()]);
        assert!(other.contains(space.to_pixel(-0.25, -180.0)) && main.contains(space.to_pixel(0.0, 899.75)));
        assert_eq!(space.to_point_rect(other), [-1920.0, -180.0, 1920.0, 1080.0]);
        assert_eq!(space.to_appkit_rect(Rect::new(-200, -360, 200, 100)), [-100.0, 1030.0, 100.0, 50.0]);
    }
}
