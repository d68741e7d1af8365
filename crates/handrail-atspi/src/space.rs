use atspi::{State, StateSet};
use handrail_desktop::Point;

/// How an application's coordinates become the screen's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    /// Screen pixels for each of the application's.
    pub scale: f64,
    /// GTK 4 knows only where things are in their window. This is where that window's content starts.
    pub window_origin: Option<Point>,
    /// What LibreOffice draws itself is reported as if its menu bar took no room.
    pub shift: Point,
    /// On Wayland, what an application takes for the screen starts here.
    pub offset: Point,
}

impl Space {
    pub const SCREEN: Self =
        Self { scale: 1.0, window_origin: None, shift: Point { x: 0, y: 0 }, offset: Point { x: 0, y: 0 } };
    pub fn origin(self) -> Point {
        self.window_origin
            .unwrap_or(Point { x: self.offset.x + self.shift.x, y: self.offset.y + self.shift.y })
    }
    /// GTK 4 marks only windows as showing.
    pub fn shows(self, states: StateSet) -> bool {
        states.contains(if self.window_origin.is_some() { State::Visible } else { State::Showing })
    }
}
