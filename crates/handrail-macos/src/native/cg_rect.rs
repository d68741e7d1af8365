//! Converts to and from Core Graphics' rectangles.

use objc2_core_foundation::{CGPoint, CGRect, CGSize};

use crate::coordinates::PointRect;

/// Converts a Core Graphics rectangle to plain numbers.
pub(crate) fn from_cg_rect(CGRect { origin, size }: CGRect) -> PointRect {
    [origin.x, origin.y, size.width, size.height]
}

/// Converts plain numbers to a Core Graphics rectangle.
pub(crate) fn to_cg_rect([x, y, width, height]: PointRect) -> CGRect {
    CGRect::new(CGPoint::new(x, y), CGSize::new(width, height))
}
