//! Captures pixels through shared memory.
//!
//! A memfd is passed to the server, because SysV segments do not work across namespaces.

use std::fs::File;
use std::os::unix::fs::FileExt as _;
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{Capture, PixelSource, Rect, Result, Surface};
use parking_lot::Mutex;
use rustix::fs::MemfdFlags;
use x11rb::connection::Connection as _;
use x11rb::protocol::composite::{ConnectionExt as _, Redirect};
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, Drawable, ImageFormat};

use crate::display::{Display, OrDisplayLost as _, display_lost, optional_reply, outer_rect, reply};

/// The size of each segment, which holds the largest screen that is supported.
const MAX_SCREEN_BYTES: u64 = 16_384 * 8_192 * 4;

/// A block of memory that is shared with the X server, which writes one image into it.
struct Segment {
    id: shm::Seg,
    /// It is read and not mapped, because a server that shrank the file could otherwise crash this process.
    memory: File,
}

/// Captures parts of the screen and of single windows.
pub(crate) struct Capturer {
    /// A segment is in use while a [`Capture`] holds it too.
    segments: Mutex<Vec<Arc<Segment>>>,
}

/// The pixels of one capture, which keep their segment from being reused.
struct SegmentPixels(Arc<Segment>);

impl PixelSource for SegmentPixels {
    fn read_at(&self, offset: usize, pixels: &mut [u8]) -> std::io::Result<()> {
        self.0.memory.read_exact_at(pixels, offset as u64)
    }
}

impl Capturer {
    /// Checks the colour depth, and makes the server keep every window's pixels off screen.
    pub fn new(display: &Display) -> Result<Self> {
        let conn = &display.conn;
        if reply(conn.get_geometry(display.root))?.depth != 24 {
            return Err(Reason::UnsupportedPlatform.because("the display must have 24-bit colour"));
        }
        // Every window keeps pixels of its own from the start, so a covered one needs no repaint.
        reply(conn.composite_query_version(0, 4))?;
        conn.composite_redirect_subwindows(display.root, Redirect::AUTOMATIC)
            .or_display_lost()?
            .check()
            .or_display_lost()?;
        Ok(Self { segments: Mutex::default() })
    }

    /// Captures an area of the screen as it is shown.
    pub fn capture_screen(&self, display: &Display, area: Rect) -> Result<Capture> {
        self.get_image(display, display.root, Rect::default(), area)?.ok_or_else(display_lost)
    }

    /// Captures one window's own pixels within `area`, even where it is covered.
    ///
    /// Returns `None` if the window is gone, is not shown, or lies outside `area`.
    pub fn capture_surface(
        &self,
        display: &Display,
        surface: Surface,
        area: Rect,
    ) -> Result<Option<Capture>> {
        let Some(area) = area.intersection(surface.frame) else { return Ok(None) };
        // The pixmap includes any shadow and invisible border.
        let Some(geometry) = optional_reply(display.conn.get_geometry(surface.handle as u32))? else {
            return Ok(None);
        };
        // A resize gives the window a new pixmap, so it is named afresh each time.
        let pixmap = display.conn.generate_id().or_display_lost()?;
        display.conn.composite_name_window_pixmap(surface.handle as u32, pixmap).or_display_lost()?;
        let capture = self.get_image(display, pixmap, outer_rect(&geometry), area);
        display.conn.free_pixmap(pixmap).or_display_lost()?;
        capture
    }

    /// Has the server copy `area` out of `source`, which lies at `source_area` on the screen. Returns `None` if it refuses.
    fn get_image(
        &self,
        display: &Display,
        source: Drawable,
        source_area: Rect,
        area: Rect,
    ) -> Result<Option<Capture>> {
        let segment = self.unused_segment(display)?;
        let x = (area.x - source_area.x) as i16;
        let y = (area.y - source_area.y) as i16;
        let width = area.width as u16;
        let height = area.height as u16;
        let format = ImageFormat::Z_PIXMAP.into();
        let image = display.conn.shm_get_image(source, x, y, width, height, !0, format, segment.id, 0);
        if optional_reply(image)?.is_none() {
            return Ok(None);
        }
        Ok(Some(Capture::new(area, Box::new(SegmentPixels(segment)))))
    }

    /// Returns a segment that no capture holds, and makes one if there is none.
    fn unused_segment(&self, display: &Display) -> Result<Arc<Segment>> {
        let mut segments = self.segments.lock();
        if let Some(unused) = segments.iter().find(|segment| Arc::strong_count(segment) == 1) {
            return Ok(unused.clone());
        }
        let memory =
            File::from(rustix::fs::memfd_create("handrail-frame", MemfdFlags::CLOEXEC).or_display_lost()?);
        // Pages cost nothing until they are written, and a monitor may be plugged in later.
        memory.set_len(MAX_SCREEN_BYTES).or_display_lost()?;
        let id = display.conn.generate_id().or_display_lost()?;
        display
            .conn
            .shm_attach_fd(id, memory.try_clone().or_display_lost()?, false)
            .or_display_lost()?
            .check()
            .or_display_lost()?;
        let segment = Arc::new(Segment { id, memory });
        segments.push(segment.clone());
        Ok(segment)
    }
}
