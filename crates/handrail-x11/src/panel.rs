//! The window that shows the prompt and the indicator. No window manager handles it, so it never takes the focus.
//!
//! A compositor can leave any window out of what it draws, as an overview does. So under one, a *copy* of the panel lies
//! in the compositor's own overlay, where the server draws it over everything. Clicks pass through the copy.

use handrail_desktop::{Frame, Point, Rect, Result, Topology};
use parking_lot::Mutex;
use x11rb::connection::Connection as _;
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClipOrdering, ConfigureWindowAux, ConnectionExt as _,
    CreateWindowAux, EXPOSE_EVENT, EventMask, ExposeEvent, ImageFormat, PropMode, Rectangle, StackMode,
    Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::display::{Display, OrDisplayLost, optional_reply};
use crate::monitors;

/// How many rows of pixels go in one request, which keeps it far below the server's limit at any scale.
const ROWS_PER_REQUEST: usize = 16;

/// The kinds of window that Handrail shows. Each has its number in a property, by which a guardian knows it too.
#[derive(Clone, Copy)]
pub(crate) enum OwnWindow {
    Panel = 1,
    Outline = 2,
}

impl OwnWindow {
    /// Creates a window of this kind, without showing it.
    pub fn create(self, display: &Display, parent: Window) -> Result<Window> {
        let conn = &display.conn;
        let window = conn.generate_id().or_display_lost()?;
        let unmanaged = CreateWindowAux::new().override_redirect(1);
        conn.create_window(0, window, parent, 0, 0, 1, 1, 0, WindowClass::INPUT_OUTPUT, 0, &unmanaged)
            .or_display_lost()?;
        conn.change_property8(PropMode::REPLACE, window, AtomEnum::WM_NAME, AtomEnum::STRING, b"Handrail")
            .or_display_lost()?;
        conn.change_property32(
            PropMode::REPLACE,
            window,
            display.atoms._HANDRAIL_WINDOW,
            AtomEnum::CARDINAL,
            &[self as u32],
        )
        .or_display_lost()?;
        Ok(window)
    }
}

/// Makes a window take no clicks.
pub(crate) fn let_clicks_through(display: &Display, window: Window) -> Result<()> {
    display
        .conn
        .shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, window, 0, 0, &[])
        .or_display_lost()?;
    Ok(())
}

/// The window that shows the prompt and the indicator.
pub(crate) struct Panel {
    pub window: Window,
    /// Where it is on the screen. It is `None` until the panel is first shown.
    pub area: Mutex<Option<Rect>>,
    /// The pixels that it shows. They stay locked until the server has them.
    pixels: Mutex<Option<Frame>>,
    /// The copy, and the overlay that it is in.
    copy: Mutex<Option<(Window, Window)>>,
}

impl Panel {
    /// Creates the window, without showing it.
    pub fn create(display: &Display) -> Result<Self> {
        let window = OwnWindow::Panel.create(display, display.root)?;
        display.conn.sync().or_display_lost()?;
        Ok(Self { window, area: Mutex::default(), pixels: Mutex::default(), copy: Mutex::default() })
    }

    /// Shows these pixels. The panel first appears at the frame's own position, and later stays where it is.
    pub fn show(&self, display: &Display, frame: &Frame) -> Result<()> {
        let mut pixels = self.pixels.lock();
        *pixels = Some(frame.clone());
        let earlier = *self.area.lock();
        let Rect { width, height, .. } = frame.area;
        for window in self.windows() {
            set_background(display, window, frame)?;
        }
        self.place(display, Rect { width, height, ..earlier.unwrap_or(frame.area) })?;
        for window in self.windows() {
            display.conn.map_window(window).or_display_lost()?;
            display.conn.clear_area(false, window, 0, 0, 0, 0).or_display_lost()?;
        }
        display.conn.sync().or_display_lost()
    }

    /// Moves the panel's top left corner to this point, or as near as the monitors allow.
    pub fn move_to(&self, display: &Display, Point { x, y }: Point) -> Result<()> {
        let Some(area) = *self.area.lock() else { return Ok(()) };
        self.place(display, Rect { x, y, ..area })
    }

    /// Raises the panel above everything, or lowers it below every window, unless it is there already.
    pub fn stack(&self, display: &Display, on_top: bool) -> Result<()> {
        restack(display, self.window, display.root, on_top)?;
        let overlay = if on_top { display.overlay()? } else { None };
        self.keep_copy_in(display, overlay)?;
        display.conn.flush().or_display_lost()
    }

    /// Whether there is a copy, which shows even where another window takes the clicks.
    pub fn has_raised_copy(&self) -> bool {
        self.copy.lock().is_some()
    }

    /// Whether the screen shows the panel's pixels in its place.
    pub fn is_visible(&self, display: &Display) -> Result<bool> {
        let pixels = self.pixels.lock();
        let (Some(drawn), Some(area)) = (&*pixels, *self.area.lock()) else { return Ok(false) };
        let Rect { x, y, width, height } = area;
        let request = display.conn.get_image(
            ImageFormat::Z_PIXMAP,
            display.root,
            x as i16,
            y as i16,
            width as u16,
            height as u16,
            !0,
        );
        // The server refuses an area that is larger than the screen, and then there is no telling.
        let Some(image) = optional_reply(request)? else { return Ok(true) };
        Ok(drawn.is_shown_in(&Frame { area, pixels: image.data }))
    }

