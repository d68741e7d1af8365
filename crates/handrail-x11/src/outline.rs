//! The line around a control that is the person's to use.

use handrail_desktop::{OUTLINE_COLOUR, OUTLINE_WIDTH, Rect, Result};
use x11rb::connection::Connection as _;
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ClipOrdering, ConfigureWindowAux, ConnectionExt as _, Rectangle, StackMode,
    Window,
};

use crate::display::{Display, OrDisplayLost as _};
use crate::panel::{OwnWindow, let_clicks_through};

/// A window in the shape of a frame, which takes no clicks.
pub(crate) struct Outline(Window);

impl Outline {
    /// Creates the window, without showing it.
    pub fn create(display: &Display) -> Result<Self> {
        let window = OwnWindow::Outline.create(display, display.root)?;
        let colour = ChangeWindowAttributesAux::new().background_pixel(OUTLINE_COLOUR);
        display.conn.change_window_attributes(window, &colour).or_display_lost()?;
        let_clicks_through(display, window)?;
        Ok(Self(window))
    }

    /// Shows the line around an area, or hides it.
    pub fn show(&self, display: &Display, area: Option<Rect>) -> Result<()> {
        let conn = &display.conn;
        let Some(inner) = area else {
            conn.unmap_window(self.0).or_display_lost()?;
            return conn.flush().or_display_lost();
        };
        let Rect { x, y, width, height } = inner.grown_by(OUTLINE_WIDTH);
        let place = ConfigureWindowAux::new().x(x).y(y).width(width as u32).height(height as u32);
        conn.configure_window(self.0, &place.stack_mode(StackMode::ABOVE)).or_display_lost()?;
        let whole = Rectangle { x: 0, y: 0, width: width as u16, height: height as u16 };
        let inset = OUTLINE_WIDTH as i16;
        let hole = Rectangle { x: inset, y: inset, width: inner.width as u16, height: inner.height as u16 };
        for (operation, part) in [(SO::SET, whole), (SO::SUBTRACT, hole)] {
            conn.shape_rectangles(operation, SK::BOUNDING, ClipOrdering::UNSORTED, self.0, 0, 0, &[part])
                .or_display_lost()?;
        }
        conn.map_window(self.0).or_display_lost()?;
        conn.flush().or_display_lost()
    }
}
