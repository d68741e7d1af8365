//! Captures the screen with wlroots' screencopy protocol, which copies a monitor's next frame.

use std::sync::{Arc, mpsc};

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Frame, Rect, Result};
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::Transform;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event, Flags, ZwlrScreencopyFrameV1,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use super::raster::{PixelFormat, Raster};
use super::source::CaptureSource;
use crate::connection::{Connection, on_event, reply_deadline};
use crate::outputs::{MonitorLayout, Output};
use crate::shm::ShmBuffer;

/// The capture source for compositors that offer screencopy. It needs no dialog.
pub(crate) struct Screencopy {
    connection: Arc<Connection>,
    manager: ZwlrScreencopyManagerV1,
    shm: WlShm,
}

impl Screencopy {
    /// Binds the protocol's first version, which offers just one kind of buffer, in shared memory.
    pub fn new(connection: Arc<Connection>) -> Result<Self> {
        Ok(Self { manager: connection.bind(1)?, shm: connection.bind(1)?, connection })
    }

    /// Captures the part of `frame` that one monitor shows.
    fn capture_output(&self, monitors: &MonitorLayout, output: &Output, frame: &mut Frame) -> Result<()> {
        let (sender, events) = mpsc::channel();
        // An event that arrives after the copy has ended is of no use.
        let handler = on_event(move |_, event| _ = sender.send(event));
        let queue = &self.connection.queue;
        let region = aligned_region(monitors, output, frame.area);
        let request = match region {
            Some(region) => {
                let Rect { x, y, width, height } = monitors.to_output_coordinates(output, region);
                self.manager.capture_output_region(0, &output.proxy, x, y, width, height, queue, handler)
            }
            None => self.manager.capture_output(0, &output.proxy, queue, handler),
        };
        let copied = self.receive_pixels(&request, &events, output, region.unwrap_or(output.area), frame);
        request.destroy();
        let flushed = self.connection.flush();
        copied.and(flushed)
    }

    /// Gives a capture request a buffer, waits until that is filled, and paints it into `frame` at `screen_area`.
    fn receive_pixels(
        &self,
        request: &ZwlrScreencopyFrameV1,
        events: &mpsc::Receiver<Event>,
        output: &Output,
        screen_area: Rect,
        frame: &mut Frame,
    ) -> Result<()> {
        let deadline = reply_deadline();
        let Event::Buffer { format: WEnum::Value(format), width, height, stride } =
            self.connection.wait_for(events, &deadline)?
        else {
            return Err(copy_failed());
        };
        let Some(pixel_format) = to_pixel_format(format) else {
            return Err(
                Reason::UnsupportedPlatform.because(format!("the compositor's pixels are in {format:?}"))
            );
        };
        let buffer = ShmBuffer::empty(
            &self.connection,
            &self.shm,
            [width as i32, height as i32],
            stride as i32,
            format,
        )?;
        request.copy(&buffer.proxy);
        let mut is_upside_down = false;
        loop {
            match self.connection.wait_for(events, &deadline)? {
                Event::Flags { flags } => is_upside_down = flags == WEnum::Value(Flags::YInvert),
                Event::Ready { .. } => break,
                _ => return Err(copy_failed()),
            }
        }
        let raster = Raster {
            bytes: &buffer.read()?,
            size: [width as usize, height as usize],
            stride: stride as usize,
            format: pixel_format,
            transform: output.transform,
            is_upside_down,
        };
        raster.paint(screen_area, frame).ok_or_else(copy_failed)
    }
}

impl CaptureSource for Screencopy {
    fn capture_into(&self, monitors: &MonitorLayout, frame: &mut Frame) -> Result<()> {
        for output in &monitors.outputs {
            if output.area.intersection(frame.area).is_some() {
                self.capture_output(monitors, output, frame)?;
            }
        }
        Ok(())
    }
}

/// Returns the refusal for a copy that the compositor did not complete.
fn copy_failed() -> Refusal {
    Reason::CaptureLost.because("the compositor gives no picture of a monitor; it may be off")
}

/// Returns the output's part of `wanted` in screen pixels, widened to whole logical units.
///
/// `None` means that the whole output must be copied, because it is rotated or its units are not whole pixels.
fn aligned_region(monitors: &MonitorLayout, output: &Output, wanted: Rect) -> Option<Rect> {
    let is_exact = monitors.scale.fract() == 0.0
        && output.transform == Transform::Normal
        && output.area == output.logical.scaled(monitors.scale);
    if !is_exact {
        return None;
    }
    // The scale is whole and positive, so this is at least 1.
    let unit = monitors.scale as i32;
    let [x, y] = [wanted.x, wanted.y].map(|edge| edge.div_euclid(unit) * unit);
    let [width, height] =
        [wanted.right() - x, wanted.bottom() - y].map(|length| (length + unit - 1) / unit * unit);
    Rect::new(x, y, width, height).intersection(output.area)
}

/// Converts one of Wayland's pixel formats, or returns `None` for one that Handrail cannot read.
fn to_pixel_format(format: Format) -> Option<PixelFormat> {
    Some(match format {
        Format::Argb8888 | Format::Xrgb8888 => PixelFormat::BGRX,
        Format::Abgr8888 | Format::Xbgr8888 => PixelFormat::RGBX,
        Format::Rgb888 => PixelFormat { bytes: 3, ..PixelFormat::BGRX },
        Format::Bgr888 => PixelFormat { bytes: 3, ..PixelFormat::RGBX },
        Format::Argb2101010 | Format::Xrgb2101010 => PixelFormat { bytes: 4, shifts: [2, 12, 22] },
        Format::Abgr2101010 | Format::Xbgr2101010 => PixelFormat { bytes: 4, shifts: [22, 12, 2] },
        _ => return None,
    })
}
