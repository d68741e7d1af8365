//! The window that shows the prompt and the indicator. No window manager handles it, so it never takes the focus.

use handrail_desktop::{Frame, Point, Rect, Result, Topology};
use parking_lot::Mutex;
use x11rb::connection::Connection as _;
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClipOrdering, ConfigureWindowAux, ConnectionExt as _,
    CreateWindowAux, ImageFormat, PropMode, Rectangle, StackMode, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::display::{Display, OrDisplayLost, reply};
use crate::monitors;

/// How many rows of pixels go in one request, which keeps it far below the server's limit at any scale.
const ROWS_PER_REQUEST: usize = 16;

/// The window that shows the prompt and the indicator.
pub(crate) struct Panel {
    pub window: Window,
    /// Where it is on the screen. It is `None` until the panel is first shown.
    pub area: Mutex<Option<Rect>>,
}

impl Panel {
    /// Creates the window, without showing it.
    pub fn create(display: &Display) -> Result<Self> {
        let conn = &display.conn;
        let window = display.conn.generate_id().or_display_lost()?;
        let unmanaged = CreateWindowAux::new().override_redirect(1);
        conn.create_window(0, window, display.root, 0, 0, 1, 1, 0, WindowClass::INPUT_OUTPUT, 0, &unmanaged)
            .or_display_lost()?;
        conn.change_property8(PropMode::REPLACE, window, AtomEnum::WM_NAME, AtomEnum::STRING, b"Handrail")
            .or_display_lost()?;
        conn.sync().or_display_lost()?;
        Ok(Self { window, area: Mutex::new(None) })
    }

    /// Shows these pixels. They become the window's background, which the server repaints by itself.
    ///
    /// The panel first appears at the frame's own position, and later stays where it is.
    pub fn show(&self, display: &Display, frame: &Frame) -> Result<()> {
        let conn = &display.conn;
        let Rect { width, height, .. } = frame.area;
        let pixmap = conn.generate_id().or_display_lost()?;
        let context = conn.generate_id().or_display_lost()?;
        conn.create_pixmap(24, pixmap, display.root, width as u16, height as u16).or_display_lost()?;
        conn.create_gc(context, pixmap, &Default::default()).or_display_lost()?;
        let row_bytes = width as usize * 4;
        for (rows, top) in
            frame.pixels.chunks(row_bytes * ROWS_PER_REQUEST).zip((0..).step_by(ROWS_PER_REQUEST))
        {
            let count = (rows.len() / row_bytes) as u16;
            conn.put_image(ImageFormat::Z_PIXMAP, pixmap, context, width as u16, count, 0, top, 0, 24, rows)
                .or_display_lost()?;
        }
        let spans: Vec<_> =
            frame.pixels.chunks(row_bytes).zip(0..).filter_map(|(row, y)| opaque_span(row, y)).collect();
        conn.shape_rectangles(SO::SET, SK::BOUNDING, ClipOrdering::UNSORTED, self.window, 0, 0, &spans)
            .or_display_lost()?;
        conn.change_window_attributes(
            self.window,
            &ChangeWindowAttributesAux::new().background_pixmap(pixmap),
        )
        .or_display_lost()?;
        conn.free_gc(context).or_display_lost()?;
        conn.free_pixmap(pixmap).or_display_lost()?;

        let earlier = *self.area.lock();
        self.place(display, Rect { width, height, ..earlier.unwrap_or(frame.area) })?;
        conn.map_window(self.window).or_display_lost()?;
        conn.clear_area(false, self.window, 0, 0, 0, 0).or_display_lost()?;
        conn.sync().or_display_lost()
    }

    /// Moves the panel's top left corner to this point, or as near as the monitors allow.
    pub fn move_to(&self, display: &Display, Point { x, y }: Point) -> Result<()> {
        let Some(area) = *self.area.lock() else { return Ok(()) };
        self.place(display, Rect { x, y, ..area })
    }

    /// Raises the panel above every window, or lowers it below them all, unless it is there already.
    pub fn stack(&self, display: &Display, on_top: bool) -> Result<()> {
        let siblings = reply(display.conn.query_tree(display.root))?.children;
        let (end, mode) =
            if on_top { (siblings.last(), StackMode::ABOVE) } else { (siblings.first(), StackMode::BELOW) };
        if end != Some(&self.window) {
            display
                .conn
                .configure_window(self.window, &ConfigureWindowAux::new().stack_mode(mode))
                .or_display_lost()?;
        }
        display.conn.flush().or_display_lost()
    }

    /// Moves and resizes the panel to `wanted`, shifted as needed to keep it whole on a monitor.
    fn place(&self, display: &Display, wanted: Rect) -> Result<()> {
        let area = Topology { monitors: monitors::list(display)?, scale: 1.0 }.keep_on_a_monitor(wanted);
        let geometry =
            ConfigureWindowAux::new().x(area.x).y(area.y).width(area.width as u32).height(area.height as u32);
        *self.area.lock() = Some(area);
        display.conn.configure_window(self.window, &geometry).or_display_lost()?;
        display.conn.flush().or_display_lost()
    }
}

/// Returns the part of row `y` from its first opaque pixel to its last, or `None` if it has none.
fn opaque_span(row: &[u8], y: i16) -> Option<Rectangle> {
    let is_opaque = |pixel: &[u8]| pixel[3] > 127;
    let first = row.chunks(4).position(is_opaque)?;
    let last = row.chunks(4).rposition(is_opaque)?;
    Some(Rectangle { x: first as i16, y, width: (last + 1 - first) as u16, height: 1 })
}
