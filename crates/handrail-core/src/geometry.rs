//! Points and rectangles, in screen pixels.

use serde::{Deserialize, Serialize};

/// A position on the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

/// An area of the screen.
///
/// Applications report sizes and places up to the limits of `i32`, so the arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    /// Creates a rectangle from its top left corner and its size.
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    /// Creates a rectangle from its top left and bottom right corners.
    pub fn from_corners(x0: i32, y0: i32, x1: i32, y1: i32) -> Self {
        Self::new(x0, y0, x1.saturating_sub(x0), y1.saturating_sub(y0))
    }

    /// Returns the first column to the right of the rectangle.
    pub fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    /// Returns the first row below the rectangle.
    pub fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    /// Whether it covers no pixel.
    pub fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    /// Returns the point in the middle.
    pub fn centre(self) -> Point {
        Point { x: self.x.saturating_add(self.width / 2), y: self.y.saturating_add(self.height / 2) }
    }

    /// Whether the point is inside. The right and bottom edges are outside.
    pub fn contains(self, point: Point) -> bool {
        (self.x..self.right()).contains(&point.x) && (self.y..self.bottom()).contains(&point.y)
    }

    /// Whether all of `other` is inside.
    pub fn encloses(self, other: Self) -> bool {
        self.intersection(other) == Some(other)
    }

    /// Returns the rectangle with this margin added on every side.
    pub fn grown_by(self, margin: i32) -> Self {
        let right = self.right().saturating_add(margin);
        let bottom = self.bottom().saturating_add(margin);
        Self::from_corners(self.x.saturating_sub(margin), self.y.saturating_sub(margin), right, bottom)
    }

    /// Returns the rectangle with its position and size multiplied by `scale`.
    pub fn scaled(self, scale: f64) -> Self {
        let scaled = |length: i32| (f64::from(length) * scale).round() as i32;
        Self::new(scaled(self.x), scaled(self.y), scaled(self.width), scaled(self.height))
    }

    /// Returns the rectangle shifted by this offset.
    pub fn moved_by(self, by: Point) -> Self {
        Self { x: self.x.saturating_add(by.x), y: self.y.saturating_add(by.y), ..self }
    }

    /// Returns the area that both cover, or `None` if they do not overlap.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let right = self.right().min(other.right());
        let bottom = self.bottom().min(other.bottom());
        let shared = Self::from_corners(self.x.max(other.x), self.y.max(other.y), right, bottom);
        if shared.is_empty() { None } else { Some(shared) }
    }

    /// Returns the smallest rectangle that covers both.
    pub fn union(self, other: Self) -> Self {
        let right = self.right().max(other.right());
        let bottom = self.bottom().max(other.bottom());
        Self::from_corners(self.x.min(other.x), self.y.min(other.y), right, bottom)
    }
}

/// One monitor, and the area of the screen that it shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Monitor {
    pub name: String,
    pub area: Rect,
}
