//! Converting an application's coordinates to the screen's.

use atspi::{CoordType, State, StateSet};
use handrail_desktop::{AppSpace, Element, Point, Rect};

use crate::apps::Toolkit;

/// How an application's coordinates become the screen's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CoordinateSpace {
    /// Screen pixels for each of the application's.
    pub scale: f64,
    /// Where the window's content starts, for GTK 4 only, which knows only where things are in their window.
    pub window_origin: Option<Point>,
    /// The correction for what LibreOffice draws itself, which it reports as if its menu bar took no room.
    pub shift: Point,
    /// On Wayland, the point at which what an application takes for the screen starts.
    pub offset: Point,
}

impl CoordinateSpace {
    /// The space of an application that reports the screen's own coordinates.
    pub const SCREEN: Self =
        Self { scale: 1.0, window_origin: None, shift: Point { x: 0, y: 0 }, offset: Point { x: 0, y: 0 } };

    /// Returns the space in which an element of this toolkit was located.
    pub fn of(element: &Element, toolkit: Toolkit) -> Self {
        let AppSpace { origin, scale } = element.app_space;
        if toolkit == Toolkit::Gtk4 {
            Self { scale, window_origin: Some(origin), ..Self::SCREEN }
        } else {
            Self { scale, offset: origin, ..Self::SCREEN }
        }
    }

    /// Returns the mapping in the form that an element keeps.
    pub fn to_app_space(self) -> AppSpace {
        AppSpace { origin: self.origin(), scale: self.scale }
    }

    /// Returns where the application's point (0, 0) is on the screen.
    pub fn origin(self) -> Point {
        self.window_origin
            .unwrap_or(Point { x: self.offset.x + self.shift.x, y: self.offset.y + self.shift.y })
    }

    /// Converts one of the application's rectangles to the screen's coordinates.
    pub fn to_screen(self, rect: Rect) -> Rect {
        rect.scaled(self.scale).moved_by(self.origin())
    }

    /// Whether coordinates count from the window, as GTK 4's do.
    pub fn is_window_relative(self) -> bool {
        self.window_origin.is_some()
    }

    /// Returns the AT-SPI coordinate type to ask for.
    pub fn coord_type(self) -> u32 {
        let coord_type = if self.is_window_relative() { CoordType::Window } else { CoordType::Screen };
        coord_type as u32
    }

    /// Whether an element with these states is showing. GTK 4 gives that state to windows only, so there `Visible` counts.
    pub fn is_showing(self, states: StateSet) -> bool {
        states.contains(if self.is_window_relative() { State::Visible } else { State::Showing })
    }
}
