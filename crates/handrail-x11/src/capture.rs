//! Pixels through shared memory. A passed memfd works across namespaces, where SysV segments do not.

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

use crate::display::{Display, OrLost as _, lost, reply, reply_if_there};

const LARGEST_SCREEN_BYTES: u64 = 16_384 * 8_192 * 4;

struct Segment {
    id: shm::Seg,
    /// Read, not mapped: a server that shrank the file could otherwise crash this process.
    memory: File,
}

pub(crate) struct Camera {
    /// Each is in use while a shot holds it too.
    segments: Mutex<Vec<Arc<Segment>>>,
}

struct Exposed(Arc<Segment>);

impl PixelSource for Exposed {
    fn read_at(&self, offset: usize, pixels: &mut [u8]) -> std::io::Result<()> {
        self.0.memory.read_exact_at(pixels, offset as u64)
    }
}

impl Camera {
    pub fn new(display: &Display) -> Result<Self> {
        let x = &display.x;
        if reply(x.get_geometry(display.root))?.depth != 24 {
            return Err(Reason::UnsupportedPlatform.because("the display must have 24-bit colour"));
        }
        // Every window keeps pixels of its own from the start, so a covered one needs no repaint.
        reply(x.composite_query_version(0, 4))?;
        x.composite_redirect_subwindows(display.root, Redirect::AUTOMATIC).or_lost()?.check().or_lost()?;
        Ok(Self { segments: Mutex::default() })
    }

    pub fn screen(&self, display: &Display, area: Rect) -> Result<Capture> {
        self.shoot(display, display.root, Rect::default(), area)?.ok_or_else(lost)
    }

    pub fn surface(&self, display: &Display, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        let Some(area) = area.intersection(surface.frame) else { return Ok(None) };
        // A resize gives the window a new pixmap, so it is named afresh each time.
        let pixmap = display.x.generate_id().or_lost()?;
        display.x.composite_name_window_pixmap(surface.handle as u32, pixmap).or_lost()?;
        let shot = self.shoot(display, pixmap, surface.frame, area);
        display.x.free_pixmap(pixmap).or_lost()?;
        shot
    }

    fn shoot(
        &self,
        display: &Display,
        source: Drawable,
        source_at: Rect,
        area: Rect,
    ) -> Result<Option<Capture>> {
        let segment = self.free_segment(display)?;
        let (x, y) = ((area.x - source_at.x) as i16, (area.y - source_at.y) as i16);
        let (width, height, format) = (area.width as u16, area.height as u16, ImageFormat::Z_PIXMAP.into());
        let image = display.x.shm_get_image(source, x, y, width, height, !0, format, segment.id, 0);
        Ok(reply_if_there(image)?.map(|_| Capture::new(area, Box::new(Exposed(segment)))))
    }

    fn free_segment(&self, display: &Display) -> Result<Arc<Segment>> {
        let mut segments = self.segments.lock();
        if let Some(free) = segments.iter().find(|segment| Arc::strong_count(segment) == 1) {
            return Ok(free.clone());
        }
        let memory = File::from(rustix::fs::memfd_create("handrail-frame", MemfdFlags::CLOEXEC).or_lost()?);
        // Pages cost nothing until they are written, and a monitor may be plugged in later.
        memory.set_len(LARGEST_SCREEN_BYTES).or_lost()?;
        let id = display.x.generate_id().or_lost()?;
        display.x.shm_attach_fd(id, memory.try_clone().or_lost()?, false).or_lost()?.check().or_lost()?;
        let segment = Arc::new(Segment { id, memory });
        segments.push(segment.clone());
        Ok(segment)
    }
}