    /// Removes the copy, and asks the compositor to draw its place again. KWin would otherwise leave its pixels there.
    pub fn remove_copy(&self, display: &Display) -> Result<()> {
        let Some((copy, _)) = self.copy.lock().take() else { return Ok(()) };
        display.conn.destroy_window(copy).or_display_lost()?.ignore_error();
        let Rect { x, y, width, height } = self.area.lock().unwrap_or_default();
        let [x, y, width, height] = [x, y, width, height].map(|length| length as u16);
        let expose = ExposeEvent {
            response_type: EXPOSE_EVENT,
            window: display.root,
            x,
            y,
            width,
            height,
            ..Default::default()
        };
        display
            .conn
            .send_event(false, display.root, EventMask::EXPOSURE, expose)
            .or_display_lost()?
            .ignore_error();
        display.conn.sync().or_display_lost()
    }

    /// Returns the panel's window, and its copy if there is one.
    fn windows(&self) -> Vec<Window> {
        [self.window].into_iter().chain(self.copy.lock().map(|(copy, _)| copy)).collect()
    }

    /// Keeps a copy of the panel on top in this overlay, or none at all.
    fn keep_copy_in(&self, display: &Display, overlay: Option<Window>) -> Result<()> {
        let pixels = self.pixels.lock();
        let current = *self.copy.lock();
        if let Some((copy, parent)) = current {
            if Some(parent) == overlay {
                return restack(display, copy, parent, true);
            }
            self.remove_copy(display)?;
        }
        let (Some(overlay), Some(frame), Some(area)) = (overlay, &*pixels, *self.area.lock()) else {
            return Ok(());
        };
        let copy = OwnWindow::Panel.create(display, overlay)?;
        let_clicks_through(display, copy)?;
        set_background(display, copy, frame)?;
        *self.copy.lock() = Some((copy, overlay));
        self.place(display, area)?;
        display.conn.map_window(copy).or_display_lost()?;
        Ok(())
    }

    /// Moves and resizes the panel to `wanted`, shifted as needed to keep it whole on a monitor.
    fn place(&self, display: &Display, wanted: Rect) -> Result<()> {
        let area = Topology { monitors: monitors::list(display)?, scale: 1.0 }.keep_on_a_monitor(wanted);
        let geometry =
            ConfigureWindowAux::new().x(area.x).y(area.y).width(area.width as u32).height(area.height as u32);
        *self.area.lock() = Some(area);
        for window in self.windows() {
            display.conn.configure_window(window, &geometry).or_display_lost()?;
        }
        display.conn.flush().or_display_lost()
    }
}

/// Puts a window above or below all of its parent's other children, unless it is there already.
fn restack(display: &Display, window: Window, parent: Window, on_top: bool) -> Result<()> {
    let Some(tree) = optional_reply(display.conn.query_tree(parent))? else { return Ok(()) };
    let siblings = tree.children;
    let (end, mode) =
        if on_top { (siblings.last(), StackMode::ABOVE) } else { (siblings.first(), StackMode::BELOW) };
    if end != Some(&window) {
        display
            .conn
            .configure_window(window, &ConfigureWindowAux::new().stack_mode(mode))
            .or_display_lost()?;
    }
    Ok(())
}

/// Makes these pixels a window's background, which the server repaints by itself, and its opaque ones the window's shape.
fn set_background(display: &Display, window: Window, frame: &Frame) -> Result<()> {
    let conn = &display.conn;
    let Rect { width, height, .. } = frame.area;
    let pixmap = conn.generate_id().or_display_lost()?;
    let context = conn.generate_id().or_display_lost()?;
    conn.create_pixmap(24, pixmap, display.root, width as u16, height as u16).or_display_lost()?;
    conn.create_gc(context, pixmap, &Default::default()).or_display_lost()?;
    let row_bytes = width as usize * 4;
    for (rows, top) in frame.pixels.chunks(row_bytes * ROWS_PER_REQUEST).zip((0..).step_by(ROWS_PER_REQUEST))
    {
        let count = (rows.len() / row_bytes) as u16;
        conn.put_image(ImageFormat::Z_PIXMAP, pixmap, context, width as u16, count, 0, top, 0, 24, rows)
            .or_display_lost()?;
    }
    let spans: Vec<_> =
        frame.pixels.chunks(row_bytes).zip(0..).filter_map(|(row, y)| opaque_span(row, y)).collect();
    conn.shape_rectangles(SO::SET, SK::BOUNDING, ClipOrdering::UNSORTED, window, 0, 0, &spans)
        .or_display_lost()?;
    conn.change_window_attributes(window, &ChangeWindowAttributesAux::new().background_pixmap(pixmap))
        .or_display_lost()?;
    conn.free_gc(context).or_display_lost()?;
    conn.free_pixmap(pixmap).or_display_lost()?;
    Ok(())
}

/// Returns the part of row `y` from its first opaque pixel to its last, or `None` if it has none.
fn opaque_span(row: &[u8], y: i16) -> Option<Rectangle> {
    let is_opaque = |pixel: &[u8]| pixel[3] > 127;
    let first = row.chunks(4).position(is_opaque)?;
    let last = row.chunks(4).rposition(is_opaque)?;
    Some(Rectangle { x: first as i16, y, width: (last + 1 - first) as u16, height: 1 })
}
