//! The data with which a pointer is aimed at an element.

use crate::{Handle, Point, Rect};

/// How an application's own coordinates map to the screen's: they are multiplied by `scale`, and then moved to `origin`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AppSpace {
    pub origin: Point,
    pub scale: f64,
}

impl Default for AppSpace {
    fn default() -> Self {
        Self { origin: Point::default(), scale: 1.0 }
    }
}

impl AppSpace {
    /// Converts a point on the screen to the application's coordinates.
    pub fn to_app(self, point: Point) -> Point {
        let convert =
            |at: i32, origin: i32| (f64::from(at.saturating_sub(origin)) / self.scale).floor() as i32;
        Point { x: convert(point.x, self.origin.x), y: convert(point.y, self.origin.y) }
    }
}

/// An application's answer to what a click at a point would reach.
#[derive(Clone, Debug, PartialEq)]
pub enum Hit {
    /// The target, or something that passes the click on to it.
    Target,
    /// A control of its own inside the target, such as a row's Delete button.
    InnerControl(Cover),
    /// Something else.
    Other(Cover),
    /// The application has no hit test that can be trusted.
    Unknown,
}

/// What a click would reach in place of its target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cover {
    /// Elements by which it can be named, the best first. A tree need not list any of them.
    pub handles: Vec<Handle>,
    /// Where it is. `None` if the point only misses the target, as between two lines of a link.
    pub area: Option<Rect>,
}

/// Where in its scrolling area an element is to be put.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    /// Anywhere. An element that shows whole is left where it is.
    Nearest,
    Centre,
    Top,
    /// Far enough below the top to clear a header. It is asked for only after `Top`.
    BelowTop,
    Bottom,
}
